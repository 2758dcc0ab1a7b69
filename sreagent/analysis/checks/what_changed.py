"""Phase B: the changes nearest to the onset, as suspects."""

import re
from collections.abc import Iterator

from sreagent.analysis.api import (
    Finding,
    Output,
    Phase,
    Stance,
    View,
    cluster_check,
    inventory,
    minutes,
    onset,
)
from sreagent.analysis.changes.facts import change_facts
from sreagent.analysis.changes.onsets import timing
from sreagent.analysis.changes.timeline import timeline
from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.pods import is_ready
from sreagent.analysis.ranking.topics import topic_of
from sreagent.analysis.scope.complaint import only_says
from sreagent.contracts.change import ChangeKind
from sreagent.contracts.target import Scope

MAX_CHANGES = 15

_PODS_WENT = r"\bpods?\b.*\b(?:killed|terminat|delet|disappear|vanish|gone|shut down)"
_SIZES = re.compile(r"was scaled from (\d+) to (\d+)$")


@cluster_check("what-changed", Phase.DECIDE)
def what_changed(view: View) -> Output:
    """`recent-rollouts` and `recent-config` decide whether one is the cause."""
    nearest = sorted(timeline(view), key=lambda change: abs(change.at - onset(view)))[:MAX_CHANGES]
    for change in sorted(nearest, key=lambda change: change.at):
        summary = f"{change.text} {timing(view, change.at, None)}."
        known = change_facts(change.kind, change.changed, change.at)
        yield Finding(
            change.subject, Stance.CONTEXT, summary, proof=change.diff, since=change.at, facts=known
        )
    yield from _scaled_down(view)


def _scaled_down(view: View) -> Iterator[Finding]:
    """For someone who only asks why pods went: the latest change removed them, and the rest are healthy."""
    if not only_says(view, _PODS_WENT) or any(alert.name for alert in view.page.alerts):
        return
    for subject in view.target.focus_of(Scope.WORKLOAD):
        own = [one for one in timeline(view) if one.subject == subject or one.kind is ChangeKind.NODE]
        sizes = _SIZES.search(own[-1].text) if own else None
        if not sizes or not 0 < int(sizes[2]) < int(sizes[1]):
            continue
        workloads = inventory(view, subject.namespace).workloads
        pods = [pod for one in workloads if one.subject == subject for pod in one.pods]
        healthy = all(is_ready(pod) and not any(one.restarts for one in containers_of(pod)) for pod in pods)
        if (
            healthy
            and len(pods) == int(sizes[2])
            and view.now - own[-1].at <= minutes(view, "change_lead_minutes")
        ):
            summary = (
                f"{own[-1].text} {timing(view, own[-1].at, None)}, which ended the extra pods. "
                "The others are ready, and none has restarted."
            )
            for topic in sorted(set(map(topic_of, view.page.alerts))):
                yield Finding(subject, Stance.HEALTHY, summary, facts={"about": topic.value})
