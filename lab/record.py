"""`python -m lab.record [NAME ...]`: plays scenarios and records each as a case."""

import argparse
import queue
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from lab.programs import CHECKOUT, MissingProgram
from lab.recording.case import recorder
from lab.scenarios import SCENARIOS


def record_from(waiting: queue.SimpleQueue[str], folder: Path) -> list[str]:
    """Records on one lab until none is left. Returns the names that failed."""
    failed = []
    with recorder() as own, suppress(queue.Empty):
        while name := waiting.get_nowait():
            began = time.monotonic()
            try:
                own.record(SCENARIOS[name], folder / name)
                print(f"{name} ({time.monotonic() - began:.0f} s)", flush=True)
            except Exception:
                print(f"{name} failed:\n{traceback.format_exc()}", file=sys.stderr)
                failed.append(name)
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m lab.record", description="Records scenarios as cases.")
    parser.add_argument("names", nargs="*", metavar="NAME", help="a scenario; by default, all")
    parser.add_argument("--into", type=Path, default=CHECKOUT / "evals" / "cases", metavar="DIR")
    parser.add_argument(
        "--labs", type=int, choices=range(1, 9), default=3, help="clusters at once, 500 MB each"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in SCENARIOS]:
        parser.error(f"no scenario is called {unknown[0]}; see lab/scenarios")
    waiting: queue.SimpleQueue[str] = queue.SimpleQueue()
    for name in options.names or SCENARIOS:
        waiting.put(name)
    with ThreadPoolExecutor(options.labs) as pool:
        runs = [
            pool.submit(record_from, waiting, options.into) for _ in range(min(options.labs, waiting.qsize()))
        ]
    try:
        failed = [name for run in runs for name in run.result()]
    except MissingProgram as error:
        parser.error(str(error))
    if failed:
        print(f"Not recorded: {' '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
