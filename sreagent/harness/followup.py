"""Answers a follow-up with no model, by finding its words in what the investigation has stored
and in the library.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from sreagent.analysis.changes import timeline
from sreagent.contracts.clock import short_time
from sreagent.contracts.conclusion import grounds_of
from sreagent.contracts.evidence import EvidenceKind
from sreagent.contracts.session import Phase
from sreagent.contracts.text import one_line
from sreagent.harness.excerpts import matching, reading_lines
from sreagent.harness.investigation import Investigation
from sreagent.harness.precedent import SEEN_BEFORE
from sreagent.harness.questions import plain_answer
from sreagent.library.knowledge import index
from sreagent.library.knowledge.runbooks import first_steps, runbooks_for
from sreagent.library.knowledge.words import is_filler, stem, words_of

_WHAT_TO_DO = re.compile(
    r"(?i)\b(?:fix|mend|mitigate|repair|runbooks?|(?:i|we|to) do|what now|next steps?)\b"
    r"|怎么办|修复|处理|手册"
)
_WHAT_CHANGED = re.compile(
    r"(?i)\b(?:what|which|who|any\w*|was there)\b.{0,30}"
    r"\b(?:change[ds]?|(?<!\bis )deploy(?:ed|s)?|edited|rollouts?)\b"
    r"|\btimeline\b|变更|改了什么"
)
_WHY = re.compile(r"(?i)\b(?:why|caused?|wrong)\b|为什么|原因")
# What a term means, how something is done, or bare words to look for.
_ASKS_THE_LIBRARY = re.compile(
    r"(?i)\bmeans?\b|\bhow (?:do|to|can)\b|\bwhat(?:'s| is| are)(?: an?)? \S+$|^\S+(?: \S+)?$"
)
_NOTHING = "Nothing stored mentions those words. The rules host only searches; `--host claude` reasons."
_ONLY_HITS = "These only share words with the question. An answer needs `sreagent ask --host claude`."
_NEEDS_A_MODEL = (
    "The rules host cannot answer this; ask again with `--host claude`. Without a model it knows "
    "a workload's replicas, images, restarts, limits, nodes, volumes, logs, events and calls."
)
_NO_CHANGE = "No change was seen near the onset, on the path to the alert."
_SHOWN = 4


def look_up(run: Investigation, question: str) -> str:
    if _WHAT_CHANGED.search(question) and timeline.CHECK in run.results:
        return _changes(run)
    for words_asked, about in _ABOUT_THE_INCIDENT if run.incident.conclusion else ():
        if re.search(words_asked, question, re.IGNORECASE) and (lines := list(about(run))):
            return "\n".join(lines)
    if answer := plain_answer(run, question):
        return answer
    if not (run.results or _WHAT_TO_DO.search(question) or re.search(r"(?i)\bmeans?\b", question)):
        # No check has run, so only the library is left to search, which says nothing of this cluster.
        return _NEEDS_A_MODEL
    words = [
        stem(word) for word in re.findall(r"\w(?:[\w./:-]*\w)?", question.casefold()) if not is_filler(word)
    ]
    findings = (f"[{found.id}] {found.summary} ({found.origin})" for found in run.evidence.values())
    hypotheses = (f"{item.standing}: {item.statement} ({item.check})" for item in run.plan.hypotheses)
    if _WHY.search(question) and (causes := _causes(run, words)):
        return "\n  ".join(["Causes", *causes])
    to_do = bool(_WHAT_TO_DO.search(question))
    sections = {
        "What to do": _steps(run) if to_do else [],
        "Findings": _best(findings, words),
        "Hypotheses": _best(hypotheses, words),
        "In the data that was read": _raw_lines(run, words) if words else [],
        "In the library (`sreagent knowledge show PATH`)": _library(run, question),
    }
    parts = [
        f"{title}\n" + "\n".join(f"  {line}" for line in lines) for title, lines in sections.items() if lines
    ]
    if parts:
        return "\n\n".join(parts if to_do else [*parts, _ONLY_HITS])
    headline = run.incident.conclusion.judgement.headline if run.incident.conclusion else ""
    return f"{headline}\n{_NOTHING}".strip()


def _changes(run: Investigation) -> str:
    lines = []
    for found in timeline.stored_changes(run.findings):
        lines.append(f"  [{found.id}] {found.summary}")
        lines += [f"    {line}" for line in (found.finding.proof if found.finding else ())]
    opening = "What changed, oldest first" if lines else _NO_CHANGE
    if recovery := run.incident.recovery:
        lines += [
            f"  Since the triage, at {short_time(one.at, recovery.at)}: {one.text}"
            for one in recovery.changes
        ]
    unseen = [f"  Not seen: {gap}" for gap in run.results[timeline.CHECK].gaps[:_SHOWN]]
    return "\n".join([opening, *lines, *unseen])


def _is_it_over(run: Investigation) -> Iterator[str]:
    incident, recovery = run.incident, run.incident.recovery
    if incident.snapshot:
        yield "This is a replay of a snapshot, which cannot show what has happened since."
        return
    if recovery:
        yield f"{recovery.headline}, as of {short_time(recovery.at, run.view.now)}."
    yield f"`sreagent verify {incident.id}` checks that now."


def _summary(run: Investigation) -> Iterator[str]:
    if conclusion := run.incident.conclusion:
        yield conclusion.judgement.headline
        yield from _symptoms(run)


def _symptoms(run: Investigation) -> Iterator[str]:
    cited = run.incident.conclusion.judgement.observations if run.incident.conclusion else ()
    for found in [run.evidence[one] for one in cited if one in run.evidence][:_SHOWN]:
        yield f"[{found.id}] {found.summary}"


def _seen_before(run: Investigation) -> Iterator[str]:
    incident = run.incident
    notices = incident.conclusion.notices if incident.conclusion else ()
    known = [notice for notice in notices if notice.startswith(SEEN_BEFORE)]
    yield from known or ["No learned case matches. `sreagent list` shows the earlier incidents."]


def _steps(run: Investigation) -> list[str]:
    """The check's own advice, or else the runbook's. As a model may ask, the phase lock holds."""
    incident, library = run.incident, run.workspace.library
    first = incident.conclusion.judgement.leading_cause if incident.conclusion else None
    if first is None or incident.phase is Phase.INVESTIGATE:
        return []
    advice = [
        found.summary
        for found in run.findings
        if found.finding and found.finding.subject == first.subject
        if found.finding.facts.get("advice") in ("yes", first.cause)
    ]
    runbooks = runbooks_for(library, incident.page, first.cause)[:1]
    steps = [f"{n}. {step}" for path in runbooks for n, step in enumerate(first_steps(library, path), 1)]
    proposing = f"`sreagent confirm {incident.id}` proposes a fix, if one is known."
    return [*(advice[:1] or steps), *([] if incident.confirmation else [proposing])]


def _causes(run: Investigation, words: list[str]) -> list[str]:
    """Those of the object that the question names, or else the first."""
    candidates = run.incident.candidates
    named = [one for one in candidates if stem(one.subject.name.casefold()) in words]
    return [f"{one.summary} ({grounds_of(one)})" for one in named[:_SHOWN] or candidates[:1]]


def _library(run: Investigation, question: str) -> list[str]:
    """The incident's runbooks too if it asks what to do. As a model may ask, the phase lock holds."""
    library, incident = run.workspace.library, run.incident
    topic = " ".join(word for word in words_of(_WHAT_TO_DO.sub(" ", question)) if not is_filler(word))
    # A question about this cluster is not answered by a runbook that shares a word with it.
    wanted = _WHAT_TO_DO.search(question) or _ASKS_THE_LIBRARY.search(question)
    hits = index.search(library, topic, incident.phase, _SHOWN - 1) if wanted else []
    found = {hit.path: hit.title for hit in hits if hit.path}
    if _WHAT_TO_DO.search(question) and incident.conclusion and incident.phase is not Phase.INVESTIGATE:
        cause = next((candidate.cause for candidate in incident.conclusion.judgement.candidates), "")
        found = dict.fromkeys(runbooks_for(library, incident.page, cause), "the runbook for this") | found
    return [f"{path}: {title}" for path, title in found.items()][:_SHOWN]


