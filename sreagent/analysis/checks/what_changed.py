"""Phase B: the changes nearest to the onset, as suspects."""

from sreagent.analysis.api import (
    Finding,
    Output,
    Phase,
    Stance,
    View,
    cluster_check,
    onset,
)
from sreagent.analysis.changes.facts import change_facts
from sreagent.analysis.changes.onsets import timing
from sreagent.analysis.changes.timeline import timeline

MAX_CHANGES = 15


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
