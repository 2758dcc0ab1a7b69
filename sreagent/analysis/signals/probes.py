"""The latest result of each blackbox probe of a namespace's Services."""

from collections import defaultdict
from dataclasses import dataclass

from sreagent.analysis.recheck import current
from sreagent.analysis.series import label_text
from sreagent.analysis.view import View

SIGNAL = "probe_success"


@dataclass(frozen=True)
class Probe:
    # The node that it was sent from, if known.
    node: str
    port: str
    succeeded: bool
    proof: str


def probes(view: View, namespace: str) -> dict[str, list[Probe]]:
    """By Service. Few clusters probe their Services, so having no probes is no gap."""
    return view.derived(_probes, namespace)


def _probes(view: View, namespace: str) -> dict[str, list[Probe]]:
    aside = view.branch()
    found = defaultdict(list)
    for series in current(view, aside.signal(SIGNAL, namespace) or []):
        value = series.points[-1][1]
        proof = f"{SIGNAL}{{{label_text(series.labels)}}} {value:g}"
        service, node, port = (series.labels.get(key, "") for key in ("service", "node", "port"))
        found[service].append(Probe(node, port, value > 0, proof))
    view.trail.evidence.update(aside.trail.evidence)
    return dict(found)
