"""Whole-process time of `sreagent triage` over a folder of cases, and of `sreagent --help`.

    .venv/bin/python benchmarks/triage_time.py DIR [--segment system] [--every 5]

Each case runs alone, in a new process with an empty SREAGENT_HOME.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

SREAGENT = str(Path(sys.executable).with_name("sreagent"))


def timed(*arguments: str) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as home:
        started = time.perf_counter()
        process = subprocess.run(
            [SREAGENT, *arguments], capture_output=True, text=True, env=os.environ | {"SREAGENT_HOME": home}
        )
        seconds = time.perf_counter() - started
    if process.returncode not in (0, 3):
        sys.exit(f"sreagent {' '.join(arguments)} failed: {process.stderr}")
    return seconds, process.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--segment", default="system", help="the label segment to group by")
    parser.add_argument("--every", type=int, default=1, help="take every Nth case")
    options = parser.parse_args()

    print(f"--help: median {statistics.median(timed('--help')[0] for _ in range(15)):.2f} s")
    groups = defaultdict(list)
    for label in sorted(options.cases.rglob("label.json"))[:: options.every]:
        seconds, output = timed("triage", str(label.parent), "--output-format", "json")
        group = json.loads(label.read_text())["segments"].get(options.segment, "all")
        groups[group].append((seconds, json.loads(output)["usage"]))
    for group, runs in sorted(groups.items()):
        times = [seconds for seconds, _ in runs]
        raw = statistics.median(usage["raw_tokens"] for _, usage in runs)
        context = max(usage["main_context_tokens"] for _, usage in runs)
        print(
            f"{group}: {len(runs)} cases, median {statistics.median(times):.2f} s, "
            f"slowest {max(times):.2f} s, "
            f"median raw tokens {raw:,.0f}, largest main context {context:,}"
        )


if __name__ == "__main__":
    main()
