"""Where a Job or a CronJob stands. Only the latest finished run counts."""

import re

from sreagent.analysis.kube.inventory import Workload, controller_of, dig, name_of
from sreagent.analysis.kube.pods import is_true
from sreagent.contracts.reading import KubeObject

BATCH_KINDS = ("Job", "CronJob")
_SHORT_MONTHS = {"2": 29, "feb": 29} | dict.fromkeys(("4", "apr", "6", "jun", "9", "sep", "11", "nov"), 30)


def is_running(job: KubeObject) -> bool:
    ended = any(is_true(job, kind) for kind in ("Complete", "Failed", "SuccessCriteriaMet", "FailureTarget"))
    return not ended and not dig(job, "status", "completionTime") and not dig(job, "spec", "suspend")


def failed_run(workload: Workload) -> KubeObject | None:
    ended = [job for job in workload.jobs if not is_running(job)]
    last = max(ended, key=_started, default=None)
    if last is None or not (is_true(last, "Failed") or is_true(last, "FailureTarget")):
        return None
    # A CronJob may keep no successful Jobs.
    return (
        None
        if dig(workload.controller, "status", "lastSuccessfulTime", default="") > _started(last)
        else last
    )


def names_no_date(schedule: str) -> bool:
    """As 30 February. With a day of the week as well, cron runs on either."""
    match = re.search(r"(?<!\S)(\d\d)(?:[-,]31)? +0?(\w+) +[*?]$", schedule.strip().lower())
    return bool(match and int(match[1]) > _SHORT_MONTHS.get(match[2], 31))


def pods_of(workload: Workload, job: KubeObject) -> list[KubeObject]:
    return [pod for pod in workload.pods if controller_of(pod) == ("Job", name_of(job))]


def _started(job: KubeObject) -> str:
    return str(dig(job, "metadata", "creationTimestamp", default=""))
