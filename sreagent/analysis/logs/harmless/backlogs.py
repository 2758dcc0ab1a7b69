"""A backlog that a consumer reports in its log, and whether it has been worked off."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from sreagent.analysis.api import View, Workload, inventory, minutes
from sreagent.analysis.logs.errors.course import GROWTH
from sreagent.analysis.logs.harmless.outcomes import goes_well, messages_of, outcomes
from sreagent.analysis.logs.reading.lines import Level, message_of
from sreagent.analysis.logs.reading.scan import LogMessage
from sreagent.analysis.logs.wording import BACKLOG, says
from sreagent.analysis.scope.complaint import only_reports
from sreagent.analysis.scope.page_words import page_words

_READING = re.compile(rf"\b(?:{BACKLOG})[a-z_.-]{{0,12}}[\"']?[=: ] ?\"?(\d+)\b(?! ?m?s\b|\.\d)")


@dataclass(frozen=True)
class Drained:
    peak: int
    # The last reading that was above the earlier level.
    ended: datetime
    # Those that hold the readings.
    messages: tuple[LogMessage, ...]

    @property
    def latest(self) -> LogMessage:
        return max(self.messages, key=lambda one: one.last)


def drained(view: View, workload: Workload) -> Drained | None:
    """For an alert about a backlog: it rose as the alert began, and is back where it was."""
    return view.derived(_drained_in, workload.namespace).get(workload.name)


def _drained_in(view: View, namespace: str) -> dict[str, Drained | None]:
    began = view.page.began
    if not (
        began and page_words(view).about_a_queue and only_reports(view, r"backlog|lag|depth|length|size")
    ):
        return {}
    return {one.name: _drained(view, one, began) for one in inventory(view, namespace).workloads}


def _drained(view: View, workload: Workload, began: datetime) -> Drained | None:
    """All replicas' readings are taken together, so one partition that stays behind withholds it."""
    messages = tuple(
        one
        for one in messages_of(view, workload)
        if one.scan.timed and one.level < Level.ERROR and says(one, _READING)
    )
    readings = sorted(
        (one.scan.time(entry), int(found[1]))
        for one in messages
        for entry in one.entries
        if (found := _READING.search(message_of(one.scan.statements(entry)[0]).lower()))
    )
    enough, near = int(view.thresholds["log_successes"]), minutes(view, "log_ongoing_minutes")
    if len(readings) < 2 * enough:
        return None
    usual = max(value for _, value in readings[:enough])
    peak = max((value for at, value in readings if abs(at - began) <= near), default=0)
    if peak < max(GROWTH * usual, enough):
        return None
    ended = max(at for at, value in readings if value > usual + (peak - usual) / enough)
    calm = [at for at, _ in readings if at > ended]
    quiet = timedelta(seconds=view.thresholds["log_quiet_seconds"])
    current = view.now - readings[-1][0] <= minutes(view, "log_current_minutes")
    # An alert that began after the backlog was gone has seen another one.
    if ended < began or len(calm) < enough or calm[-1] - ended < quiet or not current:
        return None
    return Drained(peak, ended, messages) if goes_well(view, outcomes(view, workload, ended)) else None
