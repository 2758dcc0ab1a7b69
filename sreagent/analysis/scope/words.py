"""The words of a page that may name something in the cluster."""

import re
from itertools import pairwise

from sreagent.analysis.network.names import stem
from sreagent.analysis.scope.labels import is_monitoring
from sreagent.analysis.view import View
from sreagent.contracts.alert import NO_ALERT, Alert

MAX_WORDS = 300

_WORD = re.compile(r"[a-z0-9]+(?:[.-]+[a-z0-9]+)*")
_LINK = re.compile(r"https?://(?![^\s/]*\.svc\b)\S+")
# `default` is an everyday word, so it counts only where it is plainly a namespace.
_DEFAULT_MEANT = re.compile(
    r"(?:namespace|\bns|-n|\bin)\W{1,3}default\b|\bdefault(?:/\w| namespace)|\.default\b"
)
_TITLE = re.compile(r"\[(?:firing|resolved)\b.*")
_TITLE_VALUE = re.compile(r"[^\s()]+")
_ABOUT_MONITORING = re.compile(r"targetdown|kubestatemetrics|(prometheus|alertmanager|thanos)[a-z]{4}")
_PART_OF_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+")
# These names describe the platform: KubeAPIDown is not about a workload called api.
_PLATFORM_ALERT = re.compile(r"Kube|Node|CPU|Target|Watchdog|InfoInhibitor")
_NOT_ABOUT_THE_OBJECT = re.compile(
    r"alertname|severity|priority|prometheus.*|cluster|env.*|job|endpoint|team"
)
_OPEN_QUESTION = re.compile(
    r"\b(what|which|any|some)\w*\b.{0,40}\b(wrong|broken|failing|unhealthy|problems?|issues?|going on)\b"
    r"|\b((the|my|our|this) cluster|everything)\b",
    re.IGNORECASE,
)


def is_sweep(view: View) -> bool:
    """No one has complained, as in a patrol."""
    return all(alert.summary == NO_ALERT for alert in view.page.alerts)


def is_in_plain_words(view: View) -> bool:
    """No alert rule has fired."""
    return not any(alert.name for alert in view.page.alerts)


def is_open_question(view: View) -> bool:
    """A person who asks what is broken, or a patrol, wants to hear of any fault."""
    return not view.target.focus and all(
        not alert.name and (alert.summary == NO_ALERT or _OPEN_QUESTION.search(alert.summary))
        for alert in view.page.alerts
    )


def is_asked_about(view: View, name: str, topic: str = "") -> bool:
    """Whether the page names the object, or matches the pattern `topic`.

    A paused rollout or an unused claim may be meant, and is a fault only to whoever asks about it.
    """
    return name in view.derived(_mentioned) or bool(topic and re.search(topic, view.derived(_page_text)))


def _page_text(view: View) -> str:
    return _text(list(view.page.alerts))


def _mentioned(view: View) -> set[str]:
    values = (value.lower() for alert in view.page.alerts for value in alert.labels.values())
    return {*stated_words(list(view.page.alerts)), *values} - set(view.target.namespaces)


def stated_words(alerts: list[Alert]) -> list[str]:
    text = _text(alerts)
    words = dict.fromkeys(part for word in _WORD.findall(text) for part in (word, *word.split(".")[:2]))
    if not _DEFAULT_MEANT.search(text):
        words.pop("default", None)
    return list(words)[:MAX_WORDS]


def implied_words(alerts: list[Alert]) -> list[str]:
    """The parts of the alerts' names, and the values of labels that have no fixed meaning."""
    names = (alert.name for alert in alerts if not _PLATFORM_ALERT.match(alert.name))
    words = [part for name in names for part in _PART_OF_NAME.findall(name)]
    words += [
        value
        for alert in alerts
        for label, value in alert.labels.items()
        if not _NOT_ABOUT_THE_OBJECT.fullmatch(label) and not is_monitoring(value)
    ]
    lowered = dict.fromkeys(word.lower() for word in words)
    return [word for word in lowered if _WORD.fullmatch(word) and word != "default"][:MAX_WORDS]


def stems(words: list[str]) -> list[str]:
    """People say "order history" or "payment" for order-history-svc and payments-api."""
    phrases = [*map("-".join, pairwise(words)), *words]
    return list(dict.fromkeys(filter(None, map(stem, phrases))))


def _text(alerts: list[Alert]) -> str:
    keys = ("note", "summary", "description", "message")
    texts = (
        text for alert in alerts for text in (alert.name, *(alert.annotations.get(key, "") for key in keys))
    )
    text = _LINK.sub(" ", "\n".join(dict.fromkeys(texts)).lower())
    return _TITLE.sub(_without_monitoring, text)


def _without_monitoring(title: re.Match[str]) -> str:
    """Alertmanager's title lists every label's value, those of the Prometheus that sent it included."""
    about_it = _ABOUT_MONITORING.search(title[0])

    def kept(value: re.Match[str]) -> str:
        return "" if is_monitoring(value[0]) and ("/" in value[0] or not about_it) else value[0]

    return _TITLE_VALUE.sub(kept, title[0])
