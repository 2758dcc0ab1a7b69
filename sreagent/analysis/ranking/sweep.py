"""Which objects an alert that points nowhere may be about. A real cluster always has something broken."""

from collections.abc import Sequence

from sreagent.analysis.ranking.claims import Cited
from sreagent.analysis.scope.page_words import is_hinted_at
from sreagent.analysis.scope.topics import Topic, topic_of
from sreagent.analysis.scope.words import is_open_question
from sreagent.analysis.view import View, minutes
from sreagent.contracts.finding import Finding, Stance
from sreagent.contracts.target import Scope, Subject

# The checks whose findings show the problem that an alert of each topic complains of.
_SHOWN_BY = {
    Topic.VOLUME: ("volume-space",),
    Topic.CERTIFICATE: ("certificates",),
    Topic.THROTTLING: ("cpu-saturation",),
    Topic.REQUESTS: ("request-errors", "slow-workload"),
    Topic.AUTOSCALER: ("autoscalers",),
    Topic.BUDGET: ("disruption-budgets",),
    Topic.QUOTA: ("quotas",),
    Topic.JOB: ("jobs",),
    Topic.NODE: ("node-health", "node-pressure"),
    Topic.PODS: ("symptoms",),
}


def likely_subjects(view: View, cited: Sequence[Cited]) -> frozenset[Subject] | None:
    """Where the alert's expression leads, or else what fails as it says. None if any fault answers it."""
    alerts = view.page.alerts
    if is_open_question(view) or (not any(alert.name for alert in alerts) and _has_one_app_namespace(view)):
        return None
    wrong = [item for item in cited if item.finding.stance in (Stance.SYMPTOM, Stance.FOR)]
    moved = (item.finding.subject for item in wrong if item.origin == "alert-expression")
    measured = {subject for subject in moved if subject.scope is not Scope.NAMESPACE}
    checks = {name for alert in alerts for name in _SHOWN_BY.get(topic_of(alert), ())}
    # It runs only for the alerts that name it, which are about the whole cluster.
    checks.add("overcommit")
    alike = {
        item.finding.subject for item in wrong if item.origin in checks and _is_timely(view, item.finding)
    }
    if not any(alert.name for alert in alerts):
        # "No backup last night" means db-backup more than it means any other failed Job.
        broken = {item.finding.subject for item in wrong if item.finding.subject.scope is Scope.WORKLOAD}
        alike = {subject for subject in broken if is_hinted_at(view, subject.name)} or alike
    return frozenset(measured or alike)


def _has_one_app_namespace(view: View) -> bool:
    """With a single namespace of applications, a person has no need to name it."""
    aside = view.branch()
    own = [name for name in aside.namespaces() or () if not name.startswith("kube-")]
    return len([name for name in own if name != "default" or aside.objects("pods", name)]) == 1


def _is_timely(view: View, finding: Finding) -> bool:
    began = view.page.began
    return (
        not began or not finding.since or abs(began - finding.since) <= minutes(view, "change_lead_minutes")
    )
