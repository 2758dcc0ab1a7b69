"""Restoring a ConfigMap that an earlier triage saw."""

from datetime import timedelta

import pytest

from lab import images
from lab.manifests import deployment, resource
from sreagent.app import incidents
from sreagent.app.triage import TriageRequest, triage
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import State
from sreagent.policy.secret_names import MASK
from sreagent.store.config_versions import place_of
from tests.support.cases import alert_file, quiet

pytestmark = pytest.mark.lab

IMAGE = f"{images.REGISTRY}/lab/configured:1.0.0"
GOOD = {"MODE": "fast", "DB_PASSWORD": "first-hunter2", "db.ini": "pool = 30\npassword = hunter2-in-a-file\n"}


def edit(ana, **data):
    ana.lab.api.patch("configmaps", "settings", ana.namespace, {"data": data})


def content(ana):
    return ana.lab.api.get("configmaps", "settings", ana.namespace)["data"]


@pytest.fixture
def seen(ana, lab):
    """Two workloads read it, and cannot start without MODE."""
    lab.images[IMAGE] = images.Image(ports={8080: "http"}, needs_env=("MODE",))
    reading = {"image": IMAGE, "envFrom": [{"configMapRef": {"name": "settings"}}]}
    lab.create(
        ana.namespace, resource("v1", "ConfigMap", "settings", data=GOOD), deployment("cart", **reading)
    )
    ana.web(**reading)
    lab.wait_ready(ana.namespace, "cart")
    incidents.close(ana.workspace, ana.diagnose("SlowCheckout", deployment="web").id)


def test_confirm_restores_what_was_edited_and_restarts_the_blamed_workload(ana, lab, seen):
    edit(ana, MODE=None, MOOD="fast", DB_PASSWORD="second-hunter2")
    lab.api.delete("pods", lab.pods(ana.namespace, "web")[0]["metadata"]["name"], ana.namespace)
    pod = lab.wait_reason(ana.namespace, "CrashLoopBackOff")["metadata"]["name"]
    view = ana.confirm(ana.diagnose("KubePodCrashLooping", pod=pod), "bad-config-change", "web")
    assert view.operations, view.no_operation

    done = ana.approve(view.operations[0])

    assert (done.workflow, done.state) == ("restore-config", State.SUCCEEDED)
    assert done.review.diff == ("data.MODE: (none) -> fast", "data.MOOD: fast -> (none)")
    assert content(ana) == GOOD | {"DB_PASSWORD": "second-hunter2"}
    assert lab.api.get("deployments", "cart", ana.namespace)["metadata"]["generation"] == 1
    assert any("also read by cart" in objection for objection in done.objections)
    assert not any(b"hunter2" in path.read_bytes() for path in ana.home.rglob("*") if path.is_file())


def test_it_never_writes_a_masked_value_nor_brings_back_an_edit_that_was_undone(ana, seen):
    with pytest.raises(Refused, match="no triage or patrol has seen"):
        ana.propose("restore-config settings")
    edit(ana, **{"db.ini": GOOD["db.ini"].replace("30", "2")})
    with pytest.raises(Refused, match=r"db\.ini .* may hold a secret"):
        ana.propose("restore-config settings")

    edit(ana, **GOOD | {"MODE": "slow"})
    operation = ana.propose("restore-config cm/settings")
    assert operation.review.intent.endswith("restart cart and web")
    place, later = place_of("dev-1", snapshot=False), utc_now() + timedelta(seconds=5)
    ana.workspace.config_versions.record(place, ana.namespace, {"settings": {"MODE": "slow"}}, later)
    edit(ana, MODE="safe")

    with pytest.raises(Refused, match="edited again"):
        ana.approve(operation)
    assert content(ana)["MODE"] == "safe"


@pytest.mark.parametrize("context", ["prod-1", "dev-1"])
def test_what_the_incident_knows_as_a_secret_is_in_no_command_diff_or_error(ana, seen, context):
    # Quoting changes its spelling in a command, and a line of the diff ends inside it.
    secret = "blue-heron'\"42"
    earlier = {"MODE": "fast", "FLAGS": f"{'-v ' * 62}-x {secret} -v"}
    place = place_of(context, snapshot=False)
    ana.workspace.config_versions.record(place, ana.namespace, {"settings": earlier}, utc_now())
    edit(ana, **dict.fromkeys(GOOD) | {"MODE": "fast", "FLAGS": "-v"})
    alert = alert_file(ana.home.parent, alertname="Slow", namespace=ana.namespace, deployment="web")
    incident = triage(ana.workspace, TriageRequest(str(alert), context=context), quiet).incident
    ana.workspace.secrets(incident.id).learn([secret])

    operation = ana.propose("restore-config settings", context)
    assert operation.incident == incident.id and MASK in operation.review.commands[0]
    if context == "dev-1":
        assert ana.approve(operation).state is State.SUCCEEDED and content(ana) == earlier
    else:
        with pytest.raises(Refused, match="cannot be printed"):
            ana.approve(operation)
        edit(ana, FLAGS=secret)
        with pytest.raises(Refused, match="has not been made") as refusal:
            ana.act("verify", operation)
        assert "blue-h" not in str(refusal.value)
    assert "blue-h" not in f"{ana.now(operation)} {ana.workspace.audit.path.read_text()}"
