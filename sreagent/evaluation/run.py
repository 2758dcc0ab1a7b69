"""`sreagent eval`: choose the cases and what judges them, replay them, and keep a new baseline."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sreagent import paths
from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import UsageError
from sreagent.contracts.session import HostName
from sreagent.evaluation.baseline import BaselineRow, baseline_text, compare, marks_of, read_baseline
from sreagent.evaluation.cases import Case, digest_of, find_cases, labels_of, straddling_families
from sreagent.evaluation.replay import replay
from sreagent.evaluation.scorecard import Scorecard
from sreagent.evaluation.scoring import Row
from sreagent.evaluation.thresholds import Threshold, read_thresholds

THRESHOLDS_FILE = "thresholds.yaml"
BASELINE_FILE = "baseline.json"
# What in a home can change an answer. The second kind describes its clusters, which no bundled case is from.
_LIBRARY = (
    "skills",
    "knowledge/thresholds",
    "knowledge/routes",
    "knowledge/causes",
    "knowledge/log-patterns",
)
_SITE = ("catalog.yaml", "policy.yaml", "packs")


@dataclass(frozen=True)
class EvalRequest:
    folder: Path
    split: str = ""
    family: str = ""
    limit: int = 0
    thresholds: Path | None = None
    baseline: Path | None = None
    update_baseline: bool = False
    host: HostName | None = None
    # Keep each model run in its case's folder.
    record: bool = False
    jobs: int = 0
    seconds: float = 0

    @property
    def takes_all(self) -> bool:
        return not (self.split or self.family or self.limit)

    @property
    def baseline_file(self) -> Path:
        return self.baseline or self.folder / BASELINE_FILE


def choose_cases(request: EvalRequest) -> list[Case]:
    cases = find_cases(request.folder)
    if not cases:
        raise UsageError(f"{request.folder} holds no case: no folder in it has an alert.json or a label.json")
    for family, splits in straddling_families(labels_of(cases)).items():
        raise UsageError(f"the family {family!r} has cases in {' and '.join(splits)}; keep it to one split")
    for dimension, wanted in (("split", request.split), ("family", request.family)):
        if wanted:
            cases = _having(cases, dimension, wanted.strip().lower())
    return cases[: request.limit or None]


def evaluate(request: EvalRequest, cases: list[Case], on_row: Callable[[Row], None]) -> Scorecard:
    """Every file is read before the first case runs, so that a mistake in one costs no waiting."""
    if request.record and request.host is not HostName.CLAUDE:
        raise UsageError("--record keeps a model's run, so it needs --host claude")
    thresholds, baseline = _thresholds(request), _baseline(request, cases)
    beside = request.host is HostName.CLAUDE
    by_rules = replay(cases, paths.home(), host=HostName.RULES, jobs=request.jobs) if beside else []
    started = time.monotonic()
    rows = replay(
        cases,
        paths.home(),
        host=request.host,
        record=request.record,
        jobs=request.jobs,
        seconds=request.seconds,
        on_row=on_row,
    )
    if request.update_baseline:
        request.baseline_file.write_text(baseline_text(marks_of(rows)), encoding="utf-8")
    return Scorecard(
        rows,
        time.monotonic() - started,
        [threshold.judge(rows) for threshold in thresholds],
        None if baseline is None else compare(baseline, rows),
        accepted=request.update_baseline,
        own=_own_parts(paths.home(), cases),
        by_rules=by_rules,
        data_set=digest_of(cases),
    )


def require_folder_of(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: name a file in a folder that exists")


def _own_parts(home: Path, cases: list[Case]) -> list[str]:
    parts = _LIBRARY if all(case.is_bundled for case in cases) else (*_LIBRARY, *_SITE)
    return [part for part in parts if (home / part).is_file() or any((home / part).glob("*"))]


def _having(cases: list[Case], dimension: str, value: str) -> list[Case]:
    known = {case.dimensions[dimension] for case in cases if dimension in case.dimensions}
    if value not in known:
        hint = suggestion(value, known) if known else "their labels name none"
        raise UsageError(f"no case is in the {dimension} {value!r}; {hint}")
    return [case for case in cases if case.dimensions.get(dimension) == value]


def _thresholds(request: EvalRequest) -> tuple[Threshold, ...]:
    if request.thresholds:
        return read_thresholds(request.thresholds)
    # A folder's own targets were set for all its cases; a part of them has wider intervals.
    own = request.folder / THRESHOLDS_FILE
    return read_thresholds(own) if request.takes_all and own.exists() else ()


def _baseline(request: EvalRequest, cases: list[Case]) -> tuple[BaselineRow, ...] | None:
    path = request.baseline_file
    if request.update_baseline:
        if not request.takes_all:
            raise UsageError("--update-baseline needs all the cases; drop --split, --family and --limit")
        require_folder_of(path)
    if not path.exists() and (request.update_baseline or not request.baseline):
        return None
    marks = read_baseline(path)
    names = {case.name for case in cases}
    shared = tuple(mark for mark in marks if mark.case in names)
    if not request.takes_all:
        return shared
    if not (shared or request.update_baseline):
        raise UsageError(f"{path} has none of these cases, so there is nothing to compare")
    return marks
