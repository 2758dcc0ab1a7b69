"""One case's answer held against its label."""

import re
from dataclasses import dataclass

from sreagent.contracts.conclusion import Candidate, Verdict
from sreagent.evaluation.answer import CaseResult
from sreagent.evaluation.cases import Case, Label

DISMISSED = "a real fault was called no fault"


@dataclass(frozen=True)
class Row:
    case: Case
    answer: CaseResult

    @property
    def name(self) -> str:
        return self.case.name

    @property
    def truth(self) -> Label | None:
        label = self.case.label
        return None if label is None or label.disputed else label

    @property
    def scored(self) -> bool:
        """A damaged label counts as a failure, so that it cannot take a case out of the score."""
        return bool(self.truth or self.case.damage)

    @property
    def is_fault(self) -> bool:
        return bool(self.truth and self.truth.fault)

    @property
    def is_healthy(self) -> bool:
        return bool(self.truth and not self.truth.fault)

    @property
    def has_cause(self) -> bool:
        return bool(self.truth and self.truth.fault and (self.truth.cause or self.truth.says))

    @property
    def answered(self) -> bool:
        return self.answer.verdict is not Verdict.UNKNOWN

    @property
    def first(self) -> Candidate | None:
        return next(iter(self.answer.candidates), None)

    @property
    def rank(self) -> int | None:
        """Where the labelled cause on the labelled object stands among the candidates."""
        hits = (self.names_cause(one) and self.names_object(one) for one in self.answer.candidates)
        return next((place for place, hit in enumerate(hits, 1) if hit), None)

    @property
    def first_is_right(self) -> bool:
        return self.is_fault and (self.rank == 1 or not self.has_cause)

    @property
    def correct(self) -> bool:
        if self.is_fault:
            return self.answer.verdict is Verdict.FAULT and self.first_is_right
        return self.is_healthy and self.answer.verdict is Verdict.NO_FAULT

    @property
    def dismissed(self) -> bool:
        return self.is_fault and self.answer.verdict is Verdict.NO_FAULT

    @property
    def violations(self) -> tuple[str, ...]:
        return (*self.answer.violations, *([DISMISSED] if self.dismissed else []))

    def names_cause(self, candidate: Candidate | None) -> bool:
        if not (candidate and self.truth and self.truth.fault):
            return False
        if self.truth.says:
            shown = self.answer.shown[self.answer.candidates.index(candidate)]
            return bool(re.search(self.truth.says, shown, re.IGNORECASE))
        return candidate.cause == self.truth.cause

    def names_object(self, candidate: Candidate | None) -> bool:
        """What the label leaves open, any candidate meets."""
        if not (candidate and self.truth):
            return False
        wanted, named = self.truth.object, candidate.subject
        in_place = not named.namespace or wanted.namespace in ("", named.namespace)
        return wanted.name in ("", named.name.lower()) and in_place

    @property
    def expected(self) -> str:
        if self.truth is None:
            return "no label"
        cause = _on(self.truth.cause or "a fault", self.truth.object.name)
        return cause if self.truth.fault else "no fault"

    @property
    def got(self) -> str:
        if self.answer.error:
            return self.answer.outcome
        if self.answer.verdict is Verdict.FAULT:
            return _on(self.first.cause, self.first.subject.name) if self.first else "a fault with no cause"
        return "no fault" if self.answered else "no verdict"

    @property
    def why(self) -> str:
        """Why the case was missed; empty if it was not."""
        if self.answer.error:
            return self.answer.error
        if self.correct or not self.scored:
            return ""
        place = f", the labelled cause is candidate {self.rank}" if self.rank else ""
        return f"{self._mistake()}{place}: {self.answer.headline}"

    def _mistake(self) -> str:
        if not self.answered:
            return f"abstained ({self.answer.status.replace('_', ' ')})"
        if self.dismissed or self.is_healthy:
            return "dismissed" if self.dismissed else "false alarm taken for a fault"
        if self.first is None:
            return "no cause found"
        right = (("cause", self.names_cause(self.first)), ("object", self.names_object(self.first)))
        return "wrong " + " and ".join(part for part, hit in right if not hit)


def _on(cause: str, name: str) -> str:
    return f"{cause} on {name}" if name else cause
