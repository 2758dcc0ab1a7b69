"""What a page complains of, in words that a log line or a workload's name may echo."""

import re
from datetime import datetime
from functools import cache, lru_cache

from sreagent.analysis.network.call_graph import call_graph, dependents, in_scope, reachable
from sreagent.analysis.view import View
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject

SLOW = re.compile(r"slow|latenc|\btook\b|\btak(?:es|ing)\b|long.running|\blag|\bp9\d|duration|response time")
_PAGE_SLOW = re.compile(rf"{SLOW.pattern}|tim(?:e|es|ed|ing).?outs?|\bhang|sluggish|apdex|forever|delay")
_PAGE_QUEUE = re.compile(
    r"queue|backlog|\blag|consumer|piling|topic|\b(?:events|messages) .{0,20}(?:delayed|late|stuck|processed)"
)
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])|\b[45]\d\d\b")
_KINDS = "service|svc|pods?|app|application|api|deployment|statefulset|workload|container|server"
_BEFORE_A_NAME = rf"(?:\b(?:is|does|has|with|in|on|from|check|investigate|{_KINDS}) (?:the )?|[/`'\"])"
_AFTER_A_NAME = rf" (?:is|isn't|has|was|does|doesn't|keeps|seems|feels|returns|{_KINDS})\b"
# Paths, and the fields that say which piece of work a line is about.
_DETAILS = re.compile(
    r'(?<!\S)(?![\w.]*(?:err|exc|reason|cause|body|m(?:es)?sa?g|detail|code))[\w.]+=[^\s"]+|(?<!\S)[\w.-]*/\S+'
)
# Any page, and any error, may hold these.
_EMPTY_WORDS = """
    about after again alert all and any app application are been before being broken but call can cannot
    check could critical customer deployment did does doesn down error exception fail failure find firing
    for from get getting going happen has have high how info into investigate issue its keep level log
    look many more most msg namespace not now our out over page please pod problem rate report request
    return see seem server service should show since some status than that the their them there they this
    time too unable user warn warning was what when where which while why will with work wrong you
"""


@record
class PageWords:
    # Stems, without the names of workloads and namespaces.
    stems: frozenset[str]
    about_slowness: bool
    about_a_queue: bool
    # When its first alert began. Plain words have no time, and so nothing can be too old for them.
    began: datetime | None


def page_words(view: View) -> PageWords:
    return view.derived(_page_words)


def names_loosely(view: View) -> bool:
    """In "orders are not shipped", `orders` may be the things and not the workload of that name."""
    if not view.target.focus or any(alert.name for alert in view.page.alerts):
        return False
    text = " ".join(alert.summary for alert in view.page.alerts).lower()
    names = [subject.name for subject in view.target.focus]
    return all(
        name not in text
        or (name.isalpha() and not re.search(rf"{_BEFORE_A_NAME}{name}\b|\b{name}{_AFTER_A_NAME}", text))
        for name in names
    )


def works_with_the_named(view: View, subject: Subject) -> bool:
    """A user's request passes through its callers too, and through the workers that share its stores."""
    focus = view.target.focus
    return any(subject in dependents(view, one) for one in {*focus, *reachable(call_graph(view), focus)})


def is_hinted_at(view: View, name: str) -> bool:
    """The page says "emails", and the workload is email-sender."""
    return not page_words(view).stems.isdisjoint(stems_of(name))


def says_little(text: str) -> bool:
    """As "request failed with status 503" does."""
    return all(stem.isdigit() for stem in stems_of(text) - _stems_that_say_nothing())


def gives_no_reason(text: str) -> bool:
    """As "payment failed order=7" does, or a frame of a stack trace."""
    stems = stems_of(_DETAILS.sub("", text)) - _stems_that_say_nothing()
    return sum(not stem.isdigit() for stem in stems) <= 1


@cache
def _stems_that_say_nothing() -> frozenset[str]:
    return stems_of(f"{_EMPTY_WORDS} code http post internal")


@lru_cache(maxsize=1024)
def stems_of(text: str) -> frozenset[str]:
    return frozenset(map(_stem, _WORD.findall(text)))


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return re.sub(r"(?:ing|ed|es|s|e)$", "", word.lower())[:6]


def _page_words(view: View) -> PageWords:
    notes = ("summary", "description", "message", "note")
    text = " ".join(
        part
        for alert in view.page.alerts
        for part in (alert.name, *(alert.annotations.get(key, "") for key in notes))
    )[:4000]
    names = [*in_scope(view), *(subject.name for subject in view.target.focus)]
    stems = stems_of(text) - stems_of(" ".join([_EMPTY_WORDS, *names]))
    return PageWords(
        stems,
        bool(_PAGE_SLOW.search(text.lower())),
        bool(_PAGE_QUEUE.search(text.lower())),
        view.page.began,
    )
