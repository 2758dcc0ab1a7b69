"""Whether a model's quotes carry its claim."""

import re
from collections.abc import Sequence
from datetime import timedelta

from sreagent.analysis.logs.errors.origins import on_path
from sreagent.analysis.network.call_graph import call_graph, callers
from sreagent.analysis.scope.complaint import states_a_problem
from sreagent.analysis.view import minutes, onset
from sreagent.contracts.clock import short_time
from sreagent.contracts.conclusion import Candidate, Verdict
from sreagent.contracts.finding import Stance
from sreagent.contracts.target import Subject
from sreagent.harness.hosts.claude.quotes import Quote
from sreagent.harness.investigation import Investigation
from sreagent.library.knowledge.words import is_filler, stem, words_of

# An alert waits out its `for` clause, so the problem began before it did.
LEAD_TIME = timedelta(minutes=30)
_TIMES_THE_BASELINE = re.compile(r"\(([\d.]+)x the baseline")
# Any failure can be told in these words, so sharing one shows nothing.
_EMPTY_WORDS = (
    "error errors exception fail fails failed failing failure fatal warn warning log logs logged request"
)
# The same goes for an access log's line, and for our own count of errors.
_STATUS_WORDS = (
    "http https get post put patch delete method path url status code completed internal server response "
    "answer answers answered return returns returned call calls duration ms since utc time times"
)
_SETTING_WORDS = "config configured setting set left used using enabled wrong job cronjob deployment"
_REQUEST_PATH = re.compile(r"(?i)\b(?:get|post|put|patch|delete|path|url)\W{1,4}/\S*")
_METRIC_NAME = re.compile(r"(?:\w+:)*(\w+_\w+|(?<=:)\w+)")


def missing_proof(run: Investigation, claim: Candidate, quotes: Sequence[Quote]) -> str:
    """Why the quotes do not carry the claim; empty if they do."""
    subject = claim.subject
    if not any(quote.is_about(subject) for quote in quotes):
        return f"no quote is from {subject} or names it"
    if _follows_a_change(run, claim, quotes) or _shows_a_silent_fault(run, claim, quotes):
        return ""
    # A server may say nothing while its clients fail, and a client that holds a lock says nothing either.
    peers = {*callers(run.view.branch()).get(subject, ()), *servers_of(run, subject, quotes)}
    near = [quote for quote in quotes if quote.is_about(subject) or not peers.isdisjoint(quote.subjects)]
    problems = [quote for quote in near if quote.shows_problem and not _is_a_blip(quote)]
    if not problems:
        return (
            f"no quote from {subject}, its caller or its server shows an error, a delay or a changed metric, "
            "nor do they show a change to it just before the alert and a later symptom on the alert's path"
            + "; if it logs no error, name the cause in the words of the line or setting that shows it"
            * states_a_problem(run.view)
        )
    earliest = onset(run.view) - LEAD_TIME
    current = [quote for quote in problems if (quote.at or earliest) >= earliest]
    if not current:
        return f"the quoted error was last seen before {short_time(earliest, run.view.now)}, too early"
    if not any(_speaks_of(run, claim, quote, closely=True) for quote in current):
        return "the summary shares no word with the quoted error; use the line's or the metric's own words"
    is_measured = any(_metric_names(run, one) and _speaks_of(run, claim, one) for one in current)
    if not (is_measured or _says_why(claim, quotes)):
        return (
            "the quotes show that it fails, not why: they hold no word of the cause's name, nor two of the "
            "summary. Use their words if they do show the cause"
        )
    return ""


def _says_why(claim: Candidate, quotes: Sequence[Quote]) -> bool:
    """Any invented cause can end in "so it answers 500"."""
    shown = telling_words(" ".join(_REQUEST_PATH.sub(" ", quote.line) for quote in quotes))
    shown -= _stems(f"{_STATUS_WORDS} {claim.subject}")
    return bool(shown & _stems(claim.cause)) or len(shown & _stems(claim.summary)) >= 2


