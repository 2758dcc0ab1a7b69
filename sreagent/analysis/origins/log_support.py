"""Whether a log line can carry a verdict while the requests that are measured show nothing wrong."""

from sreagent.analysis.logs.errors.origins import Origin, log_reports
from sreagent.analysis.logs.errors.weights import Weight
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.origins import slowdown
from sreagent.analysis.origins.failures import failure_origins, failure_ratios
from sreagent.analysis.scope.page_words import page_words
from sreagent.analysis.traces.timing import split_at_alert
from sreagent.analysis.traces.visits import visits
from sreagent.analysis.view import View


def is_unconfirmed(view: View, origin: Origin) -> bool:
    """Among workloads that always log errors, some line will begin near any alert that names none of them."""
    line = origin.decisive
    if view.target.focus or not page_words(view).began or line.named or line.echo:
        return False
    if origin.report.failing or line.message.level is Level.FATAL:
        return False
    return (
        _is_noisy(view, origin) and _is_slight(view, origin) and _requests_show_nothing(view.branch(), origin)
    )


def _is_noisy(view: View, origin: Origin) -> bool:
    """Workloads that have no part in it complain too, or have always logged errors."""
    others = [one for one in log_reports(view).values() if one not in (origin.report, *origin.affected)]
    lines = (line for report in others for line in report.anomalies if not line.is_harmless)
    errors = sum(line.count for line in lines if line.message.level >= Level.ERROR)
    return errors >= view.thresholds["log_error_lines"] or any(one.weight >= Weight.FAIR for one in others)


def _is_slight(view: View, origin: Origin) -> bool:
    limits, line = view.thresholds, origin.decisive
    if not line.course.fresh:
        # It has no onset of its own. Only an error can have caused what its callers have begun to log.
        return line.message.level < Level.ERROR
    if line.callees.inside:
        # Calls that fail for more than a moment show in the spans or the success ratio of one end.
        return line.count < limits["log_failed_call_lines"]
    # An error that comes at random is as likely to fall before the alert as after it.
    return 0.5 ** sum(one.count for one in origin.report.leading) > limits["verdict_chance"]


def _requests_show_nothing(view: View, origin: Origin) -> bool:
    """False where they are not measured, so that an application with logs alone is still diagnosed."""
    logger = origin.decisive.log.workload.subject
    if logger not in failure_ratios(view) and not split_at_alert(view, visits(view).get(logger, ()))[1]:
        return False
    affected = {each for one in failure_origins(view) for each in (one.failing.subject, *one.callers)}
    affected.update(
        each for one in slowdown.origins(view) if not one.doubt for each in (one.subject, *one.explains)
    )
    return affected.isdisjoint(one.workload.subject for one in (origin.report, *origin.affected))
