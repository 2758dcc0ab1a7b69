"""A person asks whether a workload is stuck or leaks, and the figures that it logs say that it is not."""

import re
from itertools import pairwise

from sreagent.analysis.api import View, Workload, minutes
from sreagent.analysis.logs.errors.course import GROWTH, REPEATS
from sreagent.analysis.logs.harmless.outcomes import messages_of
from sreagent.analysis.logs.harmless.routine import is_doubtful, is_start_up
from sreagent.analysis.logs.reading.lines import Level, message_of
from sreagent.analysis.logs.reading.scan import LogMessage, Scan
from sreagent.analysis.logs.wording import BACKLOG, says
from sreagent.analysis.scope.complaint import only_suspects

READINGS = 2000
# A heap whose later floor or peak is this much above the earlier one may be leaking.
DRIFT = 1.1

_BACKLOG = re.compile(rf"\b(?:{BACKLOG})[a-z_.-]{{0,12}}[\"']?[=: ] ?\"?(\d+)\b")
_HEAP = re.compile(r"\bheap[ _a-z]{0,8}[\"']?[=: ] ?\"?(\d+(?:\.\d+)?)")


def reassuring_reading(view: View, workload: Workload) -> tuple[str, LogMessage] | None:
    """A sentence and its proof. Every container that logs the figure must agree."""
    if only_suspects(view, r"stuck|hung|hanging|frozen|stalled", r"hardly|barely|little|quiet|idle"):
        wording, holds = _BACKLOG, _is_idle
        said = "is idle: it keeps polling, its backlog is 0, and work arrives as rarely as before"
    elif only_suspects(view, r"leak", r"\bheap\b.*(?:climb|grow|ris|going up)"):
        wording, holds = _HEAP, _is_a_sawtooth
        said = "frees its heap again and again, to the same level, as far back as its log goes"
    else:
        return None
    gauges = [one for one in messages_of(view, workload) if one.total >= REPEATS and says(one, wording)]
    current = all(
        one.scan.timed and view.now - one.last <= minutes(view, "log_current_minutes") for one in gauges
    )
    if not (gauges and current and all(holds(one, _values(one, wording)) for one in gauges)):
        return None
    return f"{workload.name} {said}.", gauges[0]


def _values(message: LogMessage, wording: re.Pattern[str]) -> list[float]:
    lines = (message_of(message.scan.statements(entry)[0]) for entry in message.entries[-READINGS:])
    return [float(found[1]) for line in lines if (found := wording.search(line.lower()))]


def _is_idle(gauge: LogMessage, values: list[float]) -> bool:
    """A wrong topic or a dead producer leaves no backlog either, so it must get some work, on time."""
    scan = gauge.scan
    work = [one for one in scan.messages if one is not gauge and not is_start_up(one)]
    done = all(one.level is Level.INFO and not is_doubtful(one) and _is_on_time(scan, one) for one in work)
    return bool(work) and done and bool(values) and not any(values[-REPEATS:])


def _is_on_time(scan: Scan, message: LogMessage) -> bool:
    """In entries, which the polls mark off."""
    places = [scan.positions[entry] for entry in message.entries]
    pauses = [later - earlier for earlier, later in pairwise(places)]
    rare = GROWTH * message.total <= scan.total
    return rare and len(pauses) > 1 and scan.total - places[-1] <= 2 * max(pauses)


def _is_a_sawtooth(gauge: LogMessage, values: list[float]) -> bool:
    quarter = len(values) // 4
    first, last = values[:quarter], values[len(values) - quarter :]
    falls = [sum(later < 0.7 * earlier for earlier, later in pairwise(part)) for part in (first, last)]
    return min(falls) > 1 and min(last) <= DRIFT * min(first) and max(last) <= DRIFT * max(first)
