"""What a page claims: that the logs look bad, that requests fail, or something that only users can see."""

import re
from enum import Enum, auto

from sreagent.analysis.ranking.topics import Topic, topic_of
from sreagent.analysis.view import View
from sreagent.contracts.alert import Alert


class Complaint(Enum):
    """Requests that succeed answer the first two. They do not show that the answers are right."""

    # Error lines were seen or counted, and the question is whether they matter.
    LINES = auto()
    FAILED_REQUESTS = auto()
    OTHER = auto()


_OF_LOGS = (
    r"\blog(?:s|ged|ging)?\b(?! ?(?:in|on|out)\b)|\bwarnings?\b|\bretr(?:y|ies|ying)\b|stack ?trace|traceback"
    r"|\bnoisy|\bgrep\b|\bstd(?:out|err)\b"
)
_OF_ERRORS = r"error|exception|\b[45](?:xx|\d\d)s?\b|\bblip|hiccup"
_OF_HEALTH = (
    r"\b(?:ok|okay|fine|healthy|alright|all right|broken|down|failing|wrong|real|normal|expected|harmless"
    r"|serious|worr\w+|concern\w*|problems?|issues?|affected|over|recovered|happening|matter|working|outage|incident"
    r"|(?:some|any)thing happen(?:ed)?|do (?:some|any)thing)\b"
)
_QUESTION = re.compile(
    rf"^(?:is|are|should|do|does|did|has|any\w*|(?:can|could|please) .*check)\b.*{_OF_HEALTH}"
)
_CLAUSES = re.compile(r"[.,;:?!](?:\s+|$)|\s(?:but|and|-+|—)\s")
_OF_HARM = re.compile(
    r"\b(?:not|no|nobody|nothing|never|cannot|missing|stuck|slow\w*|empty|late|lost|losing|twice|stale"
    r"|takes|taking|delay\w*|lag\w*|backlog|piling|hang\w*)\b|n't\b"
)
_OF_THE_PAST = re.compile(
    r"\bwhat (?:happened|caused|went|was)|\bwhy (?:did|was|were)|root cause|post.?mortem"
    r"|\bwhy\b.*(?:restart|crash)|(?:restart|crash).*\bwhy\b"
)
_AGAIN = re.compile(r"\b(?:keeps?|again|always|constantly|every|times)\b")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|_")


def complaint_of(view: View) -> Complaint:
    return view.derived(_complaint)


def asks_about_the_past(view: View) -> bool:
    """Then what is over is the answer."""
    return any(map(_is_about_the_past, view.page.alerts))


def only_reports(view: View, event: str) -> bool:
    """The page tells of one event, which the pattern matches, and of no harm that has come of it."""

    def tells(alert: Alert) -> bool:
        if alert.name:
            return bool(re.search(event, _CAMEL.sub(" ", alert.name).lower()))
        text = alert.summary.lower()
        told = re.search(event, text) and all(re.search(event, one) for one in _statements(text))
        return bool(told) and not (_OF_HARM.search(text) or _AGAIN.search(text))

    return not asks_about_the_past(view) and all(map(tells, view.page.alerts))


def _is_about_the_past(alert: Alert) -> bool:
    return bool(alert.resolved_at or _OF_THE_PAST.search(alert.summary.lower()))


def _clauses(text: str) -> list[str]:
    return [one.strip() for one in _CLAUSES.split(text) if one.strip()]


def _statements(text: str) -> list[str]:
    return [one for one in _clauses(text) if not _QUESTION.search(one)]


def _complaint(view: View) -> Complaint:
    return max(map(_of_alert, view.page.alerts), key=lambda one: one.value, default=Complaint.OTHER)


def _of_alert(alert: Alert) -> Complaint:
    text, topic = alert.summary.lower(), topic_of(alert)
    if _is_about_the_past(alert) or topic not in (Topic.REQUESTS, Topic.HEALTH, Topic.OTHER):
        return Complaint.OTHER
    if alert.name:
        text = f"{_CAMEL.sub(' ', alert.name).lower()} {text}"
        if re.search(r"latenc|slow", text):
            return Complaint.OTHER
        if re.search(_OF_LOGS, text) and re.search(rf"{_OF_ERRORS}|warn|retr", text):
            return Complaint.LINES
        failing = topic is Topic.REQUESTS and re.search(
            rf"{_OF_ERRORS}|requests? ?fail|fail\w* requests", text
        )
        return Complaint.FAILED_REQUESTS if failing else Complaint.OTHER
    # Any clause that is neither a question nor about errors may be a complaint of its own.
    statements = _statements(text)
    seen = [one for one in statements if not re.search(_OF_LOGS, one)]
    # "It was failing, is it OK now?" doubts the failure, and "it is failing" states it.
    errors = rf"{_OF_ERRORS}|fail|\bdown\b|alert" if statements != _clauses(text) else _OF_ERRORS
    if _OF_HARM.search(text) or not all(re.search(errors, one) for one in seen):
        return Complaint.OTHER
    return Complaint.FAILED_REQUESTS if seen and not re.search(_OF_LOGS, text) else Complaint.LINES
