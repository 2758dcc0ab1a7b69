"""What a page claims: that the logs look bad, that requests fail, or something that only users can see."""

import re
from enum import Enum, auto

from sreagent.analysis.scope.page_words import page_words, stems_of
from sreagent.analysis.scope.topics import Topic, topic_of
from sreagent.analysis.scope.words import is_in_plain_words
from sreagent.analysis.view import View
from sreagent.contracts.alert import Alert


class Complaint(Enum):
    """Requests that succeed answer the first two. They do not show that the answers are right."""

    # Error lines were seen or counted, and the question is whether they matter.
    LINES = auto()
    FAILED_REQUESTS = auto()
    OTHER = auto()


_OF_APPLICATIONS = (Topic.REQUESTS, Topic.HEALTH, Topic.OTHER)
_OF_LOGS = (
    r"\blog(?:s|ged|ging)?\b(?! ?(?:in|on|out)\b)|\bwarnings?\b|\bretr(?:y|ies|ying)\b|stack ?trace|traceback"
    r"|\bnoisy|\bgrep\b|\bstd(?:out|err)\b|\berror (?:lines|messages in)\b|\bsentry\b|\bscroll"
    r"|(?<!app )(?<!site )(?<!page )(?<!screen )\bkeeps (?:saying|printing) (?:that )?it\b"
    # One customer's refusal is a line in the log of a healthy shop.
    r"|^(?:a|one) (?:\S+ ){1,2}(?:was|got) declined$"
)
_COUNTS_LINES = (
    r"\blog(?:s|ging)? (?:pattern|match|line|volume|rate|spike|flood)(?!.*(?:low|drop|zero|absent))"
)
_OF_ERRORS = r"error|exception|\b[45](?:xx|\d\d)s?\b|\bblip|hiccup"
# The program gets over these by itself, so an alert on them counts lines and claims no harm.
_OF_EVENTS = r"dead ?locks?\b|serialization (?:fail|conflict)|\breconnects?\b|\brebalances?\b"
_OF_DOWN = r"\bdown\b|outage|offline|unavailable"
_OF_OUTAGE = rf"{_OF_DOWN}|fail|fatal|alert|\bpaged\b|\bwent red\b"
_EARLIER = r"\bago\b|\bearlier\b|briefly|for a (?:moment|minute|bit|while)|\bburst\b"
_OF_HEALTH = (
    r"\b(?:ok|okay|fine|good|healthy|alright|all right|broken|down|failing|wrong|real|normal|expected"
    r"|harmless|serious|worr\w+|concern\w*|problems?|issues?|affected|over|recovered|happening|matter"
    r"|working|outage|incident|crash\w*|impact\w*|safe|ignore|notice|noise|stable|resolved|urgent"
    r"|(?:we|i) need to|(?:some|any)thing happen(?:ed)?|do (?:some|any)thing)\b"
)
# It asks for a judgement, and names no symptom.
_QUESTION = re.compile(
    rf"^(?:is|are|should|do|does|did|has|have|any\w*|(?:can|could|please) .*(?:check|confirm))\b"
    rf".*{_OF_HEALTH}"
    r"|^(?:(?:can|could) (?:you|someone) |please )+(?:check|confirm|verify|(?:take a )?look)(?: please)?$"
    r"|^(?:should (?:i|we)|can (?:i|we) (?:safely )?(?:ignore|close|silence|go back))\b"
    r"|^(?:all|everything) (?:good|ok|fine)(?: now| again)?$|^(?:a )?real \w+ or\b|^false alarm$"
    r"|^how is \S+(?: \w+)? doing$"
)
_REASSURES = re.compile(
    r"^(?:(?:nobody|no one|no (?:user|customer)s?) (?:has |have |is |are )?(?:complain|notic)\w*"
    r"|no complaints(?: from \w+)?"
    r"|(?:\w+ ){0,2}(?:seems?|looks?|appears?) (?:to (?:work|be (?:ok|fine|working))|ok|fine)"
    r"|hi|hey|hello|thanks|(?:i'm |i am )?new (?:here|to this|on.call)(?: here)?)(?: yet| so far)?$"
)
# The words of a quoted line are the program's, and no complaint.
_QUOTED = re.compile(r"""(?<!\w)(['"`]).+?\1(?!\w)|“.+?”""")
# Alone, these say that something is wrong. Beside a remark on the logs, they ask what the lines mean.
_FOLLOW_UP = re.compile(
    r"^what(?:'s| is) (?:wrong|going on|up|happening)(?: (?:with|in) (?:the )?\S+)?$"
    r"|^(?:is|are|do|does|did)\b.*\b(?:lost|los(?:e|ing)|dropped|dropping)\b"
)
_CLAUSES = re.compile(r"[.,;:?!](?:\s+|$)|\s(?:but|and|-+|—)\s")
_ONE_TOPIC = re.compile(r"(\babout \w+) and(?= \w+(?: \w+)?(?:[.,;?!]|$))")
_OF_HARM = re.compile(
    r"\b(?:not|no|nobody|nothing|never|cannot|missing|stuck|slow\w*|empty|late|lost|losing|twice|stale"
    r"|takes|taking|delay\w*|lag\w*|backlog|piling|hang\w*)\b|n't\b"
)
_OF_THE_PAST = re.compile(
    r"\bwhat (?:happened|caused|went|was)|\bwhy (?:did|was|were)|root cause|post.?mortem"
    r"|\bwhy\b.*(?:restart|crash)|(?:restart|crash).*\bwhy\b"
)
_WHETHER = re.compile(
    r"(?:^|[.,;:?!-] )(?:is|are|should|do|does|did|has|have|was|were|any\w*)\b[^.?!]*(?:\?|$)"
)
_AGAIN = re.compile(r"\b(?:keeps?|again|always|constantly|every|times)\b")
_IDENTIFIER = re.compile(r"\S*(?:\d|\w[-/=.:]\w)\S*")
# What people say about the state of Kubernetes objects, and about having been told of it.
_OBJECT_WORDS = """
    ago almost already also always anything apparently autoscaler available back backoff block budget cert
    certificate claim cluster complete constantly container cpu crash crashloop crashloopbackoff cronjob
    daemonset dashboard day deploy desired didn disk disruption earlier errimagepull evict expire few fill
    fine finish fired full generation got hasn healthy heard hour hpa image imagepullbackoff isn job just
    kill kubectl last limit loop looping max maximum memory message minute mismatch morning near nearly new
    night node noticed notready number off once one only oom oomkilled paged pdb pending pressure prod
    production pull pvc quota ran ready replica restart roll rollout run running said saw say says scale
    schedule seen soon space staging start state statefulset still stuck think throttle today told tonight
    twice two unreachable unready use volume wait went were won yesterday
"""
_TURNOVER_WORDS = """
    appear before break delete disappear extra fewer five four gone instead lose more old release replace
    ship shut sigterm suddenly terminate three vanish warning worker
"""
_OF_FAILING_PODS = r"crash|\boom|evict|pending|unready|loop|error|fail"
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|_")


