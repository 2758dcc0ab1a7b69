"""A warning that another line answers: the leader does the work, or the program has put the matter right."""

import re

from sreagent.analysis.api import View, Workload, minutes, name_of
from sreagent.analysis.logs.errors.course import MINUTE
from sreagent.analysis.logs.errors.weights import Anomaly
from sreagent.analysis.logs.harmless.outcomes import (
    MESSAGES_COUNTED,
    after_the_burst,
    goes_well,
    is_grave,
    outcomes,
)
from sreagent.analysis.logs.harmless.routine import is_doubtful
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.logs.reading.scan import LogMessage
from sreagent.analysis.logs.reading.workloads import optional_logs
from sreagent.analysis.logs.wording import says
from sreagent.analysis.scope.page_words import page_words, stems_of

_LOST_ELECTION = re.compile(
    r"(?:failed|unable|could ?n[o']t)(?: to)? (?:acquire|get) .{0,12}(?:lease|leader)"
)
_LEADS = re.compile(r"renewed (?:the )?(?:leader )?lease|lease renewed|\b(?:still|acting as) (?:the )?leader")
_HOLDER = re.compile(r"held by ([a-z0-9][a-z0-9.-]*[a-z0-9])")
_PUT_RIGHT = re.compile(r"\b(?:renewed|restored|recovered|replaced|repaired|rotated|back to normal)\b")


def working_leader(view: View, line: Anomaly) -> Workload | None:
    """For a standby's line: the pod that its log names as the holder renews the lease, and does its work."""
    log, scan = line.log, line.message.scan
    if log.failing or not says(line.message, _LOST_ELECTION):
        return None
    stated = (_HOLDER.search(one.text.lower()) for one in sorted(scan.messages, key=lambda one: one.last))
    holders = [found[1] for found in stated if found]
    lately = view.now - minutes(view, "log_current_minutes")
    missed = page_words(view).stems - stems_of(f"{line.message.text[:400]} leader lease renewed")
    for scans in optional_logs(view, log.workload.namespace).scans.values() if holders else ():
        for other, theirs in scans:
            named = holders[-1] in (other.workload.name, name_of(other.pod))
            current = [one for one in theirs.messages[:MESSAGES_COUNTED] if one.last >= lately]
            renews = [one for one in current if one.level is Level.INFO and says(one, _LEADS)]
            # One line may tell of both the lease and the work that the page misses.
            works = any(
                one.level is Level.INFO and (one not in renews or missed & stems_of(one.text[:400]))
                for one in current
            )
            alive = named and renews and works and theirs is not scan and not other.failing
            if alive and goes_well(view, outcomes(view, other.workload, line.since)):
                return other.workload
    return None


def remedy_of(view: View, line: Anomaly) -> LogMessage | None:
    """For a warning in the alert's words: the line, since the alert began, that says it was put right."""
    message, began = line.message, page_words(view).began
    if (
        not began
        or line.echo < 2
        or message.level is not Level.WARNING
        or line.log.failing
        or is_grave(message)
    ):
        return None
    words = stems_of(message.text[:400]) & page_words(view).stems
    later = (one for one in message.scan.messages[:MESSAGES_COUNTED] if one.last > max(message.last, began))
    news = (
        one for one in later if one.level is Level.INFO and says(one, _PUT_RIGHT) and not is_doubtful(one)
    )
    found = next((one for one in news if len(words & stems_of(one.text[:400])) > 1), None)
    pause = (message.last - line.since) / max(line.course.count - 1, 1)
    over = found and view.now - found.last >= max(2 * pause, MINUTE)
    return found if over and goes_well(view, after_the_burst(view, line.log.workload, message)) else None