def _shows_a_silent_fault(run: Investigation, claim: Candidate, quotes: Sequence[Quote]) -> bool:
    """A suspended job or a test mailer logs no error, so the line must say all that the cause's name does."""
    if not states_a_problem(run.view) or run.weigh().verdict is Verdict.NO_FAULT:
        return False
    own = [quote for quote in quotes if claim.subject in quote.subjects and not quote.source.finding]
    if _says_why(claim, [quote for quote in own if quote.before_silence]):
        return True
    earliest = onset(run.view) - LEAD_TIME
    shown = _stems(" ".join(quote.line for quote in own if (quote.at or earliest) >= earliest))
    named = telling_words(claim.cause) - _stems(f"{_STATUS_WORDS} {_SETTING_WORDS} {claim.subject}")
    return bool(named) and named <= shown


def _follows_a_change(run: Investigation, claim: Candidate, quotes: Sequence[Quote]) -> bool:
    """A consumer of the wrong queue logs nothing: its change and the backlog are all there is."""
    view, subject = run.view.branch(), claim.subject
    changes = [
        found.since
        for quote in quotes
        if (found := quote.source.finding) and "change" in found.facts and found.stance is not Stance.AGAINST
        if found.subject == subject and found.since and _speaks_of(run, claim, quote)
        if onset(view) - LEAD_TIME <= found.since <= onset(view)
    ]
    if not changes:
        return False
    path = {*view.target.focus, *on_path(view)}
    if path.isdisjoint({subject, *call_graph(view).get(subject, ())}):
        return False
    # A finding's onset is an estimate, which may fall a little early.
    earliest = min(changes) - minutes(view, "change_lag_minutes")
    return any(
        (quote.at or (found and found.since) or view.now) >= earliest
        for quote in quotes
        if not (found := quote.source.finding) or "change" not in found.facts
        if quote.shows_problem and not _is_a_blip(quote) and _speaks_of(run, claim, quote)
        if not path.isdisjoint(quote.subjects)
    )


def _is_a_blip(quote: Quote) -> bool:
    """Some series of every workload has a peak, and then goes on much as before."""
    times = _TIMES_THE_BASELINE.search(quote.line)
    return bool(
        times and not quote.source.finding and "stepped" not in quote.line and 0.5 < float(times[1]) < 2
    )


def _speaks_of(run: Investigation, claim: Candidate, quote: Quote, closely: bool = False) -> bool:
    """A metric's line has only numbers and our own words, so its name is what the claim must be about."""
    names = _metric_names(run, quote)
    said = _stems(f"{claim.cause} {claim.summary}") - _stems(str(claim.subject))
    shown = _stems(" ".join(names) or quote.line)
    if closely and not names and telling_words(quote.line):
        shown -= _stems(_EMPTY_WORDS)
    return bool(said & shown)


def _metric_names(run: Investigation, quote: Quote) -> list[str]:
    readings = map(run.locker.get, () if quote.source.finding else quote.source.based_on)
    asked = [one.query for one in readings if one and one.origin in ("metrics.query", "metrics.signal")]
    return [name for one in asked for name in _METRIC_NAME.findall(one.get("expression") or one["name"])]


def servers_of(run: Investigation, client: Subject, quotes: Sequence[Quote]) -> set[Subject]:
    """The quoted objects that it is a client of: by a known call, or by a line that links the two."""
    known = call_graph(run.view.branch()).get(client, frozenset())
    own = [quote for quote in quotes if client in quote.subjects]
    return {
        other
        for quote in quotes
        for other in quote.subjects
        if other != client
        if other in known or client in quote.pod_owners or any(one.mentions(other) for one in own)
    }


def telling_words(text: str) -> set[str]:
    """Their stems, without numbers and ids."""
    return set(filter(str.isalpha, _stems(text) - _stems(_EMPTY_WORDS)))


def _stems(text: str) -> set[str]:
    words = words_of(re.sub(r"[-_./]", " ", text))
    return {stem(word.casefold()) for word in words if not is_filler(word.casefold())}
