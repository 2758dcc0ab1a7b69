"""Whole-process time of `sreagent triage` over a folder of cases, and of `sreagent --help`.

    .venv/bin/python benchmarks/triage_time.py DIR [--segment system] [--every 5] [--before CHECKOUT]

Each case runs alone, in a new process with an empty SREAGENT_HOME. With --before, a checkout of another
version runs each case too, on the same libraries, and the two take turns at going first.
"""

import argparse
import compileall
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu: float
    output: str


def timed(checkout: Path, *arguments: str) -> Run:
    with tempfile.TemporaryDirectory() as home:
        environment = {"PATH": os.environ["PATH"], "SREAGENT_HOME": home, "PYTHONPATH": str(checkout)}
        started, cpu = time.perf_counter(), _cpu_of_children()
        process = subprocess.run(
            [Path(sys.executable).with_name("sreagent"), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            env=environment,
        )
        run = Run(time.perf_counter() - started, _cpu_of_children() - cpu, process.stdout)
    if process.returncode not in (0, 3):
        sys.exit(f"sreagent {' '.join(arguments)} failed in {checkout}: {process.stderr}")
    return run


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report(group: str, runs: list[Run], before: list[Run]) -> None:
    usages = [json.loads(run.output)["usage"] for run in runs]
    print(
        f"{group}: {len(runs)} cases, median {median(run.seconds for run in runs):.2f} s, "
        f"slowest {max(run.seconds for run in runs):.2f} s, "
        f"median raw tokens {median(usage['raw_tokens'] for usage in usages):,.0f}, "
        f"largest main context {max(usage['main_context_tokens'] for usage in usages):,}"
    )
    if before:
        pairs = list(zip(runs, before, strict=True))
        print(
            f"  before: median {median(run.seconds for run in before):.2f} s; median of now / before: "
            f"time {median(new.seconds / old.seconds for new, old in pairs):.2f}, "
            f"CPU {median(new.cpu / old.cpu for new, old in pairs):.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--segment", default="system", help="the label segment to group by")
    parser.add_argument("--every", type=int, default=1, help="take every Nth case")
    parser.add_argument("--before", type=Path, help="a checkout of another version to compare with")
    options = parser.parse_args()
    if options.before and not (options.before / "sreagent" / "__init__.py").is_file():
        parser.error(f"{options.before} is not a checkout of sreagent")
    checkouts = {"now": HERE} | ({"before": options.before.resolve()} if options.before else {})
    # An installed package is compiled, whatever PYTHONDONTWRITEBYTECODE says here.
    for checkout in checkouts.values():
        compileall.compile_dir(checkout / "sreagent", quiet=1)

    print(f"--help: median {median(timed(HERE, '--help').seconds for _ in range(15)):.2f} s")
    groups: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for label in sorted(options.cases.rglob("label.json"))[:: options.every]:
        runs = groups[json.loads(label.read_text())["segments"].get(options.segment, "all")]
        for version in sorted(checkouts, reverse=len(runs["now"]) % 2 == 0):
            runs[version].append(
                timed(checkouts[version], "triage", str(label.parent), "--output-format", "json")
            )
    for group, runs in sorted(groups.items()):
        report(group, runs["now"], runs["before"])


if __name__ == "__main__":
    main()
