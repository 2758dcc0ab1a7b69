"""Runs one fixed command in a container. Its output is sealed, and only a summary is told."""

from concurrent.futures import Future, wait
from contextlib import suppress
from threading import Thread

from sreagent.contracts.operation import State
from sreagent.operations.journal import Overruled
from sreagent.operations.kube import was_rejected
from sreagent.operations.run import Run
from sreagent.operations.steps import Exec
from sreagent.operations.workflows import DIAGNOSTICS
from sreagent.sources.errors import SourceError
from sreagent.sources.kubectl import error_of
from sreagent.sources.process import Result

OUTPUT = "output"
# For the connection to be made, on top of the command's own limit.
_SLACK_SECONDS = 5
_ENDED = ("command terminated with exit code", "executable file not found")


class DiagnosticRun(Run):
    @property
    def step(self) -> Exec:
        [step] = self.plan.steps
        assert isinstance(step, Exec)
        return step

    def execute(self) -> None:
        stop, result = self._why_stop(), None
        if not stop:
            stop, result = self._exchange()
        if result and result.ok:
            self.journal.store.put_sealed(self.id, OUTPUT, result.stdout.encode())
        over = not result or result.ok or was_rejected(result) or _has_ended(result)
        if over and self.operation.state is State.MANUAL:
            # Taken over, and nothing of it is left to wait for.
            return
        self.journal.move(self.id, State.VERIFYING, stop or "the command returned")
        if not over:
            self._wait_for_time_limit()
        self._conclude(stop, _failure(result) if result else "")

    def reconcile(self) -> None:
        if self.journal.store.sealed(self.id, OUTPUT) is None:
            self._wait_for_time_limit()
        self._conclude(self.halted(), "its executor ended")

    def _exchange(self) -> tuple[str, Result]:
        reply: Future[Result] = Future()
        Thread(target=self._call, args=(reply,), daemon=True).start()
        stop = ""
        while not wait([reply], self.poll_seconds).done:
            with suppress(SourceError):
                if not stop and (stop := self._why_stop()):
                    self.kube.run(self.step.interruption())
        return stop, reply.result()

    def _call(self, reply: Future[Result]) -> None:
        argv, seconds = self.step.command().argv, self.step.seconds + _SLACK_SECONDS
        try:
            reply.set_result(
                self.kube.writer.run(argv, timeout=seconds, max_bytes=self.action.limits["bytes"])
            )
        except Exception as error:
            reply.set_exception(error)

    def _why_stop(self) -> str:
        if not self.lock.renew():
            return "it lost its lock to another operation"
        if self.lock.stop_asked_by:
            return f"it made way for {self.lock.stop_asked_by}"
        try:
            return self.halted()
        except Overruled:
            return "it was taken over"

    def _wait_for_time_limit(self) -> None:
        """With no word from the container, the command is over only once its own limit has passed."""
        self.wait_out(self.operation.started_at, self.step.seconds + _SLACK_SECONDS)

    def _conclude(self, stop: str, failure: str) -> None:
        output = self.journal.store.sealed(self.id, OUTPUT)
        if output is not None:
            state, outcome = State.DONE, DIAGNOSTICS[self.operation.workflow].summarize(output.decode())
        elif stop:
            state, outcome = State.STOPPED, f"It has ended with no output, because {stop}"
        else:
            state, outcome = State.FAILED, f"It has ended with no output: {failure}"
        self.journal.move(self.id, state, outcome, outcome=outcome)


def _has_ended(result: Result) -> bool:
    return any(words in result.stderr for words in _ENDED)


def _failure(result: Result) -> str:
    # What the command itself wrote is raw output too, so only kubectl's own last line is told.
    last = Result(result.ending, result.status, stderr=result.stderr.rpartition("\n")[2])
    return str(error_of(last))
