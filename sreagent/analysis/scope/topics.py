"""What an alert complains of, by its name or else its words."""

import re
from enum import StrEnum

from sreagent.contracts.alert import Alert


class Topic(StrEnum):
    """The values are those of a healthy finding's `about` fact."""

    VOLUME = "volume"
    CERTIFICATE = "certificate"
    THROTTLING = "throttling"
    REQUESTS = "requests"
    AUTOSCALER = "autoscaler"
    BUDGET = "budget"
    QUOTA = "quota"
    JOB = "job"
    NODE = "node"
    PODS = "pods"
    LOGS = "logs"
    # A person asks whether anything is wrong, and complains of nothing.
    HEALTH = "health"
    # Something that no check measures, such as a queue's lag or a backup's age.
    OTHER = "other"


# The first that matches counts.
_TOPICS = [
    (topic, re.compile(pattern, re.IGNORECASE))
    for topic, pattern in (
        (Topic.VOLUME, r"filling|(disk|volume|pvc).{0,40}(full|space)"),
        # Ready pods do not show that a change took effect.
        (Topic.OTHER, r"no effect|\bignores\b|(n't|not) pick\w* (it )?up|\bstill\b.{0,30}\bold\b"),
        (Topic.CERTIFICATE, r"cert"),
        (Topic.THROTTLING, r"cpu.{0,20}throttl|throttl.{0,20}cpu"),
        (
            Topic.OTHER,
            r"overcommit|throttl|lag\b|backlog|queue ?(depth|length|size)|persistent ?volume|kubelet",
        ),
        (
            Topic.OTHER,
            r"(backup|restore|replication|sync|queue|consumer|message|delivery|batch|import|export|disk|query"
            r"|login|signup|transaction)s? ?(error|fail|latenc|slow|timeout|success)",
        ),
        (Topic.REQUESTS, r"latenc|slow|error ?(rate|ratio|budget)|errors|5xx|timeout"),
        (Topic.AUTOSCALER, r"hpa|autoscal"),
        (Topic.BUDGET, r"pdb|disruption ?budget"),
        (Topic.QUOTA, r"quota"),
        (Topic.JOB, r"job"),
        (Topic.NODE, r"node.{0,40}(not ?ready|unreachable|pressure)"),
        (Topic.PODS, r"crash|restart|not ?ready|pending|replicas|rollout|rolled ?out|\boom|oom ?kill"),
        (Topic.PODS, r"image ?pull|container ?waiting|not ?scheduled|generation ?mismatch"),
        (Topic.REQUESTS, r"error|fail|availab|success|degrad|outage|down\b"),
    )
]

# The whole page must be the question: any more words may be a complaint.
_KIND = "(?:service|pod|app|deployment|namespace)"
_NAME = rf"(?:the |this |my |our )?(?:{_KIND} )?[\w./-]+(?: {_KIND})?"
_ASKS_IF_WELL = re.compile(
    rf"(?:(?:is |are )?(?:there )?any(?:thing (?:wrong|broken|failing|unhealthy)| problems?| issues?)"
    rf"(?: (?:with|in) {_NAME}| here)?"
    rf"|is {_NAME} (?:healthy|ok|okay|fine))(?: in {_NAME})?\W*",
    re.IGNORECASE,
)


def topic_of(alert: Alert) -> Topic:
    if not alert.name and _ASKS_IF_WELL.fullmatch(alert.summary.strip()):
        return Topic.HEALTH
    texts = (alert.name, alert.summary)
    return next((topic for text in texts for topic, pattern in _TOPICS if pattern.search(text)), Topic.OTHER)