def complaint_of(view: View) -> Complaint:
    return view.derived(_complaint)


def states_a_problem(view: View) -> bool:
    """As against asking whether there is one."""

    def states(alert: Alert) -> bool:
        text = alert.summary.lower()
        asks = _WHETHER.search(text) and not any(map(_OF_HARM.search, _statements(text)))
        return bool(alert.name or (_statements(text) and not asks))

    return complaint_of(view) is Complaint.OTHER and any(map(states, view.page.alerts))


def states_no_harm(view: View) -> bool:
    """It only asks whether something is so, or tells what the logs hold, in whatever words."""

    def is_harmless(alert: Alert) -> bool:
        text = alert.summary.lower()
        told = [one for one in _statements(text) if not _WHETHER.match(one)]
        seen = all(re.search(rf"{_OF_LOGS}|\blines?\b", one) and not _OF_HARM.search(one) for one in told)
        return _of_alert(alert) is Complaint.LINES or (seen and bool(_clauses(text)) and not alert.name)

    return not (asks_about_the_past(view) or presumes_harm(view)) and all(map(is_harmless, view.page.alerts))


def speaks_only_of_objects(view: View) -> bool:
    """Ready pods answer "web keeps restarting", and not "web shows wrong prices since its restart"."""
    texts = (alert.summary.lower() for alert in view.page.alerts if not alert.name)
    said = _IDENTIFIER.sub(" ", " ".join(one for text in texts for one in _statements(text)))
    return stems_of(said) & page_words(view).stems <= stems_of(_OBJECT_WORDS)


