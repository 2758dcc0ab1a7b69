"""How often the workload at fault comes first, and what is said when there is no fault to find.

    .venv/bin/python -m benchmarks.origins DIR [--also no-traces noisy ...] [--jobs 2] [--misses]

A case is scored by its object, whatever the cause. Each is replayed as recorded and as two controls, in which
any verdict of a fault is false. The controls suit cases whose Kubernetes objects are healthy, since those
stay as they are. The cases in DIR are not changed.
"""

import argparse
import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from sreagent.analysis.metrics.series import moment
from sreagent.contracts.clock import parse_time, rfc3339
from sreagent.evaluation.cases import Case, find_cases
from sreagent.evaluation.replay import replay
from sreagent.evaluation.scoring import Row

NANOSECONDS = 10**9
# A fault can show a little before its alert.
MARGIN_SECONDS = 30


@dataclass(frozen=True)
class Copy:
    """A case's snapshot that may be changed."""

    folder: Path
    alert: float
    captured: float
    random: Random

    @contextmanager
    def editing(self, name: str) -> Iterator[Any]:
        path = self.folder / name
        data = json.loads(path.read_text()) if path.exists() else {}
        yield data
        if data:
            path.write_text(json.dumps(data))

    def change_series(self, change: Callable[[list[Any]], list[Any]]) -> None:
        with self.editing("metrics.json") as response:
            for series in response.get("data", {}).get("result", ()):
                series["values"] = change(series["values"])

    def move_traces(self, move: Callable[[list[float]], list[float | None]]) -> None:
        """`move` gets each trace's start, and gives its new one, or None to drop it."""
        with self.editing("traces.json") as traces:
            scopes = [scope for each in traces.get("resourceSpans", ()) for scope in each["scopeSpans"]]
            starts: dict[str, float] = {}
            for span in (span for scope in scopes for span in scope["spans"]):
                at = int(span["startTimeUnixNano"]) / NANOSECONDS
                starts[span["traceId"]] = min(at, starts.get(span["traceId"], at))
            moved = zip(starts, move(list(starts.values())), strict=True)
            shifts = {trace: round((at - starts[trace]) * NANOSECONDS) for trace, at in moved if at}
            for scope in scopes:
                scope["spans"] = [span for span in scope["spans"] if span["traceId"] in shifts]
                for span in scope["spans"]:
                    for key in ("startTimeUnixNano", "endTimeUnixNano"):
                        span[key] = str(int(span[key]) + shifts[span["traceId"]])

    def move_log_lines(self, move: Callable[[list[float]], list[float | None]]) -> None:
        """Lines with no time, such as those around a container's log, keep their place at either end."""
        for path in self.folder.rglob("logs*.txt"):
            lines = path.read_text().splitlines()
            split = (line.partition(" ") for line in lines)
            dated = [(at.timestamp(), text) for stamp, _, text in split if (at := parse_time(stamp))]
            moved = zip(move([at for at, _ in dated]), dated, strict=True)
            kept = [
                f"{rfc3339(moment(at))} {text}"
                for at, text in sorted((at, old[1]) for at, old in moved if at)
            ]
            path.write_text("\n".join([*lines[:1], *kept, *lines[-1:], ""]))


def fault_free(copy: Copy) -> None:
    """Only what came before the alert stays, moved so that it lies on both sides of it."""
    end = copy.alert - MARGIN_SECONDS

    def straddle(times: list[float]) -> list[float | None]:
        middle = median([at for at in times if at < end] or [0])
        return [at + copy.alert - middle if at < end else None for at in times]

    copy.change_series(lambda values: [[at + copy.captured - end, value] for at, value in values if at < end])
    copy.move_traces(straddle)
    copy.move_log_lines(straddle)
    remove("alerts.json", copy)


def shuffled(copy: Copy) -> None:
    """The fault is still there, but it is spread over the whole window."""

    def mixed(items: list[Any]) -> list[Any]:
        return copy.random.sample(items, len(items))

    copy.change_series(
        lambda values: [[old[0], new[1]] for old, new in zip(values, mixed(values), strict=True)]
    )
    copy.move_traces(mixed)
    copy.move_log_lines(mixed)
    remove("alerts.json", copy)


