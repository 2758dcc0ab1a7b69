"""A04: other laptops, controllers and freezes."""

import os
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from lab.manifests import binding, resource
from sreagent.app import operations
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import Person, State
from sreagent.operations.leases import EPOCH, Busy, Lock
from sreagent.store.operations import Operations
from tests.support.operations import DEV, Engineer, on_write

pytestmark = pytest.mark.lab


def refused_writes(engineer):
    events = engineer.lab.audit(engineer.namespace)
    return [one for one in events if one["verb"] == "patch" and one["responseStatus"]["code"] == 409]


def test_twenty_approvals_from_separate_homes_give_one_writer(ana, lab, tmp_path, monkeypatch):
    ana.web()
    team = [Engineer(lab, tmp_path / f"home-{number}", ana.namespace) for number in range(20)]
    proposed = ana.propose("scale web replicas=2")
    for engineer in team:
        Operations(engineer.workspace.db).add(replace(proposed, id=f"op-{engineer.home.name}"))
    start, turned_away, take = threading.Barrier(20), threading.Semaphore(0), Lock.take
    monkeypatch.setattr(Lock, "take", lambda lock: (start.wait(300), take(lock)))
    held = []

    def write_once_all_have_tried(send):
        if not held:
            held.append(all(turned_away.acquire(timeout=300) for _ in range(19)))
        return send()

    def attempt(engineer):
        try:
            return operations.approve(engineer.workspace, "", proposed.review.digest).state
        except Busy:
            turned_away.release()
            return "busy"

    on_write(monkeypatch, write_once_all_have_tried)
    with ThreadPoolExecutor(20) as pool:
        ends = list(pool.map(attempt, team))

    assert sorted(ends) == ["SUCCEEDED", *["busy"] * 19] and held == [True]
    writes = [(one["verb"], one["objectRef"]["resource"]) for one in lab.audit(ana.namespace, writes=True)]
    assert [one for one in writes if one != ("patch", "leases")] == [
        ("create", "leases"),
        ("patch", "deployments"),
        ("delete", "leases"),
    ]


def test_each_holder_gets_a_higher_epoch_though_no_lease_is_left_between_them(ana, ben):
    ana.web()
    epochs = []
    for replicas, engineer in enumerate((ana, ben, ana), 2):
        epochs.append(engineer.approve(engineer.propose(f"scale web replicas={replicas}")).epoch)
        assert ana.leases() == []
    assert 0 < epochs[0] < epochs[1] < epochs[2]


def test_a_paused_former_holder_is_refused_by_the_api_server_though_no_spec_changed(ana, ben, lab, container):
    before = ana.web()
    operation, looking = ana.propose("scale web replicas=2"), ben.propose(f"process-list {ben.pod()}")
    with ana.paused(operation) as process:
        with pytest.raises(Busy, match=operation.id):
            ben.approve(looking)
        ana.let_lapse()
        successor = ben.approve(looking)
        process.thaw()
        assert process.wait() == 1

    former, after = ana.now(operation), lab.api.get("deployments", "web", ana.namespace)
    assert after["spec"] == before["spec"] and ana.changes() == [] and len(refused_writes(ana)) == 1
    assert former.state is State.FAILED and "lost its lock" in former.outcome
    assert former.epoch < int(after["metadata"]["annotations"][EPOCH]) <= successor.epoch
    assert any(
        f"took over from {operation.id}" in one.note and "as it was" in one.note for one in successor.history
    )


@pytest.mark.parametrize("whose", ["the holder's is slow", "the rival's is fast"])
def test_a_wrong_clock_takes_no_live_lease(ana, ben, lab, monkeypatch, whose):
    ana.web()
    operation, rival = ana.propose("scale web replicas=2"), ben.propose("scale web replicas=3")
    with ana.paused(operation):
        if "holder" in whose:
            renewed = {"renewTime": f"{utc_now() - timedelta(hours=1):%Y-%m-%dT%H:%M:%S.%fZ}"}
            lab.api.patch("leases", ana.leases()[0]["metadata"]["name"], ana.namespace, {"spec": renewed})
        else:
            monkeypatch.setattr("sreagent.operations.leases.utc_now", lambda: utc_now() + timedelta(hours=1))
        with pytest.raises(Busy, match=rf"{operation.id} .* lapses in [123]\d\d s"):
            ben.approve(rival)


def test_a_takeover_fences_off_the_executor_and_says_what_it_left(ana, lab):
    ana.web()
    operation = ana.propose("scale web replicas=2")
    with ana.paused(operation) as process:
        assert ana.approve(operation).state is State.EXECUTING
        # Neither a Lease that someone deleted nor a takeover that died half-way may leave it unfenced.
        lab.api.delete("leases", "", ana.namespace)
        with ana.executor(operation, "after", "MANUAL", "takeover") as first:
            assert first.wait() == -signal.SIGKILL
        taken = ana.act("takeover", operation)
        process.thaw()
        process.wait()

    assert taken.state is State.MANUAL and taken.outcome == f"Unchanged: {operation.target}."
    assert ana.now(operation) == taken and ana.changes() == [] and len(refused_writes(ana)) == 1


def test_a_stop_that_its_executor_does_not_hear_fences_it_off(ana, monkeypatch):
    ana.web()
    operation = ana.propose("scale web replicas=2")
    with ana.paused(operation) as process:
        monkeypatch.setattr("sreagent.operations.journal._TURN_SECONDS", 0)
        assert ana.act("stop", operation).state is State.EXECUTING
        process.thaw()
        process.wait()

    assert ana.now(operation).state is State.FAILED and ana.changes() == []


