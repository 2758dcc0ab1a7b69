"""The second opinion on a no-fault verdict: the alert's own expression, evaluated again."""

from itertools import pairwise

from sreagent.analysis.signals.expressions import own_series, parse_rule
from sreagent.analysis.view import View
from sreagent.contracts.alert import Alert
from sreagent.contracts.reading import Series

MAX_ALERTS = 20
# A range query's last point is up to one step before the end; a lone point has no step to go by.
SHORTEST_STEP_SECONDS = 60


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


def _holds(view: View, alert: Alert) -> bool | None:
    rule = parse_rule(alert.expression) if alert.expression else None
    if rule is None:
        return None
    asked = view.branch()
    firing = asked.query(alert.expression)
    view.trail.evidence.update(asked.trail.evidence)
    if current(view, own_series(alert, firing or [])):
        return True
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
