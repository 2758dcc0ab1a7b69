"""Which signs of health can refute an alert. Ready pods say nothing about latency or errors."""

import re
from collections.abc import Sequence

from sreagent.analysis.ranking.claims import Cited
from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.finding import Stance
from sreagent.contracts.target import Subject, Target

# The fact by which a HEALTHY finding says which objects' state it vouches for. A measurement has none.
ABOUT = "about"

_MEASURED = re.compile(
    r"latenc|slow|error ?(rate|ratio|budget)|errors|5xx|timeout|throttl|lag\b|filling|cert|almost|overcommit",
    re.IGNORECASE,
)
# The first that matches the alert's name, or else its summary, is what the alert is about.
_TOPICS = {
    topic: re.compile(pattern, re.IGNORECASE)
    for topic, pattern in {
        "autoscaler": r"hpa|autoscal",
        "budget": r"pdb|disruption ?budget",
        "quota": r"quota",
        "job": r"job",
        "claim": r"persistent ?volume|pvc",
        "node": r"node.{0,40}(not ?ready|unreachable|pressure)",
        "pods": r"crash|restart|not ?ready|pending|replicas|rollout|rolled ?out|oom|image ?pull"
        r"|container ?waiting|not ?scheduled|generation ?mismatch",
    }.items()
}


def signs_of_health(page: Page, target: Target, cited: Sequence[Cited]) -> list[Cited]:
    """Empty unless every object that the page names is shown well in every respect that it complains of."""
    healthy = [item for item in cited if item.finding.stance is Stance.HEALTHY and not item.stale]
    wanted = target.focus or tuple(map(Subject.of_namespace, target.namespaces))
    found: list[Cited] = []
    for topic in dict.fromkeys(map(_topic, page.alerts)):
        for subject in wanted:
            signs = [
                item
                for item in healthy
                if item.finding.subject == subject and item.finding.facts.get(ABOUT, "") == topic
            ]
            if not signs:
                return []
            found += signs
    return found


def _topic(alert: Alert) -> str:
    for text in (alert.name, alert.summary):
        if _MEASURED.search(text):
            break
        for topic, pattern in _TOPICS.items():
            if pattern.search(text):
                return topic
    return ""
