"""Checks a recovery, once or until it holds, and shows before and after."""

import time
from collections.abc import Callable
from datetime import timedelta

from sreagent.cli.options import Format
from sreagent.cli.progress import progress
from sreagent.cli.terminal import heading, say
from sreagent.contracts.clock import short_time, utc_now
from sreagent.contracts.incident import VERIFIED, Event
from sreagent.contracts.recovery import Recovery, RecoveryState
from sreagent.contracts.text import one_line
from sreagent.report.view import MARKS, IncidentView

POLL_SECONDS = 10
EXIT_STATUS = {RecoveryState.RECOVERED: 0, RecoveryState.NOT_RECOVERED: 1, RecoveryState.UNKNOWN: 3}
_STYLES = {
    RecoveryState.RECOVERED: "green",
    RecoveryState.NOT_RECOVERED: "red",
    RecoveryState.UNKNOWN: "yellow",
}
_MARK_STYLES = {True: "green", False: "red", None: "yellow"}
_MARGIN = 13


def await_recovery(look: Callable[[], IncidentView], patience: timedelta, output: Format) -> IncidentView:
    """Waiting ends early where no later look could settle it."""
    deadline = time.monotonic() + patience.total_seconds()
    with progress(output, "Checking the recovery criteria") as listener:
        while True:
            view = look()
            recovery = view.incident.recovery
            assert recovery
            waiting = [one for one in recovery.results if not (one.holds or one.skipped)]
            left = deadline - time.monotonic()
            if not waiting or left <= 0:
                return view
            listener(Event(utc_now(), VERIFIED, f"Waiting: {waiting[0].now} ({waiting[0].criterion.text})"))
            time.sleep(min(POLL_SECONDS, left))


def show_recovery(recovery: Recovery) -> None:
    say(f"{recovery.headline}.", f"bold {_STYLES[recovery.state]}")
    if recovery.has_nothing_to_check:
        say("Check by hand that the problem is gone before you close the incident.")
    for result in recovery.results:
        say()
        mark = MARKS[result.holds].ljust(_MARGIN - 2)
        say(result.criterion.text, _MARK_STYLES[result.holds], indent=2, label=mark)
        if result.criterion.before not in ("", result.now):
            say(one_line(result.criterion.before, 200), "dim", indent=_MARGIN, label="before  ")
        say(one_line(result.now, 200), indent=_MARGIN, label="now     ")
    heading("Changed since the triage")
    for change in recovery.changes:
        say(change.text, indent=2, label=f"{short_time(change.at, recovery.at)}  ")
        for line in change.diff:
            say(line, "dim", indent=16, label="│ ")
    if not recovery.changes:
        say("No rollout, scaling or config edit was seen. `sreagent note` records anything else.", indent=2)
