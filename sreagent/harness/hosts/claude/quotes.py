"""Finds a model's quotes in the evidence: their subject, their time, and whether they show a problem."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

import msgspec

from sreagent.analysis.logs.lines import Level, duration_of, parse_line, without_stamp
from sreagent.analysis.logs.origins import on_path
from sreagent.analysis.logs.scan import meaning_of
from sreagent.analysis.logs.times import time_of
from sreagent.analysis.network.call_graph import call_graph, callers
from sreagent.analysis.scope.complaint import states_a_problem
from sreagent.analysis.view import minutes, onset
from sreagent.contracts.clock import short_time
from sreagent.contracts.conclusion import Candidate, Verdict
from sreagent.contracts.errors import Refused
from sreagent.contracts.evidence import QUOTE, Evidence
from sreagent.contracts.finding import Stance
from sreagent.contracts.target import Subject
from sreagent.contracts.text import one_line, printable
from sreagent.harness.excerpts import moment_of, readable, with_short_stamp
from sreagent.harness.hosts.claude.subjects import owner_of, owners_in
from sreagent.harness.investigation import Investigation
from sreagent.library.knowledge.words import is_filler, stem, words_of

FORK = "fork.ask"
SHORTEST = 8
# An alert waits out its `for` clause, so the problem began before it did.
LEAD_TIME = timedelta(minutes=30)
_SLOW_MILLISECONDS = 1000
_LINE_CHARACTERS = 320
_PACE_LINES = 10
# With these, a query can return any text or number that its author likes.
_MAKES_TEXT = re.compile(r"label_replace|label_join|line_format|label_format|count_values|vector\s*\(")
_OUR_PREFIX = re.compile(r"^(?:- |\d\d:\d\d:\d\d )")
_WELL_POD = re.compile(r"^\S+ (?:(\d+)/\1 Running|\d+/\d+ Succeeded) ")
# How our own summaries of objects, series and spans say that something is wrong.
_PROBLEM_WORDS = re.compile(
    r"\b(?:stepped to|peak \d|low \d|slower|cordoned|Pending|Warning|OOMKilled|restarts=|\w*BackOff|0/[1-9])"
)
_TIMES_THE_BASELINE = re.compile(r"\(([\d.]+)x the baseline")
_ELLIPSIS = re.compile(r"[\[(](?:…|\.{3})[\])]|…|\.{3}")
# Quotation marks come back escaped, curled, swapped or added, and hyphens as dashes.
_TYPOGRAPHY = str.maketrans("‐‑–—", "----", "\\\"'`“”‘’")
_SPACE_AT_A_MARK = re.compile(r" (?:(?<=\W )|(?=\W))")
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


@dataclass(frozen=True)
class Quote:
    source: Evidence
    # The whole line, so that words cut out of it cannot mislead.
    line: str
    subjects: tuple[Subject, ...]
    # None for a state or a line with no time, which count as now.
    at: datetime | None
    shows_problem: bool
    # The words that the model gave.
    parts: tuple[str, ...] = ()
    # The workloads whose pods the line mentions, by name or by address.
    pod_owners: tuple[Subject, ...] = ()
    # It ends a log that used to be busy.
    before_silence: bool = False

    @property
    def shows_health(self) -> bool:
        if finding := self.source.finding:
            return finding.stance is Stance.HEALTHY
        if self.source.origin == "k8s.list":
            return bool(_WELL_POD.match(self.line))
        return self.at is not None and not self.shows_problem

    def is_in(self, line: str) -> bool:
        """In any form in which a model is shown that line of a log."""
        return any(_holds(form, self.parts) for form in (line, with_short_stamp(line), readable(line)))

    def mentions(self, subject: Subject) -> bool:
        return subject in self.pod_owners or _names(self.line, subject.name)

    def is_about(self, subject: Subject) -> bool:
        return subject in self.subjects or self.mentions(subject)


def observed_lines(run: Investigation, evidence: Evidence) -> list[str]:
    """What it says that no model wrote. A summary's first line repeats the model's own request."""
    if run.disclosure.withholds(evidence):
        return []
    if evidence.finding:
        return [*evidence.finding.proof, evidence.summary]
    queries = (reading.query for reading in map(run.locker.get, evidence.based_on) if reading)
    forged = any(_MAKES_TEXT.search(query.get("expression", "")) for query in queries)
    return [] if forged or evidence.origin == FORK else evidence.summary.splitlines()[1:]


def find_quotes(run: Investigation, evidence_id: str, text: str) -> list[Quote]:
    """One for each line, where a quote has several, as from YAML or a stack trace. Raises Refused."""
    try:
        return [find_quote(run, evidence_id, text)]
    except Refused:
        filled = (line for line in text.splitlines() if not line.rstrip().endswith(":"))
        lines = [line for line in filled if sum(map(len, _parts(line))) >= SHORTEST]
        if not lines:
            raise
        return [find_quote(run, evidence_id, line) for line in lines]


def find_quote(run: Investigation, evidence_id: str, text: str) -> Quote:
    """Its latest occurrence. Raises Refused."""
    source = run.evidence.get(evidence_id)
    if source is None:
        raise Refused(f"there is no evidence {evidence_id}")
    parts = _parts(text)
    if sum(map(len, parts)) < SHORTEST:
        raise Refused(f"the quote {text!r} is shorter than {SHORTEST} characters")
    # A fork's answer is a model's words, so a quote from it is looked for in the rest of the evidence.
    others = [one for one in run.evidence.values() if one.origin != QUOTE]
    for sources in ([source], others):
        for search in (_in_logs, _in_summary):
            if found := [quote for one in sources for quote in search(run, one, parts)]:
                latest = max(found, key=lambda quote: quote.at or run.view.now)
                owners = owners_in(run.view, latest.line).values()
                return replace(latest, parts=tuple(parts), pod_owners=tuple(owners))
    raise Refused(f"{evidence_id} has no line with {one_line(text, 80)!r}; copy part of one line exactly")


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


def is_named(run: Investigation, host: str, quotes: Sequence[Quote], caller: Subject) -> bool:
    """An error often leaves out the host, which the caller's settings or another of its lines then give."""
    read = (found for found in run.evidence.values() if caller in found.subjects)
    lines = [*(quote.line for quote in quotes), *(line for one in read for line in observed_lines(run, one))]
    return any(_names(line, re.sub(r":\d+$", "", host)) for line in lines)


