"""What came just before the first error, and what the failing requests have in common."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from sreagent.analysis.kube.inventory import labels_of, name_of
from sreagent.analysis.kube.pods import node_of
from sreagent.analysis.logs.errors.course import MINUTE, has_clock
from sreagent.analysis.logs.errors.weights import Anomaly
from sreagent.analysis.logs.reading.lines import Level, fields_of, without_stamp
from sreagent.analysis.logs.reading.runs import Log
from sreagent.analysis.logs.reading.scan import LogMessage, Scan

ENTRIES_BEFORE = 8
ENTRIES_BEFORE_A_CHANGE = 300
ENTRIES_COMPARED = 150
LEAST_COMPARED = 5

_CHANGE = re.compile(
    r"reload|refresh|switch|fail.?over|promot|rotat|migrat|upgrad|deploy|config|flag|toggl|(?:en|dis)abl"
    r"|appl(?:ied|ying)"
    r"|chang|updat|now using|sighup|fall(?:ing)? ?back|evict|flush|resiz",
    re.IGNORECASE,
)
_NEW_VALUE = re.compile(
    r"(?:parameter|setting|config\w*|flag|option)\b.{0,80}"
    r"(?:\b(?:changed|set|updated) to |\bfrom \S+ to \S| -> )",
    re.IGNORECASE,
)
_RELOAD = re.compile(
    r"reload\w* .{0,20}(?:config|settings)|(?:config\w*|settings) .{0,20}reload", re.IGNORECASE
)
_OF_LOGGING = re.compile(r"log(?:ging)?[ _.-]?level|verbos|\blog_", re.IGNORECASE)
# These describe the failure, and not the request.
_OUTCOME = re.compile(
    r"err|reason|cause|exc|msg|status|code|result|outcome|success|ok$|dur|lat|took|ms$|bytes|size", re.I
)


def just_before(anomaly: Anomaly) -> list[LogMessage]:
    """Out-of-the-ordinary lines before it began, the likeliest first. A start-up's lines are ordinary."""
    scan, start = anomaly.message.scan, anomaly.course.start
    usual = min((one.entries[0] for one in scan.messages if one.total >= LEAST_COMPARED), default=0)
    found, started = [], scan.run.started or scan.begins
    for entry in range(start - 1, max(start - ENTRIES_BEFORE_A_CHANGE, -1), -1):
        message = scan.message_at[entry]
        if entry <= usual + 2 and not (has_clock(scan) and scan.time(entry) - started > 2 * MINUTE):
            break
        if message.total > 2 or (has_clock(scan) and anomaly.since - scan.time(entry) > 10 * MINUTE):
            continue
        change = _CHANGE.search(message.text)
        if (change or start - entry <= ENTRIES_BEFORE) and not (message.pattern and message.pattern.noise):
            found.append((not change, start - entry, message))
    return list(dict.fromkeys(message for *_, message in sorted(found, key=lambda each: each[:2])))


def states_a_new_value(message: LogMessage) -> bool:
    return bool(_NEW_VALUE.search(message.text))


def change_before(anomaly: Anomaly) -> LogMessage | None:
    """A setting's new value, or else a reload, logged within a minute before a line that is new."""
    if not (anomaly.course.fresh and has_clock(anomaly.message.scan)):
        return None
    near = [
        one
        for one in just_before(anomaly)
        if one.level < Level.ERROR
        and abs(anomaly.since - one.last) <= MINUTE
        and not _OF_LOGGING.search(one.text)
    ]
    return next((one for said in (_NEW_VALUE, _RELOAD) for one in near if said.search(one.text)), None)


def shared_fields(anomalies: list[Anomaly]) -> Iterator[str]:
    """Each `key=value` that nearly all failing entries have, and at most half of the others."""
    scan, start = anomalies[0].message.scan, min(one.course.start for one in anomalies)
    failing = [entry for one in anomalies if one.message.scan is scan for entry in one.message.entries]
    others = [
        entry for one in scan.messages if one.level is Level.INFO for entry in one.entries[-ENTRIES_COMPARED:]
    ]
    bad = _values(scan, [entry for entry in failing if entry >= start])
    good = _values(scan, sorted(set(others) - set(failing)))
    for key, values in bad.items():
        (value, times), usual = values.most_common(1)[0], good.get(key, Counter())
        enough = min(times, usual.total()) >= LEAST_COMPARED
        if (
            enough
            and times >= 0.9 * values.total()
            and usual[value] <= usual.total() / 2
            and not _OUTCOME.search(key)
        ):
            yield f"{key}={value[:80]}"


def shared_place(anomaly: Anomaly, logs: list[Log]) -> str:
    """Which pods log it, when other pods of the workload do not."""
    pods = {name_of(log.pod): log.pod for log in logs if not log.gone}
    affected = [pod for name, pod in pods.items() if name in anomaly.pods]
    others = [pod for name, pod in pods.items() if name not in anomaly.pods]
    if not affected or not others or anomaly.count < LEAST_COMPARED * len(affected):
        return ""
    text = f"of the {len(pods)} pods read, this shows only in {', '.join(map(name_of, affected))}"
    nodes = {node_of(pod) for pod in affected}
    revisions = [{labels_of(pod).get("pod-template-hash") for pod in group} for group in (affected, others)]
    if revisions[0].isdisjoint(revisions[1]):
        return f"{text}, and the others run another revision"
    alone = len(nodes) == 1 and nodes.isdisjoint(map(node_of, others))
    return f"{text}, on node {min(nodes)}" if alone else text


def _values(scan: Scan, entries: list[int]) -> dict[str, Counter[str]]:
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries[:: max(len(entries) // ENTRIES_COMPARED, 1)]:
        for key, value in fields_of(without_stamp(scan.entries.lines[scan.entries.starts[entry]])).items():
            found[key][value] += 1
    return found
