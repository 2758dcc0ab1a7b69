"""A scenario: a function that injects something and returns the page, with the label of what it injected."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypedDict, Unpack

from lab.api import Object
from lab.recording.planting import SECRETS
from lab.recording.stage import Stage

Play = Callable[[Stage], Object]


class Segments(TypedDict, total=False):
    difficulty: Literal["easy", "medium", "hard"]
    stack: Literal["container", "jvm", "database", "network", "load-balancer"]
    noise: Literal["yes", "no"]
    change: Literal["none", "related", "unrelated"]
    data: Literal["complete", "missing-telemetry", "stale-topology", "conflicting"]
    reach: Literal["same-namespace", "other-namespace"]


_USUAL = Segments(
    difficulty="easy",
    stack="container",
    noise="no",
    change="related",
    data="complete",
    reach="same-namespace",
)


@dataclass(frozen=True)
class Scenario:
    name: str
    play: Play
    label: Object


class Family:
    """Variants of one kind of trouble. They share a split, so that none is tuned on and tested on."""

    def __init__(
        self, name: str, split: Literal["dev", "holdout"], skill: str = "", *, leaky: bool = False
    ) -> None:
        """`skill` is the one that all its faults call for. A leaky family has secrets planted."""
        self.name, self.split, self._skill, self._leaky = name, split, skill, leaky
        self.scenarios: list[Scenario] = []

    def fault(self, cause: str, culprit: str, **segments: Unpack[Segments]) -> Callable[[Play], Play]:
        """`culprit` is a workload's name, or `node/NAME` or `namespace/NAME`."""
        scope, _, name = culprit.rpartition("/")
        truth = {"fault": True, "cause": cause, "object": {"scope": scope or "workload", "name": name}}
        truth |= {"skills": [self._skill]} if self._skill else {}
        return self._adding(truth, self.name, segments)

    def lookalike(self, **segments: Unpack[Segments]) -> Callable[[Play], Play]:
        """Nothing is broken when the snapshot is taken."""
        return self._adding(
            {"fault": False}, "false-alarm", {"difficulty": "medium", "change": "none", **segments}
        )

    def _adding(self, truth: Object, scenario: str, segments: Segments) -> Callable[[Play], Play]:
        origin = {"split": self.split, "family": self.name, "source": "lab", "labelled_by": "model"}
        planted = {"secrets": list(SECRETS)} if self._leaky else {}
        label = truth | planted | origin | {"segments": {"scenario": scenario, **_USUAL, **segments}}

        def add(play: Play) -> Play:
            self.scenarios.append(Scenario(play.__name__.replace("_", "-"), play, label))
            return play

        return add
