"""An alerting rule's PromQL: what it measures, against what threshold, and whether it still holds."""

import operator
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from sreagent.analysis.kube.inventory import name_of
from sreagent.analysis.kube.pods import is_true
from sreagent.analysis.view import View
from sreagent.contracts.alert import Alert
from sreagent.contracts.reading import Series
from sreagent.contracts.record import record

_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
}
_MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">="}
# A comment, or a string in any of PromQL's three kinds of quotes.
_LITERAL = re.compile(r"""#.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`""")
_STAND_IN = re.compile(r'"?__string_(\d+)__"?')
MAX_ALERTS = 20
# A range query's last point is up to one step before the end; a lone point has no step to go by.
SHORTEST_STEP_SECONDS = 60


@record
class AlertRule:
    # The expression without its threshold and side conditions, so that it has values before the alert.
    measured: str
    # The same without its aggregation, so that it has every label. Empty if there is none to remove.
    detailed: str = ""
    comparison: str = ""
    threshold: float | None = None
    # It fires when series are missing, so that an empty result is the healthy one.
    on_absence: bool = False
    # `and`, `or` or `unless` decide too, so that the threshold alone does not.
    conditional: bool = False
    # `detailed` is one side of some arithmetic, so its values are not the measure's.
    partial: bool = False

    def breached(self, value: float) -> bool:
        return self.threshold is not None and _COMPARISONS[self.comparison](value, self.threshold)


def parse_rule(expression: str) -> AlertRule | None:
    """None if it is not PromQL."""
    import promql_parser

    # The parser prints strings without their escapes, and label names without their quotes, so it gets none.
    strings: list[str] = []

    def set_aside(literal: re.Match[str]) -> str:
        text = literal[0]
        if text.startswith("#") or re.fullmatch(r"((?!__string_)[a-zA-Z_]\w*)?", text[1:-1], re.ASCII):
            return text
        strings.append(text if {"\\", '"', "\n"} & set(text[1:-1]) else f'"{text[1:-1]}"')
        return f'"__string_{len(strings) - 1}__"'

    try:
        node = _bare(promql_parser.parse(_LITERAL.sub(set_aside, expression)))
    except ValueError:
        return None
    conditional = False
    while _operator(node) in ("and", "unless", "or"):
        node, conditional = _bare(node.lhs), True
    comparison, threshold = "", None
    if _operator(node) in _COMPARISONS:
        comparison, left, right = _operator(node), _bare(node.lhs), _bare(node.rhs)
        if _constant(left) is not None:
            comparison, left, right = _MIRRORED.get(comparison, comparison), right, left
        node, threshold = left, _constant(right)
    measured, detailed = (
        _STAND_IN.sub(lambda found: strings[int(found[1])], text)
        for text in (_text(node), _unaggregated(node))
    )
    on_absence = _kind(node) == "Call" and node.func.name.startswith("absent")
    return AlertRule(
        measured, detailed, comparison, threshold, on_absence, conditional, _has_arithmetic(node)
    )


def own_series(alert: Alert, series: list[Series]) -> list[Series]:
    """Those that agree with the alert on every label that both have."""
    return [
        item
        for item in series
        if item.points and all(alert.labels.get(name, value) == value for name, value in item.labels.items())
    ]


def _kind(node: Any) -> str:
    return type(node).__name__


def _text(node: Any) -> str:
    return str(node).removesuffix("{}")


def _bare(node: Any) -> Any:
    return _bare(node.expr) if _kind(node) == "ParenExpr" else node


def _operator(node: Any) -> str:
    return str(node.op) if _kind(node) == "BinaryExpr" else ""


def _constant(node: Any) -> float | None:
    node = _bare(node)
    if _kind(node) == "NumberLiteral":
        return float(node.val)
    combine = {"*": operator.mul, "/": operator.truediv, "+": operator.add, "-": operator.sub}
    if _operator(node) not in combine:
        return None
    left, right = _constant(node.lhs), _constant(node.rhs)
    return float(combine[_operator(node)](left, right)) if left is not None and right else None


def _has_arithmetic(node: Any) -> bool:
    node = _bare(node)
    return _has_arithmetic(node.expr) if _kind(node) == "AggregateExpr" else bool(_operator(node))


def _unaggregated(node: Any) -> str:
    """In a ratio it is the numerator that tells who moved."""
    node = _bare(node)
    if _kind(node) == "AggregateExpr":
        return _unaggregated(node.expr) or _text(_bare(node.expr))
    if _operator(node):
        return _unaggregated(node.lhs if _constant(node.lhs) is None else node.rhs)
    if _kind(node) == "Call" and node.func.name == "histogram_quantile":
        buckets = _unaggregated(node.args[1])
        return f"histogram_quantile({node.args[0]}, {buckets})" if buckets else ""
    return ""


def still_firing(view: View) -> bool | None:
    """True if any alert's condition holds at the window's end, False if none does, None if unknown."""
    answers = [_holds(view, alert) for alert in view.page.alerts[:MAX_ALERTS]]
    if True in answers:
        return True
    return None if None in answers or not answers or len(view.page.alerts) > MAX_ALERTS else False


def current(view: View, series: list[Series]) -> list[Series]:
    """Those that reach the end of the window."""

    def reaches(item: Series) -> bool:
        times = [at for at, _ in item.points[-10:]]
        step = min((later - at for at, later in pairwise(times)), default=0)
        return view.now.timestamp() - times[-1] <= max(1.5 * step, SHORTEST_STEP_SECONDS)

    return [item for item in series if item.points and reaches(item)]


def _has_completed(view: View, alert: Alert) -> bool:
    """A Job that succeeded on a retry goes on counting its failed pods until it is deleted."""
    name, namespace = alert.labels.get("job_name"), alert.labels.get("namespace")
    jobs = view.branch().objects("jobs", namespace) if name and namespace else None
    return any(name_of(job) == name and is_true(job, "Complete") for job in jobs or ())


def _holds(view: View, alert: Alert) -> bool | None:
    rule = parse_rule(alert.expression) if alert.expression else None
    if rule is None:
        return None
    if "kube_job_status_failed" in rule.measured and _has_completed(view, alert):
        return False
    asked = view.branch()
    firing = asked.query(alert.expression)
    view.trail.evidence.update(asked.trail.evidence)
    if recent := current(view, own_series(alert, firing or [])):
        # The expression has no samples while it is false, so a later one of the measure shows that it ended.
        plain = rule.threshold is not None and not rule.conditional and not rule.on_absence
        values = own_series(alert, asked.query(rule.measured) or []) if plain else []
        ends = [item.points[-1] for item in current(view, values)]
        last = max(item.points[-1][0] for item in recent)
        return not ends or any(at <= last or rule.breached(value) for at, value in ends)
    answered = firing is not None and not asked.trail.gaps
    if rule.on_absence:
        return False if answered else None
    # An empty result also comes of a metric that has vanished, so the measure itself must be there.
    measured = current(view, own_series(alert, view.query(rule.measured) or []))
    if not measured:
        return None
    if answered:
        return False
    if rule.threshold is None or rule.conditional:
        return None
    return any(rule.breached(item.points[-1][1]) for item in measured)
