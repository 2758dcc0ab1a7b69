"""What a change fixed and what it broke, case by case."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from sreagent.contracts.documents import read_text
from sreagent.contracts.errors import UsageError
from sreagent.evaluation.scoring import Row


@dataclass(frozen=True)
class BaselineRow:
    """What a baseline keeps of a case. The rows of a JSON report have these fields too."""

    case: str
    # None for a case with no label.
    correct: bool | None
    got: str = ""


@dataclass(frozen=True)
class CaseChange:
    case: str
    was: str
    now: str
    why: str = ""

    def __str__(self) -> str:
        return f"{self.case}: was {self.was}, now {self.now}"


@dataclass(frozen=True)
class Comparison:
    fixed: tuple[CaseChange, ...]
    broken: tuple[CaseChange, ...]
    # Cases that only the later run has, and cases that only the earlier one has.
    new: tuple[str, ...]
    absent: tuple[str, ...]


@dataclass(frozen=True)
class _Baseline:
    cases: tuple[BaselineRow, ...]


def marks_of(rows: Sequence[Row]) -> list[BaselineRow]:
    return [BaselineRow(row.name, row.correct if row.scored else None, row.got) for row in rows]


def compare(before: Sequence[BaselineRow], after: Sequence[Row]) -> Comparison:
    earlier = {mark.case: mark for mark in before}
    both = [(earlier[row.name], row) for row in after if row.name in earlier]

    def changes(*, was_right: bool) -> tuple[CaseChange, ...]:
        turned = (pair for pair in both if pair[0].correct is was_right and pair[1].correct is not was_right)
        return tuple(CaseChange(row.name, mark.got, row.got, row.why) for mark, row in turned if row.scored)

    return Comparison(
        fixed=changes(was_right=False),
        broken=changes(was_right=True),
        new=tuple(row.name for row in after if row.name not in earlier),
        absent=tuple(sorted(earlier.keys() - {row.name for row in after})),
    )


def read_baseline(path: Path) -> tuple[BaselineRow, ...]:
    try:
        return msgspec.json.decode(read_text(path), type=_Baseline).cases
    except msgspec.DecodeError as error:
        raise UsageError(
            f"{path} is neither a baseline nor a JSON report of `sreagent eval`: {error}"
        ) from None


def baseline_text(marks: Sequence[BaselineRow]) -> str:
    """A line for each case and no timings, so that its diff shows only what changed."""
    lines = (msgspec.json.format(msgspec.json.encode(mark), indent=0).decode() for mark in marks)
    return '{"cases": [\n' + ",\n".join(lines) + "\n]}\n"
