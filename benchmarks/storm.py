"""An alert storm through the real Alertmanager, `serve`, Temporal, two workers and the lab's cluster.

    .venv/bin/python -m benchmarks.storm [--groups 50] [--alerts 1000]

The server and one busy worker are each killed once, with SIGKILL. It exits 1 unless every group is one
incident, every alert is in one, and every incident names its own broken Deployment. Then it times one
worker alone, and the server's intake alone.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from lab import images
from lab.cluster import Lab
from lab.manifests import deployment
from lab.programs import free_ports
from tests.support import team
from tests.support.fake_services import Reply, serving

WAVES = 4
WORKLOADS_PER_NAMESPACE = 5
TIMED_TRIAGES = 20
TIMED_WEBHOOKS = 500
PATIENCE_SECONDS = 1800


def break_workloads(lab: Lab, count: int) -> list[dict[str, str]]:
    groups = []
    for number in range(count):
        if number % WORKLOADS_PER_NAMESPACE == 0:
            namespace = lab.namespace("storm")
        lab.create(namespace, deployment(f"app{number}", images.WEB_MISSING, memory="16Mi"))
        groups.append({"namespace": namespace, "deployment": f"app{number}"})
    for group in groups:
        lab.wait_reason(group["namespace"], "ImagePullBackOff", group["deployment"])
    return [{"alertname": "KubeDeploymentReplicasMismatch", **group} for group in groups]


def stored(server: team.Server) -> list[str]:
    return [alert.fingerprint for item in server.incidents().values() for alert in item.page.alerts]


def wait_for_triages(server: team.Server) -> None:
    def done() -> bool:
        time.sleep(0.5)
        return all(item.state == "diagnosed" for item in server.incidents().values())

    team.wait_for(done, "the triages", PATIENCE_SECONDS)


def storm(server: team.Server, manager: team.Alertmanager, victim: team.Program, alerts: list[dict]) -> int:
    """Returns how many jobs the worker died with."""
    first, second, third, fourth = (alerts[wave::WAVES] for wave in range(WAVES))
    manager.fire(first)
    victim.said("started")
    manager.fire(second)
    server.kill()
    manager.fire(third)
    server.start()
    manager.fire(fourth)
    team.wait_for(lambda: unfinished(victim), "the worker to be busy")
    victim.kill()
    team.wait_for(lambda: len(stored(server)) >= len(alerts), "every alert", PATIENCE_SECONDS)
    wait_for_triages(server)
    return unfinished(victim)


def unfinished(worker: team.Program) -> int:
    return worker.log.count(" started") - worker.log.count(" finished")


def judge(server: team.Server, sent: set[str], groups: int) -> bool:
    incidents, kept = server.incidents().values(), stored(server)
    right = sum(
        [candidate.subject.name for candidate in item.conclusion.judgement.candidates[:1]]
        == list(item.page.label_values("deployment"))
        for item in incidents
    )
    print(
        f"{len(sent)} alerts in {groups} groups: {len(incidents)} incidents, {len(sent - set(kept))} alerts "
        f"lost, {len(kept) - len(set(kept))} stored twice, {right} diagnoses on the right Deployment"
    )
    return len(incidents) == right == groups and sorted(kept) == sorted(sent)


def time_one_worker(server: team.Server, groups: list[dict[str, str]]) -> None:
    started = time.perf_counter()
    for number in range(TIMED_TRIAGES):
        server.send(team.webhook(team.alert(**groups[number % len(groups)]), group=f"timed {number}"))
    wait_for_triages(server)
    rate = 60 * TIMED_TRIAGES / (time.perf_counter() - started)
    print(
        f"one worker, two triages at once, {os.cpu_count()} cores shared with all else: {rate:.0f} a minute"
    )


def time_intake(server: team.Server) -> None:
    alerts = [team.alert(replica=str(number)) for number in range(20)]
    started = time.perf_counter()
    for number in range(TIMED_WEBHOOKS):
        server.send(team.webhook(*alerts, group=f"intake {number % 50}"))
    print(f"intake: {TIMED_WEBHOOKS / (time.perf_counter() - started):.0f} webhooks of 20 alerts a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=50)
    parser.add_argument("--alerts", type=int, default=1000)
    options = parser.parse_args()
    with ExitStack() as stack:
        enter = stack.enter_context
        folder, lab, [port] = Path(enter(tempfile.TemporaryDirectory())), enter(Lab()), free_ports(1)
        groups = break_workloads(lab, options.groups)
        enter(team.temporal(folder, port))
        config = {"clusters": {"prod-1": "prod"}, "service": {"temporal": f"http://127.0.0.1:{port}"}}
        reader = lab.plane.credentials.write_kubeconfig(folder / "reader", lab.server, {"prod-1": "reader"})
        server = enter(team.Server(team.environment(folder / "server", config=config)))
        victim, survivor = (
            enter(team.worker(team.environment(folder / name, reader, config))) for name in "ab"
        )
        for worker in (victim, survivor):
            worker.said("taking")
        pager = enter(serving(lambda _: Reply()))
        manager = enter(team.Alertmanager(folder, server.url, pager.url, group_by=", deployment"))
        times = {"startsAt": datetime.now(UTC).isoformat(), "endsAt": "2999-01-01T00:00:00Z"}
        alerts = [
            {"labels": groups[number * len(groups) // options.alerts] | {"replica": str(number)}, **times}
            for number in range(options.alerts)
        ]

        started = time.perf_counter()
        orphans = storm(server, manager, victim, alerts)
        print(
            f"storm: {time.perf_counter() - started:.0f} s; the worker died with {orphans} triages under way"
        )
        passed = judge(server, manager.fingerprints(), options.groups)
        manager.kill()
        time_one_worker(server, groups)
        survivor.kill()
        time_intake(server)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
