"""What a finding says of a change, for the timeline and for the way back."""

from datetime import datetime
from itertools import pairwise

from sreagent.analysis.api import (
    View,
    Workload,
    minutes,
)
from sreagent.analysis.changes.onsets import is_recent
from sreagent.analysis.changes.releases import helm_release
from sreagent.contracts.change import ChangeKind
from sreagent.contracts.clock import parse_time, rfc3339


def change_facts(kind: ChangeKind, changed: str, at: datetime) -> dict[str, str]:
    return {"change": kind.value, "changed": changed, "changed_at": rfc3339(at)}


def helm_facts(view: View, workload: Workload, at: datetime) -> dict[str, str]:
    """The Helm revision that made the change: under Helm, it is the release that is rolled back."""
    release = helm_release(workload)
    if not release or not is_recent(view, at):
        return {}
    history = sorted(view.helm_history(workload.namespace, release) or [], key=lambda each: each.revision)
    near = minutes(view, "helm_match_minutes")
    for before, entry in reversed(list(pairwise(history))):
        if (updated := parse_time(entry.updated)) and abs(updated - at) <= near:
            return {
                "release": release,
                "release_revision": str(entry.revision),
                "previous_release_revision": str(before.revision),
                "chart": entry.chart if entry.chart == before.chart else f"{before.chart} -> {entry.chart}",
            }
    return {"release": release}
