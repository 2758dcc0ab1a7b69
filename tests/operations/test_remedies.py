"""What `confirm` proposes for a workload with several replicas and containers."""

import json
import re
import shlex
from string import Template

import pytest
import yaml

from lab.manifests import container, deployment, http_probe, resource, statefulset
from sreagent.contracts.errors import Refused
from sreagent.contracts.finding import Finding, Stance
from sreagent.contracts.target import Subject
from sreagent.operations.remedies import remedies_for
from sreagent.paths import bundled

pytestmark = pytest.mark.lab


def limited(**limits):
    return {"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": limits}


def crowd(ana, sidecar, **fields):
    """Five replicas of `web`, each with a proxy ahead of it."""
    web = deployment("web", replicas=5, resources=limited(cpu="500m", memory="256Mi"), **fields)
    web["spec"]["template"]["spec"]["containers"].insert(0, container("proxy", port=None, resources=sidecar))
    ana.lab.create(ana.namespace, web)
    ana.lab.wait(lambda: len(ana.lab.pods(ana.namespace)) == 5)


def proposed_for(ana, cause, **facts):
    subject = Subject.workload(ana.namespace, "web")
    finding = Finding(subject, Stance.FOR, "", cause, facts={"kind": "Deployment", **facts})
    [remedy] = remedies_for(cause, subject, [finding], ana.workspace.library.causes)
    words = (f"{name}={value}" for name, value in remedy.parameters.items())
    return ana.propose(shlex.join([remedy.workflow, remedy.target, *words]))


def test_an_amount_is_one_containers_own_as_it_is_now_whatever_the_finding_says(ana):
    crowd(ana, limited(memory="64Mi"), livenessProbe=http_probe(initialDelaySeconds=150))

    cpu = proposed_for(ana, "cpu-saturated", limit="2500m")
    memory = proposed_for(ana, "oom-killed", container="web", limit="64Mi")
    delay = proposed_for(ana, "liveness-probe-too-early", container="web", probe="livenessProbe")

    assert cpu.review.diff == ("containers.web.resources.limits.cpu: 500m -> 1",)
    assert memory.review.diff == ("containers.web.resources.limits.memory: 256Mi -> 512Mi",)
    assert delay.review.diff == ("containers.web.livenessProbe.initialDelaySeconds: 150 -> 300",)
    assert ana.act("preview", cpu).review.digest == cpu.review.digest
    with pytest.raises(Refused, match="proxy has no cpu limit"):
        proposed_for(ana, "cpu-saturated", container="proxy")


def test_of_two_limited_containers_only_the_one_that_the_alert_names_is_changed(ana):
    crowd(ana, limited(cpu="100m"))
    unnamed = ana.diagnose("SlowResponses", deployment="web")
    named = ana.diagnose("CPUThrottlingHigh", pod=ana.pod(), container="proxy")

    assert "add container=proxy|web" in ana.confirm(unnamed, "cpu-saturated", "web").no_operation
    [operation] = ana.confirm(named, "cpu-saturated", "web").operations
    assert operation.review.diff == ("containers.proxy.resources.limits.cpu: 100m -> 200m",)


def test_a_limit_that_a_limit_range_gave_is_doubled_too(ana, lab):
    defaults = {"limits": [{"type": "Container", "default": {"cpu": "200m"}}]}
    lab.create(ana.namespace, resource("v1", "LimitRange", "defaults", spec=defaults))
    ana.web(replicas=2)
    operation = proposed_for(ana, "cpu-saturated", limit="400m")
    assert operation.review.diff == ("containers.web.resources.limits.cpu: (none) -> 400m",)


@pytest.mark.parametrize(("make", "plural"), [(deployment, "deployments"), (statefulset, "statefulsets")])
def test_a_workload_at_zero_gets_its_replicas_back_and_none_is_ever_taken_away(ana, lab, make, plural):
    def scale(replicas):
        lab.api.patch(plural, "web", ana.namespace, {"spec": {"replicas": replicas}})
        lab.wait_ready(ana.namespace, "web", plural)

    lab.create(ana.namespace, make("web", replicas=3))
    scale(3)
    scale(0)
    lab.wait(lambda: not lab.pods(ana.namespace))
    kind = make("web")["kind"]
    # The earlier count is read from events, which a controller writes after it has acted.
    told = r"from 3 to 0|to 0 from 3|(?i:delete Pod web-0)"
    lab.wait(lambda: re.search(told, str(lab.api.items("events", ana.namespace))), "the scaling's events")

    assert proposed_for(ana, "scaled-to-zero", kind=kind).review.diff == ("replicas: 0 -> 3",)
    scale(2)
    with pytest.raises(Refused, match="not at zero"):
        proposed_for(ana, "scaled-to-zero", kind=kind)


def test_no_runbook_command_touches_another_container_or_the_replicas(ana, lab):
    crowd(ana, limited(cpu="100m"), livenessProbe=http_probe(), env=[{"name": "RATE", "value": "1"}])
    facts = {"context": "lab", "namespace": ana.namespace, "kind": "Deployment", "name": "web"}
    facts |= {"container": "web", "probe": "livenessProbe", "setting": "URL", "key": "RATE"}
    typed = {"CONTAINER": "web", "CPU": "200m", "MEMORY": "200Mi", "SIZE": "1Gi", "SECONDS": "9", "GID": "9"}
    listed = (
        yaml.safe_load(path.read_text()) for path in bundled("knowledge").glob("runbooks/*/commands.yaml")
    )
    commands = [one["command"] for runbook in listed for one in runbook]
    edits = [command for command in commands if re.search(r" (set \w+|patch) \$kind/\$name", command)]
    before = ana.spec()

    for command in edits:
        line = re.sub(
            "[A-Z]{3,}", lambda word: typed.get(word[0], word[0]), Template(command).substitute(facts)
        )
        after = json.loads(lab.kubectl(*shlex.split(line)[1:], "--dry-run=server", "-o=json"))["spec"]
        assert after != before and after["replicas"] == 5, command
        assert after["template"]["spec"]["containers"][0] == before["template"]["spec"]["containers"][0], (
            command
        )
    assert len(edits) > 8
