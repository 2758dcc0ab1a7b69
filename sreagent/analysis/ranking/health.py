"""Which signs of health can refute an alert: ready pods say nothing of latency, nor latency of a disk."""

from collections.abc import Sequence
from statistics import median

from sreagent.analysis.ranking.claims import Cited, Claim
from sreagent.analysis.recovery.criteria import RISE_LEFT
from sreagent.analysis.scope.complaint import Complaint, complaint_of, speaks_only_of_objects
from sreagent.analysis.scope.topics import Topic, topic_of
from sreagent.analysis.scope.words import is_open_question
from sreagent.analysis.view import View
from sreagent.contracts.alert import NO_ALERT
from sreagent.contracts.finding import Finding, Spark, Stance, Strength
from sreagent.contracts.target import Subject, Target

CALM_SAMPLES = 3
# The check of what is broken at this moment.
STATE_CHECK = "symptoms"
# These look back over the whole window, so what they find may be over.
_LOOKING_BACK = frozenset(
    (
        *(
            "error-logs",
            "failing-workload",
            "slow-workload",
            "latency-alerts",
            "cpu-saturation",
            "node-network",
        ),
        *("recent-rollouts", "recent-config"),
    )
)
_RISES = ("request-errors", "failing-workload", "slow-workload")
_RESPECTS = {Topic.HEALTH: (Topic.PODS, Topic.LOGS)}


def recovery_of(cited: Sequence[Cited]) -> Cited | None:
    """The finding that the alert's own measure is back within its threshold, for good."""
    fresh = (item for item in cited if item.finding.stance is Stance.HEALTHY and not item.stale)
    return next((item for item in fresh if "ended_at" in item.finding.facts), None)


def is_history(claim: Claim) -> bool:
    """Nothing in the objects as they are now bears it out."""
    broken = any(item.origin == STATE_CHECK for item in claim.symptoms)
    # A process that ran out of memory and was restarted will run out again.
    lasting = claim.cause == "oom-killed" and any("restarted" in item.finding.facts for item in claim.support)
    return not (broken or lasting) and all(item.origin in _LOOKING_BACK for item in claim.support)


def has_passed(claim: Claim, samples: int = CALM_SAMPLES) -> bool:
    """It rests on a rise in errors or latency alone, and the last samples are back at the earlier level."""
    sparks = [item.finding.spark for item in claim.support if item.finding.spark]
    measured = bool(sparks) and all(item.origin in _RISES for item in claim.support)
    return measured and all(_is_back(spark, samples) for spark in sparks)


def is_faint(claim: Claim) -> bool:
    """A rise that its own check doubts is no second fault."""
    return not claim.direct and all(item.origin in _RISES for item in claim.support)


def goes_on(claim: Claim) -> bool:
    """Nothing shows that it has stopped or mostly subsided."""
    findings = [item.finding for item in claim.support]
    return not any("stopped" in each.facts or _has_fallen_back(each.spark) for each in findings)


def is_fading(view: View, cited: Sequence[Cited]) -> bool:
    """The alert still fires, but its measure has lost most of its rise."""
    own = (item.finding for item in cited if item.origin == "alert-expression")
    sparks = [finding.spark for finding in own if finding.stance is Stance.SYMPTOM and finding.spark]
    firing = not any(alert.resolved_at for alert in view.page.alerts)
    return firing and bool(sparks) and all(map(_has_lost_its_rise, sparks))


