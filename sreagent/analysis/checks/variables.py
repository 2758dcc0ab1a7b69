"""A `$(NAME)` in a variable's value that Kubernetes leaves as it is, since NAME is not set before it."""

import re
from collections.abc import Iterator

from sreagent.analysis.api import Finding, KubeObject, View, Workload, blame, check, inventory
from sreagent.analysis.logs.errors.anomalies import anomalies_of, unusual_errors
from sreagent.analysis.network.call_graph import dependents
from sreagent.analysis.scope.page_words import stems_of

# `$$(NAME)` is how one asks for the text itself.
_REFERENCE = re.compile(r"(?<!\$)\$\(([A-Za-z_]\w*)\)")
_GENERAL = stems_of("host port name address service server value")


@check("variables")
def variables(view: View, namespace: str) -> Iterator[Finding]:
    for workload in inventory(view, namespace).workloads:
        found = (one for container in workload.containers for one in _unexpanded(view, workload, container))
        yield from list(found)[:1]


def _unexpanded(view: View, workload: Workload, container: KubeObject) -> Iterator[Finding]:
    """Such a value can lie unused for years, so the log has to point at it."""
    env = container.get("env") or []
    names = [entry.get("name") for entry in env]
    for place, entry in enumerate(env):
        for name in _REFERENCE.findall(str(entry.get("value") or "")):
            if name in names[:place]:
                continue
            later = name in names[place + 1 :]
            going_on = (one.message.text for one in anomalies_of(view, workload) if not one.course.ended)
            quoting = [line for line in going_on if f"$({name})".lower() in line.lower()]
            words = stems_of(entry["name"].replace("_", " ").lower()) - _GENERAL
            errors = (one.message.text for one in unusual_errors(view, workload))
            # `envFrom` comes first, and may set it too.
            certain = later and not container.get("envFrom")
            if told := quoting or [line for line in errors if certain and words & stems_of(line)]:
                why = "is defined after it; move it up" if later else "is not defined"
                yield blame(
                    workload,
                    "variable-not-expanded",
                    f"In {workload.name}, {entry['name']} holds the literal text $({name}): {name} {why}.",
                    proof=[f"env: {entry['name']}={entry['value']}", told[0]],
                    direct=bool(quoting),
                    explains=dependents(view, workload.subject),
                    facts={"container": container["name"], "setting": entry["name"]},
                )
