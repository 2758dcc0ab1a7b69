import json
import time
from dataclasses import replace

import pytest

from sreagent.contracts.errors import SreagentError
from sreagent.contracts.evidence import EvidenceKind
from sreagent.contracts.reading import Completeness
from sreagent.contracts.session import Phase
from sreagent.gateway.grant import Grant
from sreagent.harness.runner import running
from sreagent.policy.registry import Caller
from tests.support.cases import PLANTED_PASSWORD, ago, event, opened, write_case

AGENT = Grant(Caller.AGENT)
LOGS = {"namespace": "shop", "pod": "checkout-rev2-x", "container": "checkout"}
PODS = {"kind": "pods", "namespace": "shop"}


@pytest.fixture
def run(workspace, tmp_path):
    later = event("BackOff", "Pod", "checkout-rev2-x", "after the capture", minutes=-10, severity="Warning")
    case = write_case(tmp_path / "case", extra=[later], log=f"{ago(-5)} the postmortem\n  at its.trace\n")
    with running(workspace, opened(workspace, case).id, lambda _event: None) as run:
        yield run


def refusal(run, action, parameters, grant=AGENT):
    reading = run.gateway.read(action, parameters, grant)
    assert (reading.value, reading.completeness) == (None, Completeness.DENIED)
    return reading.reason


def test_a_read_is_redacted_stored_and_audited_by_digest(run):
    reading = run.gateway.read("k8s.logs", LOGS, AGENT)

    assert "@db:5432/shop" in reading.value and PLANTED_PASSWORD not in reading.value
    assert json.loads(run.locker.payload(reading.evidence_id)) == reading.value
    allowed, finished = list(run.workspace.audit.records())[-2:]
    assert (allowed.event, allowed.fields["run"]) == ("call.allowed", AGENT.run_id)
    assert finished.fields["digest"] == run.locker.get(reading.evidence_id).digest
    assert "price cache" not in run.workspace.audit.path.read_text()


def test_a_secret_shows_its_keys_only(run):
    [secret] = run.gateway.read("k8s.list", {"kind": "secrets", "namespace": "shop"}, AGENT).value
    assert secret["data"] == {"password": ""}


@pytest.mark.parametrize(
    ("action", "parameters", "why"),
    [
        ("k8s.exec", {}, "not an action"),
        ("k8s.namespaces", {}, "not an action"),
        ("k8s.list", {"kind": "--raw=/api"}, "bad parameters"),
        ("k8s.list", {"kind": "pods", "namespace": "shop\n"}, "bad parameters"),
        ("k8s.list", {"kind": "pods,secrets"}, "bad parameters"),
        ("k8s.list", {"kind": "pods", "read_only": True}, "bad parameters"),
        ("k8s.logs", LOGS | {"pod": "../../label.json"}, "bad parameters"),
    ],
)
def test_what_is_not_registered_is_refused_and_audited(run, action, parameters, why):
    assert why in refusal(run, action, parameters)
    assert list(run.workspace.audit.records())[-1].event == "call.refused"
    assert run.locker.all(EvidenceKind.READING) == []


@pytest.mark.parametrize(
    ("action", "parameters"),
    [
        ("k8s.history", {"kind": "replicasets", "namespace": "shop"}),
        ("k8s.list", {"kind": "controllerrevisions.apps", "namespace": "shop"}),
        ("helm.history", {"namespace": "shop", "release": "shop"}),
        ("metrics.query", {"expression": "kube_replicaset_created"}),
        ("metrics.query", {"expression": 'count({__name__=~"kube_repl.*"})'}),
        ("metrics.query", {"expression": 'up or {replicaset!=""}'}),
        ("metrics.signal", {"name": "kube_replicaset_created"}),
    ],
)
def test_history_opens_with_phase_b(run, action, parameters):
    assert "locked in phase A" in refusal(run, action, parameters)
    run.open_phase_b("a test")
    assert run.gateway.read(action, parameters, AGENT).completeness is not Completeness.DENIED


def test_an_ordinary_query_is_open_in_phase_a(run):
    query = {"expression": 'sum by (pod) (rate(http_requests_total {path="/a/{id}"}[5m]))'}
    assert run.gateway.read("metrics.query", query, AGENT).completeness is Completeness.NOT_REPLAYABLE