def _is_back(spark: Spark, samples: int) -> bool:
    """A level that is far below one spike may still be far above the usual."""
    usual = median(spark.values[: len(spark.values) // 4 + 1])
    return _has_fallen_back(spark) and max(spark.values[-samples:]) <= (1 + RISE_LEFT) * usual


def subsided(view: View, cited: Sequence[Cited]) -> list[Cited]:
    """For a page that asks how things are now: the rises in errors or latency that have gone down again."""
    recovered_at = view.target.recovered_at
    if not (is_open_question(view) or (recovered_at and view.page.began is None)):
        return []
    rises = [item for item in cited if item.origin in _RISES and item.finding.stance is not Stance.HEALTHY]
    calm = {item.finding.subject for item in rises if _has_fallen_back(item.finding.spark)}
    # Once a recovery is verified, a few failures that no check can tell from chance are the everyday ones.
    firm = (
        item.finding.stance is Stance.FOR and item.finding.strength is Strength.DIRECT
        for item in rises
        if not _has_fallen_back(item.finding.spark)
    )
    by_chance = bool(recovered_at) and not any(firm)

    def is_over(finding: Finding) -> bool:
        earlier = bool(recovered_at and finding.since and finding.since < recovered_at)
        if spark := finding.spark:
            few = "failed" in spark.label and spark.values[-1] < view.thresholds["failed_request_share"]
            return _has_fallen_back(spark) or (few and (earlier or by_chance))
        # What traces show has no series of its own.
        return finding.subject in calm or earlier or (by_chance and finding.stance is Stance.FOR)

    return [item for item in rises if is_over(item.finding)]


def _has_fallen_back(spark: Spark | None) -> bool:
    """Traffic that has fallen is no recovery."""
    return bool(spark and ("failed" in spark.label or "latency" in spark.label) and _has_lost_its_rise(spark))


def _has_lost_its_rise(spark: Spark) -> bool:
    first, peak, last = spark.values[0], max(spark.values), spark.values[-1]
    return peak > first and last - first <= RISE_LEFT * (peak - first)


def health_after(view: View, over: Sequence[Cited], cited: Sequence[Cited]) -> list[Cited]:
    """Once the requests have recovered, ready pods are all that is left to show."""
    about_requests = all(topic_of(alert) is Topic.REQUESTS for alert in view.page.alerts)
    answered = (over or view.target.recovered_at) if is_open_question(view) else (over and about_requests)
    ready = [item for item in partly_healthy(view.target, cited) if _answers(item.finding, Topic.PODS)]
    return ready if answered and {item.finding.subject for item in ready} == set(_paged(view.target)) else []


def signs_of_health(view: View, cited: Sequence[Cited]) -> list[Cited]:
    """Empty unless every object that the page names is healthy in each way that the page asks about."""
    page, healthy, wanted = view.page, partly_healthy(view.target, cited), _paged(view.target)
    found: list[Cited] = []
    # A sweep complains of nothing, so it takes both ready pods and requests that succeed.
    sweep = all(alert.summary == NO_ALERT for alert in page.alerts)
    asked = [topic_of(alert) for alert in page.alerts]
    if complaint_of(view) is Complaint.OTHER and not speaks_only_of_objects(view):
        asked = [one if one in (Topic.REQUESTS, Topic.HEALTH) else Topic.OTHER for one in asked]
    topics = (topic for one in asked for topic in _RESPECTS.get(one, (one,)))
    for topic in (Topic.PODS, Topic.REQUESTS) if sweep else dict.fromkeys(topics):
        for subject in wanted:
            signs = [
                item for item in healthy if item.finding.subject == subject and _answers(item.finding, topic)
            ]
            if not signs:
                return []
            found += signs
    return found


def partly_healthy(target: Target, cited: Sequence[Cited]) -> list[Cited]:
    """Every sign of health on the objects that the page names, whether or not it answers the page."""
    paged = _paged(target)
    fresh = (item for item in cited if item.finding.stance is Stance.HEALTHY and not item.stale)
    return [item for item in fresh if item.finding.subject in paged]


def _paged(target: Target) -> tuple[Subject, ...]:
    return target.focus or tuple(map(Subject.of_namespace, target.namespaces))


def _answers(finding: Finding, topic: Topic) -> bool:
    """The alert's own expression, back within its threshold, answers it whatever it is about."""
    return finding.facts.get("kind") == "Alert" or finding.facts.get("about", Topic.REQUESTS) == topic
