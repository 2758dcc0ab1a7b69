"""Answers a follow-up with no model, by finding its words in what the investigation has stored."""

import re
from collections.abc import Iterable

from sreagent.contracts.evidence import EvidenceKind
from sreagent.contracts.text import one_line
from sreagent.harness.excerpts import matching, reading_lines
from sreagent.harness.investigation import Investigation

_FILLER = re.compile(
    "an?|about|and|any|anything|are|at|be|been|but|by|can|could|did|do|does|for|from|had|has|have|how|i|in|is"
    "|its?|me|not|of|on|or|please|really|say|show|so|tell|that|the|there|this|to|was|we|were|what|when|where"
    "|which|who|why|with|would|you"
)
_NOTHING = "Nothing stored mentions those words. The rules host only searches; `--host claude` reasons."
_SHOWN = 4


def look_up(run: Investigation, question: str) -> str:
    words = [
        _stem(word)
        for word in re.findall(r"\w(?:[\w./:-]*\w)?", question.casefold())
        if not _FILLER.fullmatch(word)
    ]
    findings = (f"[{found.id}] {found.summary} ({found.origin})" for found in run.evidence.values())
    hypotheses = (f"{item.standing}: {item.statement} ({item.check})" for item in run.plan.hypotheses)
    sections = {
        "Findings": _best(findings, words),
        "Hypotheses": _best(hypotheses, words),
        "In the data that was read": _raw_lines(run, words) if words else [],
    }
    parts = [
        f"{title}\n" + "\n".join(f"  {line}" for line in lines) for title, lines in sections.items() if lines
    ]
    if parts:
        return "\n\n".join(parts)
    headline = run.incident.conclusion.judgement.headline if run.incident.conclusion else ""
    return f"{headline}\n{_NOTHING}".strip()


def _stem(word: str) -> str:
    return re.sub(r"(?<=[a-z]{4})(ing|ed|es|s|e)$", "", word) if word.isalpha() else word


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
            lines.append(
                (len(unnamed), f"[{reading.id}] {one_line(found[-1], 240)} ({len(found)} such lines)")
            )
    return [line for _, line in sorted(lines, key=lambda pair: pair[0])[:_SHOWN]]
