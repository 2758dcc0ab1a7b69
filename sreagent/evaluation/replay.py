"""Replays cases side by side through the real triage path, each in a scratch folder of its own."""

import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

from sreagent.config import load_config
from sreagent.contracts.session import HostName
from sreagent.evaluation.answer import Answer, Question
from sreagent.evaluation.cases import LABEL_FILE, Case
from sreagent.evaluation.pool import Pool
from sreagent.evaluation.scoring import Row

# A triage ends itself at the configured limit; this much later it is taken to hang.
_GRACE_SECONDS = 30
_MOST_WORKERS_UNASKED = 8
_BESIDE_THE_SNAPSHOT = ("alert.json", "trajectory.json")


def replay(
    cases: Sequence[Case],
    home: Path,
    *,
    host: HostName | None = None,
    jobs: int = 0,
    seconds: float = 0,
    on_row: Callable[[Row], None] = lambda _row: None,
) -> list[Row]:
    """One row for each case, in their order. `home` gives the library and the limits, and is only read."""
    limits = load_config(home).limits
    pool = Pool(home, seconds or limits.seconds + _GRACE_SECONDS)
    threads = ThreadPoolExecutor(jobs or min(_cores(), _MOST_WORKERS_UNASKED))
    try:
        futures = [threads.submit(_replay_one, case, pool, host) for case in cases]
        for future in as_completed(futures):
            on_row(future.result())
        return [future.result() for future in futures]
    finally:
        pool.interrupt()
        threads.shutdown(cancel_futures=True)
        pool.close()


def _replay_one(case: Case, pool: Pool, host: HostName | None) -> Row:
    if case.damage:
        return Row(case, Answer(error=case.damage))
    with tempfile.TemporaryDirectory(prefix="sreagent-eval-", ignore_cleanup_errors=True) as scratch:
        copy, state = Path(scratch).resolve() / "case", Path(scratch).resolve() / "state"
        try:
            _copy_without_label(case.folder, copy)
        except OSError as error:
            why = error.args[0][0][2] if isinstance(error, shutil.Error) else error
            return Row(case, Answer(error=f"it cannot be read: {why}"))
        answer = pool.ask(Question(str(copy), str(state), host))
        return Row(case, replace(answer))


def _copy_without_label(folder: Path, copy: Path) -> None:
    """Links stay links, so that a snapshot reads no more through one here than it would in a triage."""
    snapshot = folder / "snapshot" if (folder / "snapshot").is_dir() else folder
    shutil.copytree(
        snapshot,
        copy / "snapshot",
        symlinks=True,
        ignore=shutil.ignore_patterns(LABEL_FILE, *_BESIDE_THE_SNAPSHOT),
        copy_function=shutil.copyfile,
    )
    for name in _BESIDE_THE_SNAPSHOT:
        if (folder / name).is_file():
            shutil.copyfile(folder / name, copy / name)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
