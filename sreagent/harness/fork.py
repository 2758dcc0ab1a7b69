"""Fork: work on raw data happens apart, under a deadline, and at most 500 tokens come back."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, as_completed, wait
from contextlib import suppress
from typing import TypeVar

from sreagent.contracts.errors import SreagentError
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.finding import CheckResult
from sreagent.contracts.reading import Gap
from sreagent.contracts.text import one_line
from sreagent.contracts.tokens import clip_tokens
from sreagent.harness.gaps import condense
from sreagent.policy.redaction import redact_text

T = TypeVar("T")

SUMMARY_TOKENS = 500
LATE = "it missed its deadline, and what it finds later is dropped"
_FINDINGS_WITH_PROOF = 2
_TURNS_SECONDS = 1.0


def cap(text: str) -> str:
    """Everything that a fork hands back to the main agent passes through here."""
    return clip_tokens(redact_text(text), SUMMARY_TOKENS)


def run_forks(
    tasks: Mapping[str, Callable[[], T]],
    seconds: float,
    on_result: Callable[[T], object] = lambda _: None,
    *,
    in_turn: bool = False,
) -> dict[str, T | Gap]:
    """Run the tasks side by side. One that fails or is late becomes a gap and costs the others nothing.

    Tasks that only compute are done sooner `in_turn`. Those still waiting after a moment then start at once.
    """
    deadline = time.monotonic() + seconds
    turns_end = time.monotonic() + (min(seconds / 10, _TURNS_SECONDS) if in_turn else 0)
    futures = {}
    for name, task in tasks.items():
        futures[name] = start(task)
        wait([futures[name]], timeout=max(0.0, turns_end - time.monotonic()))
    done = set()
    with suppress(TimeoutError):
        for future in as_completed(futures.values(), timeout=max(0.0, deadline - time.monotonic())):
            done.add(future)
            if future.exception() is None:
                on_result(future.result())
    return {
        name: _outcome(name, future) if future in done else Gap(name, LATE)
        for name, future in futures.items()
    }


def failure_gap(name: str, error: BaseException) -> Gap:
    return Gap(name, one_line(redact_text(f"it failed with {type(error).__name__}: {error}"), 200))


def summarize_check(result: CheckResult, findings: Sequence[Evidence]) -> str:
    if findings:
        lines = [f"{result.check}: {len(findings)} found"]
    else:
        lines = [f"{result.check}: {'found nothing' if result.conclusive else 'could not be settled'}"]
    lines += (describe_finding(found, place < _FINDINGS_WITH_PROOF) for place, found in enumerate(findings))
    lines.extend(f"gap: {gap}" for gap in condense(result.gaps, names=3))
    return cap("\n".join(lines))


def describe_finding(evidence: Evidence, with_proof: bool = True) -> str:
    """Without the proof that its sentence has quoted already."""
    if not (finding := evidence.finding):
        return f"{evidence.id} {evidence.summary}"
    claim = f"{finding.stance} {finding.cause}".strip()
    proof = [
        line for line in finding.proof[:2] if with_proof and line.split(": ", 1)[-1] not in finding.summary
    ]
    lines = (f"  > {one_line(line, 200)}" for line in proof)
    return "\n".join([f"{evidence.id} [{claim}; {finding.subject}] {finding.summary}", *lines])


def start(task: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(task())
        except Exception as error:
            future.set_exception(error)

    # A daemon, because a fork that is stuck must not keep the process alive.
    threading.Thread(target=work, daemon=True).start()
    return future


def _outcome(name: str, future: Future[T]) -> T | Gap:
    error = future.exception()
    if isinstance(error, SreagentError):
        # The store or the audit log is broken, which no gap can make up for.
        raise error
    if error is not None:
        return failure_gap(name, error)
    return future.result()