def only_saw_pods_change(view: View) -> bool:
    """A person saw pods come or go, asks about it, and tells of nothing else."""

    def saw(alert: Alert) -> bool:
        text = alert.summary.lower()
        said = stems_of(_IDENTIFIER.sub(" ", " ".join(_statements(text)))) & page_words(view).stems
        plain = said <= stems_of(f"{_OBJECT_WORDS} {_TURNOVER_WORDS}") and not _AGAIN.search(text)
        stated = (one for one in _statements(text) if not _WHETHER.match(one))
        harm = _OF_HARM.search(text) or any(re.search(_OF_FAILING_PODS, one) for one in stated)
        return bool(plain and not harm and re.search(r"\bpods?\b|replica", text) and _WHETHER.search(text))

    return is_in_plain_words(view) and all(map(saw, view.page.alerts))


def asks_whether(view: View) -> bool:
    return any(_WHETHER.search(alert.summary.lower()) for alert in view.page.alerts if not alert.name)


def asks_about_the_past(view: View) -> bool:
    """Then what is over is the answer."""
    return any(map(_is_about_the_past, view.page.alerts))


def presumes_harm(view: View) -> bool:
    """It asks what is wrong, or whether work is lost, which a retry or a skipped record may well be."""
    return any(
        _FOLLOW_UP.search(one) for alert in view.page.alerts for one in _clauses(alert.summary.lower())
    )


def doubts_an_outage(view: View) -> bool:
    """A person asks whether a workload is down. What is said to be broken may still answer 200."""

    def doubts(alert: Alert) -> bool:
        text = alert.summary.lower()
        stated = _statements(text)
        if alert.name or stated == _clauses(text) or _AGAIN.search(text):
            return False
        hearsay = all(re.search(rf"{_OF_DOWN}|\b(?:pod|job)\b", one) for one in stated)
        return hearsay and bool(re.search(rf"{_OF_DOWN}|broken", text))

    return complaint_of(view) is not Complaint.OTHER and all(map(doubts, view.page.alerts))


def only_suspects(view: View, fault: str, sign: str) -> bool:
    """A person asks whether there is this fault, and has seen no more than that sign of it."""

    def suspects(alert: Alert) -> bool:
        clauses = _clauses(alert.summary.lower())
        asked = [one for one in clauses if re.search(rf"^(?:is|are|does|do|has)\b.*(?:{fault})", one)]
        seen = all(re.search(sign, one) for one in _statements(alert.summary.lower()) if one not in asked)
        return bool(asked) and seen and not alert.name

    return all(map(suspects, view.page.alerts))


def quoted_words(view: View) -> list[str]:
    """What the page says that the logs hold, as in `matches "Exception|FATAL"`."""
    quotes = (one[0][1:-1] for alert in view.page.alerts for one in _QUOTED.finditer(alert.summary.lower()))
    return [word for quote in quotes for word in quote.split("|") if word]


def only_reports(view: View, event: str) -> bool:
    """The page tells of the event, and does not ask for its cause."""
    return not asks_about_the_past(view) and only_says(view, event)


