"""Things that are true, or missing, and have nothing to do with the page."""

from lab.api import Object
from lab.manifests import deployment, service
from lab.recording import alerts
from lab.recording.application import NAMESPACE, image
from lab.recording.stage import DAY, Stage


def broken_bystander(stage: Stage) -> None:
    """A tool that nothing calls has been crashing for two days."""
    stage.create(deployment("survey", image("survey:0.3.0"), port=None))
    stage.elapse(2 * DAY)
    stage.telemetry.other_alerts.append(alerts.crash_looping(stage, "survey"))


def chatter(stage: Stage) -> None:
    """Alerts about other things that have been firing for a day."""
    since = stage.now - 86400
    stage.telemetry.other_alerts += [
        alerts.alert(
            "NodeClockNotSynchronising", "Clock on node-a is not synchronising.", since, node="node-a"
        ),
        alerts.alert("KubeMemoryOvercommit", "The cluster cannot tolerate a node failure.", since),
    ]


def harmless_release(stage: Stage) -> None:
    stage.release("portal", image=image("portal:2.8.1"))
    stage.elapse(9)


def retired_service(stage: Stage) -> None:
    """The topology still has a callee that was switched off, and lacks the one that took its place."""
    stage.create(deployment("tariffs", image("fares:7.0.4"), replicas=0), service("tariffs"))
    stage.elapse(20 * DAY)
    stage.telemetry.topology[NAMESPACE] = {"portal": ["booking"], "booking": ["tariffs", "ledger-db"]}


def lose_metrics(stage: Stage) -> None:
    stage.telemetry.lost["metrics.json"] = "metrics: Prometheus did not answer"


def lose_events(stage: Stage) -> None:
    stage.telemetry.lost["*/events.json"] = f"events in {NAMESPACE}: forbidden"


def lose_logs(stage: Stage) -> None:
    stage.telemetry.lost["*/*/logs*.txt"] = f"logs in {NAMESPACE}: forbidden"


def passed(stage: Stage, page: Object, minutes: float = 12) -> Object:
    """The trouble is over by the time that someone looks. The page is as it was sent, so it says firing."""
    stage.elapse(minutes)
    stage.telemetry.page_still_fires = False
    return page
