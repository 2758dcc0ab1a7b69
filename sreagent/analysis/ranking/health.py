"""Which signs of health can refute an alert: ready pods say nothing of latency, nor latency of a disk."""

import re
from collections.abc import Sequence

from sreagent.analysis.ranking.claims import Cited
from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.finding import Finding, Stance
from sreagent.contracts.target import Subject, Target

_REQUESTS = "requests"
# The first that matches the alert's name, or else its summary, is what the alert is about.
_TOPICS = [
    (topic, re.compile(pattern, re.IGNORECASE))
    for topic, pattern in (
        ("volume", r"filling|(disk|volume|pvc).{0,40}(full|space)"),
        ("certificate", r"cert"),
        ("throttling", r"cpu.{0,20}throttl|throttl.{0,20}cpu"),
        (None, r"overcommit|throttl|lag\b|persistent ?volume|kubelet"),
        (_REQUESTS, r"latenc|slow|error ?(rate|ratio|budget)|errors|5xx|timeout"),
        ("autoscaler", r"hpa|autoscal"),
        ("budget", r"pdb|disruption ?budget"),
        ("quota", r"quota"),
        ("job", r"job"),
        ("node", r"node.{0,40}(not ?ready|unreachable|pressure)"),
        ("pods", r"crash|restart|not ?ready|pending|replicas|rollout|rolled ?out|\boom|oom ?kill"),
        ("pods", r"image ?pull|container ?waiting|not ?scheduled|generation ?mismatch"),
        (_REQUESTS, r"error|fail|availab|success|degrad|outage|down\b"),
    )
]


def signs_of_health(page: Page, target: Target, cited: Sequence[Cited]) -> list[Cited]:
    """Empty unless every object that the page names is shown well in every respect that it complains of."""
    healthy, wanted = partly_well(target, cited), _paged(target)
    found: list[Cited] = []
    for topic in dict.fromkeys(map(_topic, page.alerts)):
        for subject in wanted:
            signs = [
                item for item in healthy if item.finding.subject == subject and _answers(item.finding, topic)
            ]
            if not signs:
                return []
            found += signs
    return found


def partly_well(target: Target, cited: Sequence[Cited]) -> list[Cited]:
    """Every sign of health on the objects that the page names, whether or not it answers the page."""
    paged = _paged(target)
    fresh = (item for item in cited if item.finding.stance is Stance.HEALTHY and not item.stale)
    return [item for item in fresh if item.finding.subject in paged]


def _paged(target: Target) -> tuple[Subject, ...]:
    return target.focus or tuple(map(Subject.of_namespace, target.namespaces))


def _answers(finding: Finding, topic: str | None) -> bool:
    """The alert's own expression, back within its threshold, answers it whatever it is about."""
    return finding.facts.get("kind") == "Alert" or finding.facts.get("about", _REQUESTS) == topic


def _topic(alert: Alert) -> str | None:
    texts = (alert.name, alert.summary)
    return next((topic for text in texts for topic, pattern in _TOPICS if pattern.search(text)), None)
