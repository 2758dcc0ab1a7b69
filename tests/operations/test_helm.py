"""Whatever is approved, the team's next `helm upgrade` works. Each test runs on Helm 3 and on Helm 4."""

import json
import os
import signal
import subprocess

import pytest

from lab import images
from lab.manifests import deployment, http_probe, job, service, statefulset
from sreagent.contracts.errors import Refused
from sreagent.contracts.finding import Finding, Stance
from sreagent.contracts.operation import Route, State
from sreagent.operations.remedies import remedies_for
from tests.support.lab import require_program

pytestmark = pytest.mark.lab


class Chart:
    """The release `shop`, with one version of Helm for the team and for sreagent."""

    def __init__(self, ana, program, folder):
        self.ana, self.program, self.folder = ana, program, folder
        (folder / "templates").mkdir(parents=True)
        (folder / "Chart.yaml").write_text("{apiVersion: v2, name: web, version: 1.0.0}")

    def upgrade(self, *more, image=images.WEB, **fields):
        web = deployment("web", image, **{"readinessProbe": http_probe()} | fields)
        (self.folder / "templates/all.yaml").write_text("\n---\n".join(map(json.dumps, [web, *more])))
        self.helm("upgrade", "--install", "shop", self.folder)
        self.ana.lab.wait_observed(self.ana.namespace, "web")

    def helm(self, *arguments):
        argv = [self.program, "-n", self.ana.namespace, *arguments]
        done = subprocess.run(argv, env=self.ana.lab.env | {"GOGC": "off"}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def install(self, *more, **fields):
        self.upgrade(*more, **fields)
        self.ana.lab.wait_ready(self.ana.namespace, "web")


@pytest.fixture(params=["helm3", "helm"])
def chart(request, ana, tmp_path, monkeypatch):
    program = require_program(request.param)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/helm").symlink_to(program)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return Chart(ana, program, tmp_path / "chart")


def container_of(ana):
    return ana.spec()["template"]["spec"]["containers"][0]


def test_patches_leave_a_release_upgradable(ana, chart):
    chart.install(service("web", 80, 9090))
    for line in ("set-resources web memory-limit=256Mi", "set-port web target-port=8080"):
        done = ana.do(line)
        assert done.state is State.SUCCEEDED and "Helm release shop" in done.objections[0]

    chart.upgrade(service("web", 80, 9090), image=images.WEB_NEXT)

    assert container_of(ana)["resources"]["limits"] == {"memory": "128Mi"}


def test_so_does_one_that_is_taken_back_after_its_executor_died(ana, chart):
    chart.install()
    operation = ana.propose(f"set-image web image={images.WEB_CRASHING}")
    with ana.executor(operation, "before", "VERIFYING") as process:
        assert process.wait() == -signal.SIGKILL
    assert ana.act("verify", operation).state is State.COMPENSATED

    chart.upgrade(image=images.WEB_NEXT)

    assert container_of(ana)["image"] == images.WEB_NEXT


def test_so_do_the_commands_that_are_printed_for_production(ana, lab, chart):
    chart.install()
    operation = ana.approve(ana.propose("scale web replicas=2", "prod-1"))

    for position, command in enumerate(operation.review.commands):
        if position:
            with pytest.raises(Refused, match="one command remains"):
                ana.act("verify", operation)
        subprocess.run(command, shell=True, env=lab.env, check=True)
    assert ana.act("verify", operation).state is State.SUCCEEDED
    chart.upgrade()

    assert ana.spec()["replicas"] == 1


@pytest.mark.parametrize("chart", ["helm"], indirect=True)
@pytest.mark.parametrize("kind", [deployment, statefulset])
def test_a_rollback_of_a_masked_variable_is_printed_as_a_pipe(ana, lab, chart, kind):
    for salt in ("hunter2-first", "hunter2-second"):
        chart.upgrade(kind("db", env=[{"name": "CACHE_SALT", "value": salt}]))
        lab.wait_ready(ana.namespace, "db", f"{kind.__name__}s")

    operation = ana.approve(ana.propose(f"rollback {kind.__name__}/db", "prod-1"))
    for command in operation.review.commands:
        subprocess.run(command, shell=True, env=lab.env, check=True)

    assert "hunter2" not in str(operation)
    assert ana.act("verify", operation).state is State.SUCCEEDED
    assert "hunter2-first" in str(lab.api.get(f"{kind.__name__}s", "db", ana.namespace)["spec"])
    chart.upgrade(kind("db", env=[{"name": "CACHE_SALT", "value": "third"}]))


def test_a_rollback_works_after_a_persons_scale_and_says_that_it_undoes_it(ana, lab, chart):
    chart.upgrade()
    chart.upgrade(image=images.WEB_CRASHING)
    lab.kubectl("-n", ana.namespace, "scale", "deployment/web", "--replicas=3")

    done = ana.do("helm-rollback shop")

    assert done.state is State.SUCCEEDED and container_of(ana)["image"] == images.WEB
    assert [one for one in done.objections if "outside Helm" in one] == [
        "It overwrites a change that was made outside Helm: Deployment web spec.replicas: 3 -> 1."
    ]
    chart.upgrade(image=images.WEB_NEXT)


def test_a_change_that_no_upgrade_could_undo_is_refused_and_confirm_rolls_back_instead(
    ana, lab, chart, monkeypatch
):
    chart.install()
    chart.upgrade(readinessProbe={"grpc": {"port": 8080}})
    pod = lab.wait_event(ana.namespace, "Unhealthy")["involvedObject"]["name"]
    with pytest.raises(Refused, match="whose next upgrade would fail"):
        ana.propose("set-probe web probe=readiness protocol=http")

    offered = []

    def with_the_probe_blamed(_cause, subject, findings, *rest):
        """The check says so only once the pod has been unready for minutes."""
        facts = {"container": "web", "probe": "readinessProbe", "wanted": "HTTP"}
        probe = Finding(subject, Stance.FOR, "", "readiness-probe-wrong-protocol", facts=facts)
        offered.extend(remedies_for(probe.cause, subject, [probe, *findings], *rest))
        return offered

    monkeypatch.setattr("sreagent.app.confirm.remedies_for", with_the_probe_blamed)
    operation = ana.confirmed("KubePodNotReady", pod=pod)

    assert (offered[0].workflow, operation.workflow) == ("set-probe", "helm-rollback")


def test_going_back_to_the_charts_own_probe_is_not_refused(ana, lab, chart):
    chart.upgrade()
    lab.set_container(ana.namespace, "web", readinessProbe={"httpGet": None, "grpc": {"port": 8080}})
    assert ana.do("rollback web").state is State.SUCCEEDED
    chart.upgrade(image=images.WEB_NEXT)


def test_a_rollback_that_would_stop_half_way_is_refused_and_one_with_hooks_is_left_to_a_person(ana, chart):
    hook = job("undo", images.TASK)
    hook["metadata"]["annotations"] = {"helm.sh/hook": "pre-rollback"}
    chart.upgrade(job("seed", images.TASK, args=["1"]))
    chart.upgrade(hook)
    chart.upgrade(job("seed", images.TASK, args=["2"]))

    with pytest.raises(Refused, match=r'spec\.template of Job\S* "seed" cannot be changed back'):
        ana.propose("helm-rollback shop revision=1")
    review = ana.propose("helm-rollback shop revision=2").review
    assert review.route is Route.PERSON and "rollback hooks" in review.advice[0]
