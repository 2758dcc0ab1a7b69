"""The target's load, state and application take part in the decision on a diagnostic."""

import json
from dataclasses import replace

import pytest

from sreagent.contracts.clock import rfc3339, utc_now
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import State
from sreagent.contracts.session import Environment, Phase
from sreagent.gateway.grant import Grant
from sreagent.operations.kube import Kube
from sreagent.policy.registry import Caller
from tests.support.operations import at


def dump(ana):
    return ana.propose(f"thread-dump {ana.pod()}")


def test_no_thread_dump_near_a_limit_or_with_unknown_load(ana, container):
    ana.web(resources={"limits": {"memory": "128Mi", "cpu": "500m"}})
    for usage, why in [
        ({"memory": "120Mi", "cpu": "1m"}, "web uses 94% of its memory limit of 128Mi"),
        ({"memory": "10Mi", "cpu": "499000000n"}, "web uses 100% of its cpu limit of 500m"),
        ({"memory": "10Mi"}, "neither metrics-server nor the kubelet"),
        ({"memory": "10Mi", "cpu": "1m", "at": "2020-01-01T00:00:00Z"}, "neither metrics-server"),
    ]:
        container.use(**usage)
        with pytest.raises(Refused, match=why):
            dump(ana)
    assert container.calls == []
    assert ana.do(f"process-list {ana.pod()}").state is State.DONE

    (container.folder / "metrics").unlink()
    figures = {"memory": {"time": "NOW", "workingSetBytes": 2**25}, "cpu": {"usageNanoCores": 10**8}}
    reference = {"uid": ana.lab.pods(ana.namespace)[0]["metadata"]["uid"]}
    summary = {"pods": [{"podRef": reference, "containers": [{"name": "web", **figures}]}]}
    (container.folder / "summary").write_text(json.dumps(summary))
    assert dump(ana).state is State.PENDING_APPROVAL


def test_the_load_is_measured_again_on_approval_and_just_before_the_start(ana, container):
    ana.web()
    operation = dump(ana)
    container.use(memory="127Mi")
    with pytest.raises(Refused, match="99% of its memory limit"):
        ana.approve(operation)
    assert ana.now(operation).approvals == ()

    container.use(memory="32Mi")
    with pytest.raises(Refused, match="99% of its memory limit"):
        ana.approve(operation, watch=at(State.AUTHORIZED, lambda _: container.use(memory="127Mi")))
    assert container.calls == [] and ana.leases() == []
    assert [*ana.workspace.audit.records()][-1].event == "call.refused"


def test_a_recent_memory_kill_or_a_node_under_pressure_counts_as_near_the_limit(ana, container, monkeypatch):
    ana.web()
    real, killed = Kube.get, {"terminated": {"reason": "OOMKilled", "finishedAt": rfc3339(utc_now())}}
    for kind, status, why in [
        ("Pod", lambda old: old["containerStatuses"][0].update(lastState=killed), "was OOM-killed"),
        (
            "Node",
            lambda old: old.update(conditions=[{"type": "MemoryPressure", "status": "True"}]),
            "pressure",
        ),
    ]:

        def get(kube, ref, kind=kind, status=status):
            found = real(kube, ref)
            if ref.kind == kind:
                status(found["status"])
            return found

        monkeypatch.setattr(Kube, "get", get)
        with pytest.raises(Refused, match=why):
            dump(ana)


def test_a_diagnostic_in_a_sensitive_application_needs_two_approvers(ana, container):
    ana.web()
    operation = ana.propose(f"process-list {ana.pod()}")
    catalog = f"apps: {{pay: {{namespaces: [{ana.namespace}], sensitivity: sensitive}}}}"
    (ana.home / "catalog.yaml").write_text(catalog)
    with pytest.raises(Refused, match="not the digest"):
        ana.approve(operation)
    waiting = ana.approve(ana.now(operation))
    assert (waiting.state, waiting.review.approvers_needed, container.calls) == (
        State.PENDING_APPROVAL,
        2,
        [],
    )


def test_the_gateway_takes_a_load_that_it_is_not_told_for_unknown(workspace):
    call = {"kind": "Pod", "name": "web", "namespace": "shop"}
    authority = replace(workspace.authority("", Environment.DEV), current_phase=lambda: Phase.OPERATE)
    with pytest.raises(Refused, match="its load was not measured"):
        authority.authorize("diagnostic.thread_dump", call, Grant(Caller.PERSON), approvers=2)