def only_says(view: View, event: str) -> bool:
    """The page tells of one event, which the pattern matches, and of no harm that has come of it."""

    def tells(alert: Alert) -> bool:
        if alert.name:
            return bool(re.search(event, _CAMEL.sub(" ", alert.name).lower()))
        text = alert.summary.lower()
        told = re.search(event, text) and all(re.search(event, one) for one in _statements(text))
        return bool(told) and not (_OF_HARM.search(text) or _AGAIN.search(text))

    return all(map(tells, view.page.alerts))


def _is_about_the_past(alert: Alert) -> bool:
    return bool(alert.resolved_at or _OF_THE_PAST.search(alert.summary.lower()))


def _clauses(text: str) -> list[str]:
    text = _ONE_TOPIC.sub(r"\1 or", text.replace("nothing but", "only"))
    clauses = map(str.strip, _CLAUSES.split(_QUOTED.sub("it", text) if re.search(_OF_LOGS, text) else text))
    return [one for one in clauses if one and not _REASSURES.search(one)]


def _statements(text: str) -> list[str]:
    return [one for one in _clauses(text) if not _QUESTION.search(one)]


def _complaint(view: View) -> Complaint:
    return max(map(_of_alert, view.page.alerts), key=lambda one: one.value, default=Complaint.OTHER)


def _of_alert(alert: Alert) -> Complaint:
    if _is_about_the_past(alert):
        return Complaint.OTHER
    return _of_a_rule(alert) if alert.name else _of_words(alert)


def _of_a_rule(alert: Alert) -> Complaint:
    text, topic = f"{_CAMEL.sub(' ', alert.name)} {alert.summary}".lower(), topic_of(alert)
    if topic not in _OF_APPLICATIONS or re.search(r"latenc|slow", text):
        return Complaint.OTHER
    if re.search(_OF_LOGS, text) and re.search(rf"{_OF_ERRORS}|warn|retr|keyword", text):
        return Complaint.LINES
    if re.search(_COUNTS_LINES, _CAMEL.sub(" ", alert.name).lower()) and not _OF_HARM.search(text):
        return Complaint.LINES
    failing = rf"{_OF_ERRORS}|requests? ?fail|fail\w* requests|(?:synthetic|smoke|probe).{{0,12}}fail"
    if topic is Topic.REQUESTS and re.search(failing, text):
        return Complaint.FAILED_REQUESTS
    counts_events = re.search(_OF_EVENTS, _CAMEL.sub(" ", alert.name).lower()) and not _OF_HARM.search(text)
    return Complaint.LINES if counts_events else Complaint.OTHER


def _of_words(alert: Alert) -> Complaint:
    """A question claims nothing. Any other clause that is not about errors may be a complaint of its own."""
    text = alert.summary.lower()
    clauses, statements = _clauses(text), _statements(text)
    asks = statements != clauses or any(map(_FOLLOW_UP.search, clauses))
    of_lines = any(re.search(_OF_LOGS + "|exception" * asks, one) for one in statements)
    if of_lines:
        clauses = [one for one in clauses if not _FOLLOW_UP.search(one)]
        statements = [one for one in statements if one in clauses]
    # "It was failing, is it OK now?" doubts the failure, and "it is failing" states it.
    errors = f"{_OF_ERRORS}|{_OF_OUTAGE}|{_OF_EVENTS}" if statements != clauses else _OF_ERRORS
    if statements != clauses and re.search(_EARLIER, text):
        errors += r"|time(?:d )?outs?"
    seen = [one for one in statements if not re.search(_OF_LOGS, one)]
    if any(map(_OF_HARM.search, clauses)) or not all(re.search(errors, one) for one in seen):
        return Complaint.OTHER
    # Ready pods answer "is it crashing?", which leaves the lines.
    asks_of_pods = of_lines and statements != clauses and topic_of(alert) is Topic.PODS
    if topic_of(alert) not in _OF_APPLICATIONS and not asks_of_pods:
        return Complaint.OTHER
    return (
        Complaint.FAILED_REQUESTS if seen and not (of_lines or re.search(_OF_LOGS, text)) else Complaint.LINES
    )
