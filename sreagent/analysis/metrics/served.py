"""The services that request metrics know of, whether or not they run in the cluster."""

from sreagent.analysis.metrics.rise import reaches_alert
from sreagent.analysis.view import View

_SIGNALS = ("success_ratio", "latency_p50_ms", "latency_p90_ms", "latency_p95_ms", "latency_mean_ms")


def served_names(view: View, namespace: str) -> frozenset[str]:
    """Only those that are measured since the alert: a deleted workload's series stay behind."""
    return view.branch().derived(_served_names, namespace)


def _served_names(view: View, namespace: str) -> frozenset[str]:
    series = (each for signal in _SIGNALS for each in view.signal(f"service:{signal}", namespace) or ())
    current = (each for each in series if each.points and reaches_alert(view, each.points))
    # A mesh files what it cannot place under "unknown".
    return frozenset(each.labels.get("service", "") for each in current) - {"", "unknown"}