def test_a_workload_covers_its_pods_and_excludes_their_node_but_not_a_neighbour(ana, ben, lab, tmp_path):
    ana.web()
    lab.create(ana.namespace, resource("v1", "Service", "web", spec={"ports": [{"port": 8080}]}))
    node = lab.pods(ana.namespace)[0]["spec"]["nodeName"]
    operation = ana.propose("scale web replicas=2")
    ana.workspace.db.query("pragma wal_checkpoint(truncate)")
    twin = Engineer(lab, shutil.copytree(ana.home, tmp_path / "copy"), ana.namespace)

    with ana.paused(operation):
        for line in (f"delete-pod {ben.pod()}", f"cordon {node}"):
            with pytest.raises(Busy, match=operation.id):
                ben.do(line)
        with pytest.raises(Busy):
            twin.approve(operation)
        assert ben.do("set-selector web selector=app=web").state is State.SUCCEEDED

    assert len(ana.leases()) == 1 and not lab.api.get("nodes", node)["spec"].get("unschedulable")


def test_a_node_covers_its_pods_and_its_paused_holder_is_fenced_off_from_there(ana, ben, lab, container):
    ana.web()
    node = lab.pods(ana.namespace)[0]["spec"]["nodeName"]
    operation, looking = ana.propose(f"cordon {node}"), ben.propose(f"process-list {ben.pod()}")
    lab.create(ana.namespace, binding("RoleBinding", "confined", "edit"))
    confined = Person(context="confined")
    lab.wait(lambda: not operations.preview(ben.workspace, looking.id, confined).review.obstacles)
    with ana.paused(operation) as process:
        with pytest.raises(Busy, match=f"{operation.id} .* is working on"):
            ben.approve(looking)
        ana.let_lapse()
        with pytest.raises(Busy, match=r"cannot be fenced off: this login may not (get|patch) nodes"):
            ben.approve(looking, person=confined)
        assert ben.approve(looking).state is State.DONE
        process.thaw()
        process.wait()

    assert not lab.api.get("nodes", node)["spec"].get("unschedulable")
    assert "lost its lock" in ana.now(operation).outcome and ana.leases() == []


def test_a_diagnostic_that_is_taken_over_keeps_its_lock_until_its_command_has_ended(ana, lab, container):
    ana.web()
    container.hang()
    first, second = (ana.propose(f"{name} {ana.pod()}") for name in ("thread-dump", "process-list"))
    with ana.executor(first, "never", "never") as process:
        lab.wait(lambda: container.calls)
        os.kill(process.process.pid, signal.SIGSTOP)
        assert ana.act("takeover", first).state is State.MANUAL
        with pytest.raises(Busy, match=first.id):
            ana.approve(second)
        os.kill(process.process.pid, signal.SIGCONT)
        process.wait()

    assert "pkill" in container.calls[1] and ana.leases() == []


def test_a_remedy_stops_a_diagnostic_and_starts_only_when_that_has_ended(ana, ben, lab, container):
    ana.web()
    container.hang()
    looking = ben.propose(f"thread-dump {ben.pod()} seconds=30")
    remedy = ana.propose("restart web")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(ben.approve, looking)
        lab.wait(lambda: container.calls)
        done = ana.approve(remedy)

    stopped = running.result()
    assert (stopped.state, done.state) == (State.STOPPED, State.SUCCEEDED) and remedy.id in stopped.outcome
    assert stopped.history[-1].at < done.started_at
    assert container.calls[1].endswith("pkill -x -f jcmd 1 Thread.print")


def test_it_does_not_fight_an_autoscaler(ana, lab):
    ana.web()
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "minReplicas": 1, "maxReplicas": 3}
    lab.create(ana.namespace, resource("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec))
    with pytest.raises(Refused, match=r'would undo this.*patch hpa web .*"minReplicas":5,"maxReplicas":5'):
        ana.propose("scale web replicas=5")

    operation = ana.propose("restart web")
    ana.edit(replicas=2)
    assert ana.approve(operation).state is State.SUCCEEDED and ana.spec()["replicas"] == 2


def test_a_freeze_holds_a_change_back_until_it_is_over(ana):
    ana.web()
    operation = ana.propose("scale web replicas=2")
    freeze = "{start: 2020-01-01T00:00:00, end: 2999-01-01T00:00:00, reason: sale}"
    ana.configure(f"clusters:\n  dev-1:\n    env: dev\n    freezes: [{freeze}]")
    with pytest.raises(Refused, match=r"frozen until 2999-01-01T00:00:00Z \(sale\)"):
        ana.approve(operation)
    assert ana.changes() == []
    ana.configure(DEV)
    assert ana.approve(operation).state is State.SUCCEEDED


def test_a_remote_person_acts_with_their_own_rights_and_missing_ones_are_named(ana, lab):
    ana.web()
    token = lab.plane.credentials.tokens["confined"]
    person, operation = Person("confined", token=token), ana.propose("scale web replicas=2")
    with pytest.raises(
        Refused, match=f"confined may not patch deployments.apps in {ana.namespace}; get, list"
    ):
        ana.approve(operation, person=person)

    lab.create(ana.namespace, binding("RoleBinding", "confined", "edit"))
    lab.wait(lambda: not operations.preview(ana.workspace, operation.id, person).review.obstacles)

    assert ana.approve(operation, person=person).state is State.SUCCEEDED
    assert {one["user"]["username"] for one in lab.audit(ana.namespace, writes=True)} == {"confined"}
    assert not any(token.encode() in path.read_bytes() for path in ana.home.rglob("*") if path.is_file())
