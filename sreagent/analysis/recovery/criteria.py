"""Derives an incident's recovery criteria from its alerts and from the findings that its conclusion cites."""

from collections.abc import Iterator, Mapping, Sequence

from sreagent.analysis.findings import millis, percent
from sreagent.analysis.kube.inventory import owner_names
from sreagent.analysis.logs.reading.lines import duration_of
from sreagent.contracts.alert import Page
from sreagent.contracts.conclusion import Candidate, Verdict
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.finding import Finding, Stance
from sreagent.contracts.incident import Incident
from sreagent.contracts.recovery import CriterionKind, RecoveryCriterion
from sreagent.contracts.target import Scope, Subject
from sreagent.contracts.text import one_line

LOG_CHECK = "error-logs"
_POD_CHECK = "symptoms"
_MOST_OBJECTS = 4
# A signal has recovered once no more than this share of its rise is left.
RISE_LEFT = 0.25

Cited = Sequence[tuple[Evidence, Finding]]


def recovery_criteria(incident: Incident, evidence: Mapping[str, Evidence]) -> list[RecoveryCriterion]:
    if incident.conclusion is None or incident.conclusion.judgement.verdict is Verdict.NO_FAULT:
        return list(_alerts(incident.page))
    judgement = incident.conclusion.judgement
    diagnosis = judgement.leading_cause
    ids = dict.fromkeys((*(diagnosis.evidence if diagnosis else ()), *judgement.observations))
    cited = [
        (evidence[one], finding) for one in ids if one in evidence and (finding := evidence[one].finding)
    ]
    measured = any(alert.expression for alert in incident.page.alerts)
    subjects = [*([diagnosis.subject] if diagnosis else []), *incident.target.focus]
    return [
        *_alerts(incident.page),
        *list(_cause(diagnosis, cited))[:1],
        *list(_log_lines(cited))[:1],
        *([] if measured else list(_signals(cited))[:1]),
        *list(_objects(subjects, cited))[:_MOST_OBJECTS],
    ]


def _alerts(page: Page) -> Iterator[RecoveryCriterion]:
    for name, alert in {alert.name: alert for alert in page.alerts if alert.name}.items():
        text = f"The expression of {name} is false" if alert.expression else f"{name} no longer fires"
        yield RecoveryCriterion(CriterionKind.ALERT, text, detail=name, before="firing")


def _cause(diagnosis: Candidate | None, cited: Cited) -> Iterator[RecoveryCriterion]:
    """A change or a rise in a series stays in the record after the fix, so its check cannot show recovery."""
    for found, finding in cited:
        past = "change" in finding.facts and "stale" not in finding.facts
        lasting = finding.spark or finding.path or past or found.origin == LOG_CHECK
        if diagnosis and finding.stance is Stance.FOR and finding.cause == diagnosis.cause and not lasting:
            text = f"The {found.origin} check no longer finds {finding.cause} on {finding.subject}"
            yield RecoveryCriterion(
                CriterionKind.CAUSE,
                text,
                finding.subject,
                found.origin,
                finding.summary,
                found.id,
                cause=finding.cause,
            )


def _log_lines(cited: Cited) -> Iterator[RecoveryCriterion]:
    for found, finding in cited:
        if found.origin != LOG_CHECK or not finding.proof:
            continue
        pod, _, line = finding.proof[0].partition(": ")
        # A workload that says nothing itself is blamed by its caller's lines.
        names = [finding.subject.name] if pod.startswith(finding.subject.name) else owner_names(pod)
        subject = Subject.workload(finding.subject.namespace, next(iter(names), pod))
        slow = finding.cause == "slow-workload" or "slow request" in finding.summary
        limit = (duration_of(line) or 0) / 2 if slow else 0
        text = f"{subject.name} has stopped logging “{one_line(line, 100)}”"
        if limit:
            text = f"At {subject.name}, lines like “{one_line(line, 100)}” report under {millis(limit)}"
        yield RecoveryCriterion(CriterionKind.LOG, text, subject, line, "it was logged", found.id, limit)


def _signals(cited: Cited) -> Iterator[RecoveryCriterion]:
    for found, finding in cited:
        for hop in finding.path:
            if hop.before is None or hop.after is None or hop.after <= hop.before:
                continue
            limit = hop.before + RISE_LEFT * (hop.after - hop.before)
            timed = hop.unit == "ms"
            what = f"{hop.measure} latency" if timed else "share of failed requests"
            signal = f"latency_{hop.measure}_ms" if timed else "success_ratio"
            show = millis if timed else percent
            text = f"The {what} of {hop.subject.name} is back under {show(limit)}"
            yield RecoveryCriterion(
                CriterionKind.SIGNAL, text, hop.subject, signal, show(hop.after), found.id, limit
            )


def _objects(subjects: list[Subject], cited: Cited) -> Iterator[RecoveryCriterion]:
    unhealthy = {finding.subject: (found, finding) for found, finding in cited if found.origin == _POD_CHECK}
    kinds = {finding.subject: finding.facts["kind"] for _, finding in cited if "kind" in finding.facts}
    for subject in dict.fromkeys([*subjects, *unhealthy]):
        before, source = (
            (unhealthy[subject][1].summary, unhealthy[subject][0].id) if subject in unhealthy else ("", "")
        )
        if subject.scope is Scope.NODE:
            yield RecoveryCriterion(
                CriterionKind.NODE, f"Node {subject.name} is ready", subject, "", before, source
            )
        elif subject.scope is Scope.WORKLOAD:
            kind = kinds.get(subject, "")
            one_off = kind in ("Job", "CronJob", "Pod")
            text = f"{subject} no longer fails" if one_off else f"The pods of {subject} are ready"
            yield RecoveryCriterion(CriterionKind.PODS, text, subject, kind, before, source)