def remove(pattern: str, copy: Copy) -> None:
    for path in copy.folder.rglob(pattern):
        path.unlink()


def without_signal(word: str, copy: Copy) -> None:
    with copy.editing("metrics.json") as response:
        results = response.get("data", {}).get("result", [])
        results[:] = [series for series in results if word not in series["metric"]["__name__"]]


def noisy(copy: Copy) -> None:
    """A fifth of the samples are lost, and all but the ratios of 1 are out by about 30%."""

    def blur(value: str) -> str:
        return value if float(value) == 1 else str(float(value) * copy.random.lognormvariate(0, 0.3))

    copy.change_series(
        lambda values: [[at, blur(value)] for at, value in values if copy.random.random() > 0.2]
    )


def few_traces(copy: Copy) -> None:
    copy.move_traces(lambda times: [at if copy.random.random() < 0.3 else None for at in times])


CONTROLS: dict[str, Callable[[Copy], None]] = {"fault-free": fault_free, "shuffled": shuffled}
ABLATIONS: dict[str, Callable[[Copy], None]] = {
    "no-traces": partial(remove, "traces.json"),
    "no-logs": partial(remove, "logs*.txt"),
    "no-metrics": partial(remove, "metrics.json"),
    "no-topology": partial(remove, "topology.json"),
    **{f"no-{word}": partial(without_signal, word) for word in ("cpu", "latency", "success", "requests")},
    "noisy": noisy,
    "few-traces": few_traces,
}


def changed(case: Case, change: Callable[[Copy], None], folder: Path, seed: str) -> None:
    shutil.copytree(case.folder, folder, copy_function=shutil.copyfile)
    alert = parse_time(json.loads((folder / "alert.json").read_text())["alerts"][0]["startsAt"])
    captured = parse_time(json.loads((folder / "snapshot/snapshot.json").read_text())["captured_at"])
    assert alert and captured
    change(Copy(folder / "snapshot", alert.timestamp(), captured.timestamp(), Random(case.name + seed)))


def outcome_of(row: Row, *, control: bool) -> str:
    fault, right = row.answer.verdict == "fault", row.names_object(row.first)
    if row.answer.error:
        return "failed"
    if control:
        return "false verdict" if fault else "no fault named"
    if fault:
        return "right verdict" if right else "wrong verdict"
    return "wrong verdict" if row.dismissed else "right lead" if right else "abstained"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument(
        "--also", nargs="+", default=[], choices=ABLATIONS, help="replay with these changes too"
    )
    parser.add_argument("--no-controls", action="store_true")
    parser.add_argument("--misses", action="store_true", help="list each case that goes wrong")
    parser.add_argument("--seed", default="", help="shuffle and add noise differently")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()

    cases = [case for case in find_cases(options.cases) if case.label and case.label.fault]
    changes = CONTROLS | ABLATIONS
    for name in ("as recorded", *(() if options.no_controls else CONTROLS), *options.also):
        with tempfile.TemporaryDirectory() as scratch:
            for case in cases if name in changes else ():
                changed(case, changes[name], Path(scratch, "cases", case.folder.name), options.seed)
            replayed = find_cases(Path(scratch, "cases")) if name in changes else cases
            rows = replay(replayed, Path(scratch, "home"), jobs=options.jobs)
        outcomes = [outcome_of(row, control=name in CONTROLS) for row in rows]
        counts = sorted(Counter(outcomes).items())
        print(
            f"{name}, {len(rows)} cases:",
            ", ".join(f"{each} {n} ({n / len(rows):.0%})" for each, n in counts),
        )
        for row, outcome in zip(rows, outcomes, strict=True):
            if options.misses and outcome not in ("right verdict", "no fault named"):
                print(f"  {row.name}, {row.expected}: {outcome}: {row.answer.error or row.answer.headline}")


if __name__ == "__main__":
    main()