def test_a_general_read_holds_no_history(run):
    def seen(action, kind, **more):
        return json.dumps(run.gateway.read(action, {"kind": kind, "namespace": "shop", **more}, AGENT).value)

    traces = {"replicasets": "checkout-rev1", "deployments": "trim memory", "events": "Scaled up"}
    assert not any(trace in seen("k8s.list", kind) for kind, trace in traces.items())
    assert "checkout-rev2" in seen("k8s.list", "replicasets") and "revision" not in seen(
        "k8s.list", "replicasets"
    )
    assert seen("k8s.list", "replicasets", name="checkout-rev1") == "[]"
    run.open_phase_b("a test")
    assert all(trace in seen("k8s.history", kind) for kind, trace in traces.items())


def test_editing_the_plan_unlocks_nothing(run):
    run.save_plan()
    plan = run.workspace.incidents.folder(run.incident.id) / "plan.md"
    plan.write_text(plan.read_text().replace("phase: A", "phase: C"))
    assert "locked in phase A" in refusal(run, "k8s.history", PODS)
    assert run.workspace.incidents.get(run.incident.id).phase is Phase.INVESTIGATE


def test_a_replay_sees_nothing_later_than_the_capture(run):
    assert run.gateway.read("k8s.logs", LOGS, AGENT).value.endswith("loading the price cache\n")
    assert run.gateway.read("k8s.list", {"kind": "events", "namespace": "shop"}, AGENT).value == []


def test_a_confined_grant_sees_no_other_namespace_by_any_read(run):
    confined = AGENT.child(Caller.FORK, namespaces=frozenset({"billing"}))
    assert "outside this incident's scope" in refusal(run, "k8s.list", PODS, confined)
    assert run.gateway.read("k8s.list", {"kind": "pods"}, confined).value == []
    assert len(run.gateway.read("k8s.list", {"kind": "nodes"}, confined).value) == 1


def test_a_child_grant_is_never_wider():
    parent = Grant(Caller.AGENT, frozenset({"shop"}), deadline=time.monotonic() + 5)
    child = parent.child(Caller.FORK, seconds=500, namespaces=frozenset({"shop", "billing"}))
    assert (child.namespaces, child.deadline, child.parent_run_id) == (
        {"shop"},
        parent.deadline,
        parent.run_id,
    )


def test_an_expired_grant_is_refused(run):
    assert "deadline" in refusal(run, "k8s.list", PODS, replace(AGENT, deadline=0))


@pytest.mark.parametrize("scope", ["all", "k8s.list", "incident"])
def test_a_revocation_holds_from_the_next_call(run, scope):
    assert run.gateway.read("k8s.list", PODS, AGENT).value
    run.workspace.revocations.add(run.incident.id if scope == "incident" else scope, "oncall", "")
    assert "oncall revoked" in refusal(run, "k8s.list", PODS)


def test_a_policy_edit_narrows_a_run_and_never_widens_it(run, home):
    assert run.gateway.read("k8s.logs", LOGS, AGENT).value
    (home / "policy.yaml").write_text("deny:\n  - {action: 'k8s.*', namespace: shop}\n")
    assert "policy.yaml denies k8s.logs in shop" in refusal(run, "k8s.logs", LOGS)
    assert run.gateway.read("k8s.list", {"kind": "pods"}, AGENT).value == []
    (home / "policy.yaml").unlink()
    assert "denies" in refusal(run, "k8s.logs", LOGS)


def test_an_unreadable_policy_refuses_everything(run, home):
    (home / "policy.yaml").write_text("denny: []\n")
    assert "did you mean 'deny'" in refusal(run, "k8s.list", PODS)


def test_nothing_is_read_when_the_audit_log_cannot_be_written(run):
    run.workspace.audit.path.unlink()
    run.workspace.audit.path.mkdir()
    with pytest.raises(SreagentError):
        run.gateway.read("k8s.list", PODS, AGENT)
    assert run.locker.all(EvidenceKind.READING) == []


def test_the_call_limit_holds(run):
    run.budget.meter.call_limit = 1
    assert run.gateway.read("k8s.list", PODS, AGENT).value
    assert "limit of 1 calls" in refusal(run, "k8s.list", PODS)
