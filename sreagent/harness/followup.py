"""Answers a follow-up with no model, by finding its words in what the investigation has stored
and in the library.
"""

import re
from collections.abc import Iterable

from sreagent.analysis.changes import timeline
from sreagent.contracts.clock import short_time
from sreagent.contracts.conclusion import grounds_of
from sreagent.contracts.evidence import EvidenceKind
from sreagent.contracts.session import Phase
from sreagent.contracts.text import one_line
from sreagent.harness.excerpts import matching, reading_lines
from sreagent.harness.investigation import Investigation
from sreagent.harness.questions import plain_answer
from sreagent.library.knowledge import index
from sreagent.library.knowledge.runbooks import runbooks_for
from sreagent.library.knowledge.words import is_filler, stem, words_of

_WHAT_TO_DO = re.compile(
    r"(?i)\b(?:fix|mend|mitigate|repair|runbooks?|(?:i|we|to) do)\b|怎么办|修复|处理|手册"
)
_WHAT_CHANGED = re.compile(
    r"(?i)\b(?:what|which|any\w*)\b.{0,30}\b(?:change[ds]?|deploy(?:ed|s))\b|\btimeline\b|变更|改了什么"
)
_WHY = re.compile(r"(?i)\b(?:why|caused?|wrong)\b|为什么|原因")
_NOTHING = "Nothing stored mentions those words. The rules host only searches; `--host claude` reasons."
_ONLY_HITS = "These only share words with the question. An answer needs `sreagent ask --host claude`."
_NEEDS_A_MODEL = (
    "The rules host cannot answer this; ask again with `--host claude`. Without a model it knows "
    "a workload's replicas, images, restarts, limits, nodes and volumes."
)
_NO_CHANGE = "No change was seen near the onset, on the path to the alert."
_SHOWN = 4


def look_up(run: Investigation, question: str) -> str:
    if _WHAT_CHANGED.search(question) and timeline.CHECK in run.results:
        return _changes(run)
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
    sections = {
        "Causes": _causes(run, words) if _WHY.search(question) else [],
        "Findings": _best(findings, words),
        "Hypotheses": _best(hypotheses, words),
        "In the data that was read": _raw_lines(run, words) if words else [],
        "In the library (`sreagent knowledge show PATH`)": _library(run, question),
    }
    parts = [
        f"{title}\n" + "\n".join(f"  {line}" for line in lines) for title, lines in sections.items() if lines
    ]
    answered = sections["Causes"] or _WHAT_TO_DO.search(question)
    if parts:
        return "\n\n".join(parts if answered else [*parts, _ONLY_HITS])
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


def _causes(run: Investigation, words: list[str]) -> list[str]:
    """Those of the object that the question names, or else the first."""
    candidates = run.incident.candidates
    named = [one for one in candidates if stem(one.subject.name.casefold()) in words]
    return [f"{one.summary} ({grounds_of(one)})" for one in named[:_SHOWN] or candidates[:1]]


def _library(run: Investigation, question: str) -> list[str]:
    """The incident's runbooks too if it asks what to do. As a model may ask, the phase lock holds."""
    library, incident = run.workspace.library, run.incident
    topic = " ".join(word for word in words_of(_WHAT_TO_DO.sub(" ", question)) if not is_filler(word))
    hits = index.search(library, topic, incident.phase, _SHOWN - 1)
    found = {hit.path: hit.title for hit in hits if hit.path}
    if _WHAT_TO_DO.search(question) and incident.conclusion and incident.phase is not Phase.INVESTIGATE:
        cause = next((candidate.cause for candidate in incident.conclusion.judgement.candidates), "")
        found = dict.fromkeys(runbooks_for(library, incident.page, cause), "the runbook for this") | found
    return [f"{path}: {title}" for path, title in found.items()][:_SHOWN]


def _best(lines: Iterable[str], words: list[str]) -> list[str]:
    scored = [(sum(word in line.casefold() for word in words), line) for line in lines]
    top = max((score for score, _ in scored), default=0)
    return [line for score, line in scored if score == top > 0][:_SHOWN]


def _raw_lines(run: Investigation, words: list[str]) -> list[str]:
    lines = []
    for reading in run.locker.all(EvidenceKind.READING):
        # "checkout errors" means errors in checkout's logs, though no line there names it.
        unnamed = [word for word in words if word not in reading.summary.casefold()]
        if unnamed and (found := matching(reading_lines(run.locker, reading.id), unnamed)):
            others = f" ({len(found)} such lines)" if len(found) > 1 else ""
            lines.append((len(unnamed), f"[{reading.id}] {one_line(found[-1], 240)}{others}"))
    return [line for _, line in sorted(lines, key=lambda pair: pair[0])[:_SHOWN]]
