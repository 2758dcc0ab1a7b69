"""Since when a workload has been in trouble, to hold a change against."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from sreagent.analysis.dependencies import callers
from sreagent.analysis.inventory import Workload
from sreagent.analysis.kube import trouble
from sreagent.analysis.signals.complaints import any_complaints, began, unusual_errors
from sreagent.analysis.signals.metrics import failures_of
from sreagent.analysis.signals.slowdown import origins
from sreagent.analysis.signals.timing import onset
from sreagent.analysis.view import Unseen, View
from sreagent.contracts.reading import KubeObject


@dataclass(frozen=True)
class Onset:
    # The end of the sentence "... before NAME".
    what: str
    # When the trouble began by its own evidence; None if only the alert dates it.
    at: datetime | None
    # The pods that are not well, if it shows in pods.
    pods: tuple[KubeObject, ...] = ()


def onset_of(view: View, workload: Workload) -> Onset | None:
    """None if nothing ties the workload to the trouble."""
    unwell = [each for each in trouble.suspects(view, workload.namespace) if each.workload is workload]
    unwell = [each for each in unwell if each.overdue or not each.containers[0].running]
    if unwell:
        since = min(filter(None, (each.since for each in unwell)), default=None)
        return Onset("its pods began to fail", since, tuple(each.pod for each in unwell))
    failures = failures_of(view, workload)
    if failures and failures.level >= view.thresholds["failed_request_share"]:
        return Onset("its requests began to fail", failures.since)
    with suppress(Unseen):
        for origin in origins(view):
            if origin.pace.workload is workload:
                return Onset("it slowed down", origin.pace.telling[1].since)
    if errors := unusual_errors(view, any_complaints(view, workload.namespace), workload):
        return Onset("it began to log errors", began(errors))
    if trouble.lacks_pods(view, workload):
        return Onset("it came to lack pods", None)
    focus = set(view.target.focus)
    if workload.subject in focus or not focus.isdisjoint(callers(view).get(workload.subject, ())):
        return Onset("the alert fired", None)
    return None


def moment_of(view: View, found: Onset | None) -> datetime:
    return (found.at if found else None) or onset(view)
