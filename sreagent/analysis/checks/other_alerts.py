"""What else is firing, and what has been silenced."""

import re
from collections import defaultdict
from contextlib import suppress

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Output,
    Stance,
    Strength,
    Subject,
    View,
    cluster_check,
    inventory,
    listing,
    minutes,
    onset,
    proof_lines,
    quote,
)
from sreagent.analysis.findings import paged_subject
from sreagent.analysis.kube.pods import created_at, is_true
from sreagent.analysis.logs.reading.hosts import mentions
from sreagent.analysis.network.call_graph import in_scope
from sreagent.analysis.scope.other_alerts import HEARTBEATS, Firing, cofiring
from sreagent.contracts.target import Scope

MAX_SUBJECTS = 8
MAX_SILENCES = 3

_OTHER_NAMESPACE = re.compile(r'\bnamespace="([^"]+)"')
_FAILED_ATTEMPT = re.compile(r"(?:job|pod)s?(?:status)?fail", re.IGNORECASE)


@cluster_check("other-alerts")
def other_alerts(view: View) -> Output:
    yield from _silences(view)
    by_subject: dict[Subject, list[Firing]] = defaultdict(list)
    for item in cofiring(view):
        by_subject[item.subject].append(item)
    ranked = sorted(
        by_subject, key=lambda subject: (subject not in view.target.focus, -len(by_subject[subject]))
    )
    yield from (_firing(view, subject, by_subject[subject]) for subject in ranked[:MAX_SUBJECTS])
    if rest := ranked[MAX_SUBJECTS:]:
        summary = f"Alerts also fire for {listing(subject.name for subject in rest)}."
        yield Finding(paged_subject(view), Stance.CONTEXT, summary, facts={"kind": "Alert"})


@cluster_check("heartbeat")
def heartbeat(view: View) -> Output:
    for name in dict.fromkeys(alert.name for alert in view.page.alerts if alert.name in HEARTBEATS):
        summary = (
            f"{name} fires by design, for the alerting pipeline's own use; route it so that it pages nobody."
        )
        yield Finding(paged_subject(view), Stance.CONTEXT, summary, facts={"kind": "Alert"})


def _firing(view: View, subject: Subject, items: list[Firing]) -> Finding:
    """An alert that began with the page is a symptom. One that has long been firing is only background."""
    since = max((item.alert.starts_at for item in items if item.alert.starts_at), default=None)
    together = since is not None and since >= onset(view) - minutes(view, "recent_minutes")
    if all(_FAILED_ATTEMPT.search(item.alert.name) for item in items) and _has_succeeded(view, subject):
        together = False
    return Finding(
        subject,
        Stance.SYMPTOM if together and subject.scope is not Scope.NAMESPACE else Stance.CONTEXT,
        f"Also firing for {subject}: {listing(item.alert.name for item in items)}.",
        strength=Strength.CORROBORATING,
        proof=proof_lines(item.text for item in items[:2]),
        since=since,
        facts={"kind": "Alert"},
    )


def _has_succeeded(view: View, subject: Subject) -> bool:
    """The pod of a Job's failed attempt stays, and so does its alert."""
    with suppress(MissingData):
        workloads = inventory(view, subject.namespace).workloads if subject.namespace else ()
        if jobs := [job for workload in workloads if workload.subject == subject for job in workload.jobs]:
            return is_true(max(jobs, key=lambda job: created_at(job) or view.now), "Complete")
    return False


def _silences(view: View) -> Output:
    """A silence often marks planned work. Having no list of them is no gap in the diagnosis."""
    aside = view.branch()
    names = [*in_scope(view), *(subject.name for subject in view.target.focus)]
    names += [alert.name for alert in view.page.alerts if alert.name]
    relevant = [
        silence
        for silence in aside.silences() or []
        if any(mentions(silence.matchers, name) for name in names)
        and set(_OTHER_NAMESPACE.findall(silence.matchers)) <= set(in_scope(view))
    ]
    view.trail.evidence.update(aside.trail.evidence)
    for silence in relevant[:MAX_SILENCES]:
        reason = quote(silence.comment)
        summary = f"{silence.created_by} silenced {silence.matchers} until {silence.ends_at}: {reason}."
        yield Finding(paged_subject(view), Stance.CONTEXT, summary, facts={"kind": "Silence"})
