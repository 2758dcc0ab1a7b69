"""Takes a restricted application's log text out of a read that a model may otherwise have."""

from collections.abc import Collection
from typing import Any

from sreagent.analysis.kube.inventory import dig

# The reads whose whole result is what an application wrote.
LOG_READS = ("k8s.logs", "logs.search", "traces.sample")
WITHHELD = "[withheld: a restricted application's log]"


def without_restricted_logs(action_id: str, value: Any, restricted: Collection[str]) -> Any:
    """The policy has refused a read that names such a namespace; these reach into one from elsewhere."""
    if not (restricted and isinstance(value, list)):
        return value
    if action_id == "traces.sample":
        return [span for span in value if span.namespace and span.namespace not in restricted]
    # A recording may leave an object's namespace out.
    closed = {*restricted, None}
    return [
        _without_exit_message(one) if dig(one, "metadata", "namespace") in closed else one for one in value
    ]


def _without_exit_message(value: Any, key: str = "") -> Any:
    """A container's termination message may be the end of its log."""
    if isinstance(value, list):
        return [_without_exit_message(inner) for inner in value]
    if not isinstance(value, dict):
        return value
    if key == "terminated" and "message" in value:
        return value | {"message": WITHHELD}
    return {name: _without_exit_message(inner, name) for name, inner in value.items()}