def kept_as_evidence(run: Investigation, quote: Quote, subject: Subject) -> str:
    """Stores the line by itself, which is what a person is shown."""
    origin = ", ".join(one.name for one in quote.subjects[:3]) or quote.source.origin
    when = f" at {short_time(quote.at, run.view.now)}" if quote.at else ""
    about = [*quote.subjects, *([subject] if quote.is_about(subject) else [])]
    summary = f"From {origin}{when}: “{quote.line}”"
    return run.note(QUOTE, summary, dict.fromkeys(about), quote.source.based_on).id


def _in_logs(run: Investigation, source: Evidence, parts: list[str]) -> Iterator[Quote]:
    """The stored log knows a line's pod and time, which a summary may have left out."""
    if not any(_holds(line, parts) for line in observed_lines(run, source)):
        return
    for reading in map(run.locker.get, () if source.finding else source.based_on):
        if reading and reading.origin == "k8s.logs" and (payload := run.locker.payload(reading.id)):
            lines = msgspec.json.decode(payload).splitlines()
            if line := next((line for line in reversed(lines) if _holds(line, parts)), ""):
                owner = owner_of(run.view, reading.query["namespace"], reading.query["pod"])
                quote = Quote(source, _shown(line, parts), (owner,), _time(run, line), is_problem(run, line))
                yield replace(quote, before_silence=line == lines[-1] and _has_gone_silent(run, lines))


def _has_gone_silent(run: Investigation, lines: list[str]) -> bool:
    times = [at for line in lines[-_PACE_LINES:] if (at := _time(run, line))]
    if len(times) < _PACE_LINES:
        return False
    longest = max(later - earlier for earlier, later in pairwise(times))
    return run.view.now - times[-1] > max(3 * longest, timedelta(minutes=1))


def _in_summary(run: Investigation, source: Evidence, parts: list[str]) -> Iterator[Quote]:
    for line in observed_lines(run, source):
        if not _holds(line, parts):
            continue
        if finding := source.finding:
            problem = finding.stance in (Stance.FOR, Stance.SYMPTOM)
            yield Quote(source, _shown(line, parts), source.subjects, None, problem)
            continue
        named = tuple(one for one in source.subjects if re.search(rf"\b{re.escape(one.name)}\b", line))
        # A field's name shows no problem, and a time in a field does not date one.
        is_setting = source.origin == "k8s.get" and not _PROBLEM_WORDS.search(line)
        problem = not is_setting and (bool(_PROBLEM_WORDS.search(line)) or is_problem(run, line))
        at = None if is_setting else _time(run, line)
        yield Quote(source, _shown(line, parts), named or source.subjects, at, problem)


def is_problem(run: Investigation, line: str) -> bool:
    text = without_stamp(line)
    parsed, (pattern, _) = parse_line(text), meaning_of(text, run.view.log_patterns)
    if pattern:
        return not pattern.noise
    return parsed.level > Level.INFO or bool(parsed.signs) or (duration_of(text) or 0) >= _SLOW_MILLISECONDS


def _time(run: Investigation, line: str) -> datetime | None:
    found = time_of(line)
    return moment_of(line.partition(" ")[0], run.view.now) or (found[0] if found else None)


def _holds(line: str, parts: Sequence[str]) -> bool:
    rest = _plain(line)
    for part in parts:
        _, found, rest = rest.partition(part)
        if not found:
            return False
    return True


def _shown(line: str, parts: list[str]) -> str:
    """A long line is cut around the quote."""
    text = " ".join(printable(without_stamp(line)).split())
    text = _OUR_PREFIX.sub("", text)
    before = _plain(text).find(parts[0]) if len(text) > _LINE_CHARACTERS else 0
    start = bisect(range(len(text)), before, key=lambda end: len(_plain(text[:end]))) - 40
    return one_line(f"… {text[start:]}" if start > 0 else text, _LINE_CHARACTERS)


def _parts(quoted: str) -> list[str]:
    parts = (_plain(part).strip(".,;") for part in _ELLIPSIS.split(quoted))
    return list(filter(None, parts))


def _plain(text: str) -> str:
    return _SPACE_AT_A_MARK.sub("", " ".join(printable(text).translate(_TYPOGRAPHY).casefold().split()))


def _names(line: str, name: str) -> bool:
    """As a word or as a URL's host, and not as a step of a path."""
    return bool(re.search(rf"(?:(?<![\w/-])|(?<=://)){re.escape(name)}(?![\w-])", line, re.IGNORECASE))


def telling_words(text: str) -> set[str]:
    """Their stems, without numbers and ids."""
    return set(filter(str.isalpha, _stems(text) - _stems(_EMPTY_WORDS)))


def _stems(text: str) -> set[str]:
    words = words_of(re.sub(r"[-_./]", " ", text))
    return {stem(word.casefold()) for word in words if not is_filler(word.casefold())}
