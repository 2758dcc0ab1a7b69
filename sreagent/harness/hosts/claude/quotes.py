"""Finds a model's quotes in the evidence: their subject, their time, and whether they show a problem."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

import msgspec

from sreagent.analysis.logs.reading.lines import Level, duration_of, parse_line, without_stamp
from sreagent.analysis.logs.reading.scan import meaning_of
from sreagent.analysis.logs.reading.times import time_of
from sreagent.contracts.clock import short_time
from sreagent.contracts.errors import Refused
from sreagent.contracts.evidence import QUOTE, Evidence
from sreagent.contracts.finding import Stance
from sreagent.contracts.target import Subject
from sreagent.contracts.text import one_line, printable
from sreagent.harness.excerpts import moment_of, readable, with_short_stamp
from sreagent.harness.hosts.claude.subjects import owner_of, owners_in
from sreagent.harness.investigation import Investigation

FORK = "fork.ask"
SHORTEST = 8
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
_ELLIPSIS = re.compile(r"[\[(](?:…|\.{3})[\])]|…|\.{3}")
# Quotation marks come back escaped, curled, swapped or added, and hyphens as dashes.
_TYPOGRAPHY = str.maketrans("‐‑–—", "----", "\\\"'`“”‘’")
_SPACE_AT_A_MARK = re.compile(r" (?:(?<=\W )|(?=\W))")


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
