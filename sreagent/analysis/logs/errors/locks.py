"""Who holds the lock that a database's other clients wait for."""

import re
from collections.abc import Iterator
from datetime import datetime

from sreagent.analysis.api import Finding, Stance, View, Workload, blame, facts, minutes, name_of
from sreagent.analysis.logs.errors.course import REPEATS
from sreagent.analysis.logs.errors.database_clients import servers
from sreagent.analysis.logs.errors.origins import Origin, log_reports
from sreagent.analysis.logs.harmless.outcomes import MESSAGES_COUNTED
from sreagent.analysis.logs.reading.runs import Log
from sreagent.analysis.logs.reading.scan import LogMessage
from sreagent.analysis.logs.reading.workloads import scans_of
from sreagent.analysis.logs.wording import says
from sreagent.analysis.network.call_graph import call_graph
from sreagent.contracts.clock import short_time

CONTENTION = "database-lock-contention"

_HOLDER = re.compile(r"[Pp]rocess(?:es)? holding the lock: (\d+)")
_SESSION = r"\b(?:backend|session|connection|pg)[ _-]?(?:backend[ _-]?)?(?:pid|id)\W{1,3}"
_TAKES = re.compile(
    r"\b(?:took|taken|acquired|obtained|got|holding)\b.{0,30}\block\b|\block (?:acquired|obtained|taken)"
    r"|\block(?:ed|ing)? table\b"
)
_OTHER_LOCK = re.compile(r"leader|\blease|file|\.lock\b|redis|mutex")
_RELEASES = re.compile(r"releas|unlock|commit|roll(?:ed|ing)? ?back|\b(?:finished|done|completed?)\b")


def lock_holder(view: View, origin: Origin) -> Iterator[Finding]:
    """The one client that the database names by its session, or that took a lock as the waits began."""
    if origin.decisive.cause != CONTENTION or origin.decisive.course.ended:
        return
    waiting = [one.workload.subject for one in (origin.report, *origin.affected)]
    graph = call_graph(view)
    databases = servers(view).keys() & {
        *waiting,
        *(callee for one in waiting for callee in graph.get(one, ())),
    }
    stated = _HOLDER.search(origin.decisive.message.text)
    session = stated and re.compile(rf"{_SESSION}{stated[1]}\b")
    began, holders = origin.report.earliest.since, []
    for subject, report in log_reports(view).items():
        if subject in waiting or subject in servers(view):
            continue
        lines = _lines(view, report.workload)
        named = [(log, one) for log, one in lines if session and says(one, session)]
        taken = _still_held(view, lines, began)
        is_client = not databases.isdisjoint(graph.get(subject, ()))
        # An address in a Secret hides that it is a client, and then it takes both signs.
        if (named and taken) or (is_client and (named or taken)):
            holders.append((report.workload, [*taken, *named], bool(named)))
    holders = [one for one in holders if one[2]] or holders
    if len(holders) != 1:
        return
    workload, lines, is_named = holders[0]
    log, line = lines[0]
    where = origin.report.workload.name
    tie = (
        f"{where} names its session, {stated[1]}, as the holder"
        if stated and is_named
        else "the waits began then"
    )
    yield blame(
        workload,
        "database-lock-held",
        f"{workload.name} holds a lock that statements at {where} wait for: it logged “{line.excerpt}” "
        f"at {short_time(line.last, view.now)}, and {tie}.",
        proof=[*(f"{name_of(log.pod)}: {one.excerpt}" for log, one in lines), origin.decisive.proof],
        since=line.last,
        direct=is_named,
        explains=dict.fromkeys(waiting),
        facts={"pod": name_of(log.pod), "container": log.container},
    )
    advice = f"Next step: Let {workload.name} finish, or stop it, which rolls back its open transaction."
    yield Finding(workload.subject, Stance.CONTEXT, advice, facts=facts(workload, advice="yes"))


def _lines(view: View, workload: Workload) -> list[tuple[Log, LogMessage]]:
    """Of the containers that still run, since a session's locks end with it."""
    scans = scans_of(view, workload)
    running = (
        (log, scan) for log, scan in scans if scan.timed and log.run.ended >= view.now and not log.gone
    )
    return [(log, one) for log, scan in running for one in scan.messages[:MESSAGES_COUNTED]]


def _still_held(
    view: View, lines: list[tuple[Log, LogMessage]], began: datetime
) -> list[tuple[Log, LogMessage]]:
    """A line that recurs tells of a step of the work, and not of its end."""
    ends = [one.last for _, one in lines if one.total < REPEATS and says(one, _RELEASES)]
    return [
        (log, one)
        for log, one in lines
        if says(one, _TAKES) and began - minutes(view, "log_current_minutes") <= one.last <= began
        if not says(one, _OTHER_LOCK) and not any(end > one.last for end in ends)
    ][:1]
