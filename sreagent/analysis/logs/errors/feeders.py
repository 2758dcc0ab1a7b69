"""What a workload depends on without calling it: whatever sends it work, or writes the data that it reads."""

import re
from contextlib import suppress

from sreagent.analysis.kube.inventory import Workload, inventory
from sreagent.analysis.logs.errors.course import MINUTE, course_of
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.logs.reading.workloads import optional_logs
from sreagent.analysis.network.call_graph import call_graph, callers, dependents, in_scope, reachable
from sreagent.analysis.network.databases import databases
from sreagent.analysis.scope.page_words import page_words, stems_of
from sreagent.analysis.view import MissingData, View
from sreagent.contracts.target import Subject

_STALE = re.compile(
    r"\bstale|out.?(?:of.?date|dated)|\btoo old|\bold (?!revision|pod|version)|older than"
    r"|\bage(?:_\w+)?[=:]|yesterday|freshness"
    r"|last (?:updat|refresh|sync)|(?:not|n't) (?:been |being )?(?:updat|refresh)"
)
_MISSING = re.compile(
    r"(?:receiv|ingest|traffic|throughput|incoming|volume|requests|orders|events)\w*\W?(?:rate\W?)?(?:low|drop|absent)"
    r"|\babsent\b|\bfewer\b(?!.{0,30}(?:replicas|pods))|\bno (?:new|traffic)\b"
    r"|(?:not|n't|no|nothing|never|stopped)\b.{0,40}\b(?:arriv|receiv|com(?:e|ing) in|generated|produced)"
)


def feeders(view: View) -> dict[Subject, set[Subject]]:
    """For each workload that lacks work or fresh data, by the page or its own log: what may supply that."""
    return view.derived(_feeders, in_scope(view))


def starved_by(view: View, feeder: Subject) -> tuple[Subject, ...]:
    return tuple(sorted(subject for subject, found in feeders(view).items() if feeder in found))


def is_missed(view: View, job: Workload) -> bool:
    """The page says that something is old or has not come, in a word of the job's name."""
    text = _page_text(view)
    lacking = _STALE.search(text) or _MISSING.search(text)
    return bool(lacking and stems_of(text) & stems_of(job.name))


def _feeders(view: View, namespaces: tuple[str, ...]) -> dict[Subject, set[Subject]]:
    found: dict[Subject, set[Subject]] = {}
    text, focus = _page_text(view), view.target.focus
    for namespace in namespaces:
        with suppress(MissingData):
            workloads = inventory(view, namespace).workloads
            for workload in workloads:
                paged, supply = workload.subject in focus, set()
                if said := _stale_line(view, workload) or (text if paged and _STALE.search(text) else ""):
                    supply |= _writers(view, workload, said)
                if paged and _MISSING.search(text):
                    supply |= {*dependents(view, workload.subject), *_writers(view, workload, text)}
                if supply := supply - {workload.subject}:
                    found[workload.subject] = supply
    return found


def _stale_line(view: View, workload: Workload) -> str:
    """It counts if it is new, or the gravest thing that the workload keeps saying."""
    logs = optional_logs(view.branch(), workload.namespace)
    complaints = [
        message
        for _, scan in logs.scans.get(workload.name, ())
        for message in scan.messages
        if message.level > Level.INFO
        and message.total >= view.thresholds["log_repeats"]
        and not message.status
    ]
    gravest = max(complaints, key=lambda one: (one.level, one.total), default=None)
    stale = (one for one in complaints if _STALE.search(one.text.lower()) and one.last >= logs.cut)
    return next((one.text for one in stale if one is gravest or course_of(one, view.now, MINUTE).fresh), "")


def _writers(view: View, reader: Workload, said: str) -> set[Subject]:
    """The other users of its stores. A job's script often hides where it writes, so its name counts too."""
    graph = call_graph(view)
    stores = {one.workload.subject for one in databases(view, reader.namespace)}
    shared = stores & graph.get(reader.subject, frozenset())
    users = {user for store in shared for user in callers(view).get(store, ())}
    words = stems_of(said) | page_words(view).stems
    jobs = (one for one in inventory(view, reader.namespace).workloads if one.kind == "CronJob")
    named = {one.subject for one in jobs if stems_of(one.name) & words}
    return {one for one in users | named if reader.subject not in reachable(graph, [one])}


def _page_text(view: View) -> str:
    return " ".join(f"{alert.name} {alert.summary}" for alert in view.page.alerts).lower()