def _best(lines: Iterable[str], words: list[str]) -> list[str]:
    scored = [(sum(word in line.casefold() for word in words), line) for line in lines]
    top = max((score for score, _ in scored), default=0)
    # One word of three is chance.
    return [line for score, line in scored if score == top and 2 * top > len(words)][:_SHOWN]


def _raw_lines(run: Investigation, words: list[str]) -> list[str]:
    # A log that was read twice is quoted once.
    lines: dict[str, tuple[int, str]] = {}
    for reading in run.locker.all(EvidenceKind.READING):
        # "checkout errors" means errors in checkout's logs, though no line there names it.
        unnamed = [word for word in words if word not in reading.summary.casefold()]
        if unnamed and (found := matching(reading_lines(run.locker, reading.id), unnamed)):
            others = f" ({len(found)} such lines)" if len(found) > 1 else ""
            lines.setdefault(found[-1], (len(unnamed), f"[{reading.id}] {one_line(found[-1], 240)}{others}"))
    return [line for _, line in sorted(lines.values(), key=lambda pair: pair[0])[:_SHOWN]]


# The first that fits, and has something to say, answers.
_ABOUT_THE_INCIDENT: tuple[tuple[str, Callable[[Investigation], Iterator[str]]], ...] = (
    (
        r"^\W*(?:is|has|have|are|did)\b.{0,30}\b(?:fixed|resolved|recover(?:ed)?|over|stop(?:ped)?|work|better"
        r"|still \w+|(?:it|we|everything) (?:healthy|ok|okay))(?: (?:now|yet|again))?\W*$|恢复了|好了吗",
        _is_it_over,
    ),
    (r"\b(?:happened|seen|had)\b.{0,20}\bbefore\W*$|\blast time\b", _seen_before),
    (r"\b(?:impact|affected|blast radius|how bad|how many (?:errors|failures))\b|影响", _symptoms),
    (
        r"\b(?:summary|summari[sz]e|tl;?dr|what happened|going on)\W*(?:it\W*|this\W*)?$|^\W*status\W*$",
        _summary,
    ),
)
