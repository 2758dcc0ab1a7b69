"""The other explanations that a person would have suspected, and that the checks have excluded."""

from collections.abc import Mapping
from enum import Enum, auto

from sreagent.analysis.scope.topics import Topic, topic_of
from sreagent.contracts.alert import Page
from sreagent.contracts.cause import Cause
from sreagent.contracts.conclusion import Judgement
from sreagent.harness.spec import HypothesisState, Plan
from sreagent.library.skills import Skill


class _Symptom(Enum):
    NO_POD = auto()
    NOT_STARTING = auto()
    CRASHING = auto()
    FAILING = auto()
    SLOW = auto()
    NODE = auto()
    OTHER = auto()


_NEGATIVES = {
    "recent-rollouts": "Not caused by a rollout.",
    "recent-config": "Not caused by a ConfigMap edit.",
    "symptoms": "No pod is crashing, pending or unready.",
    "out-of-memory": "No container has run out of memory.",
    "probes": "No probe is killing a container or keeping it unready.",
    "image-pulls": "No image pull is failing.",
    "config-references": "No Secret, ConfigMap or key is missing.",
    "volume-mounts": "No volume fails to mount.",
    "volume-claims": "No pod is waiting for a volume claim.",
    "quotas": "No quota is refusing pods.",
    "admission": "No admission webhook or policy is refusing pods.",
    "scheduling": "No pod is unschedulable.",
    "node-health": "No node is down.",
    "node-pressure": "No node is short of memory or disk.",
    "node-network": "No node is losing or delaying packets.",
    "cpu-saturation": "Not caused by CPU throttling.",
    "autoscalers": "No autoscaler is stuck at its maximum.",
    "memory-leak": "Memory is not growing steadily.",
    "addresses": "No configured address points at a missing Service or port.",
    "service-selectors": "No Service's selector misses its pods.",
    "network-policy": "No NetworkPolicy blocks a known call.",
    "dns": "DNS lookups are not failing.",
}
# A cause with this runbook may have been found in a log, and the check's negative would deny it.
_DENIED_BY = {
    "oom": ("out-of-memory",),
    "probes": ("probes",),
    "dns": ("dns",),
    "dependency-address": ("addresses",),
    "network-policy": ("network-policy",),
    "missing-reference": ("config-references",),
    "image-pull": ("image-pulls",),
    "quota": ("quotas",),
    "admission": ("admission",),
    "scheduling": ("scheduling",),
    "storage": ("volume-mounts", "volume-claims"),
    "node": ("node-health", "node-pressure"),
    "node-network": ("node-network",),
}
# What one suspects for each kind of problem, likeliest first.
_SUSPECTS = {
    _Symptom.NO_POD: ("node-health", "quotas", "scheduling", "volume-claims", "admission", "recent-rollouts"),
    _Symptom.NOT_STARTING: (
        "image-pulls",
        "config-references",
        "volume-mounts",
        "recent-rollouts",
        "node-health",
    ),
    _Symptom.CRASHING: (
        "out-of-memory",
        "probes",
        "recent-rollouts",
        "recent-config",
        "memory-leak",
        "node-pressure",
    ),
    _Symptom.FAILING: (
        *("symptoms", "recent-rollouts", "recent-config"),
        *("service-selectors", "addresses", "dns", "network-policy"),
    ),
    _Symptom.SLOW: ("cpu-saturation", "recent-rollouts", "symptoms", "autoscalers", "node-network"),
    _Symptom.NODE: ("node-health", "node-pressure", "node-network"),
    _Symptom.OTHER: ("symptoms", "recent-rollouts", "recent-config"),
}
# A cause's runbook says what kind of problem it makes. Without a cause, the alert does.
_BY_RUNBOOK = {
    _Symptom.NO_POD: ("scheduling", "quota", "admission", "control-plane", "stuck-objects"),
    _Symptom.NOT_STARTING: ("image-pull", "missing-reference"),
    _Symptom.CRASHING: ("crash-loop", "oom", "probes", "jobs"),
    _Symptom.FAILING: ("service-routing", "gateway-route", "dependency-address", "dns", "network-policy"),
    _Symptom.SLOW: ("latency", "node-network"),
    _Symptom.NODE: ("node",),
}
_BY_TOPIC = {
    Topic.REQUESTS: _Symptom.FAILING,
    Topic.THROTTLING: _Symptom.SLOW,
    Topic.PODS: _Symptom.CRASHING,
    Topic.JOB: _Symptom.CRASHING,
    Topic.QUOTA: _Symptom.NO_POD,
    Topic.NODE: _Symptom.NODE,
}


def ruled_out(
    plan: Plan, judgement: Judgement, causes: Mapping[str, Cause], skills: Mapping[str, Skill]
) -> list[str]:
    """A team's own hypotheses come first. plan.md lists everything that was tested."""
    excluded = {item.check: item for item in plan.with_standing(HypothesisState.RULED_OUT)}
    own = [
        item for item in excluded.values() if not skills[item.skill].bundled and item.check not in _NEGATIVES
    ]
    first = causes.get(judgement.leading_cause.cause) if judgement.leading_cause else None
    suspects = _SUSPECTS[_symptom_of(plan.incident.page, first)]
    denials = _DENIED_BY.get(first.runbook, ()) if first else ()
    return [
        *(f"No sign of this: {item.statement}" for item in own),
        *(_NEGATIVES[check] for check in suspects if check in excluded and check not in denials),
    ]


def _symptom_of(page: Page, cause: Cause | None) -> _Symptom:
    for symptom, runbooks in _BY_RUNBOOK.items():
        if cause and cause.runbook in runbooks:
            return symptom
    words = f"{page.title} {page.alerts[0].summary}".lower()
    if "slow" in words or "latenc" in words:
        return _Symptom.SLOW
    return _BY_TOPIC.get(topic_of(page.alerts[0]), _Symptom.OTHER)
