"""Lists that can prove that something is absent."""

from sreagent.analysis.inventory import name_of
from sreagent.analysis.view import View
from sreagent.contracts.reading import KubeObject


def by_name(view: View, kind: str, namespace: str = "") -> dict[str, KubeObject] | None:
    """None unless the list is whole: what a cut list leaves out may well exist."""
    return view.derived(_by_name, kind, namespace)


def _by_name(view: View, kind: str, namespace: str) -> dict[str, KubeObject] | None:
    items = view.objects(kind, namespace)
    return None if items is None or view.trail.gaps else {name_of(item): item for item in items}
