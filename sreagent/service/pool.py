"""Where jobs run. Without Temporal, that is this machine."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sreagent.desk.team.jobs import Findings, Job, unpack_findings
from sreagent.service.child import run_job


class Pool(Protocol):
    @property
    def room(self) -> int:
        """How many jobs of one cell may be out at once."""

    async def run(self, job: Job) -> Findings:
        """Raises SreagentError if the pool cannot be reached; the job is then offered again."""

    async def stop(self, job: Job) -> None:
        """Ends a job for good. One whose `run` is merely cancelled may go on, for the next server."""


@dataclass(frozen=True)
class LocalPool:
    home: Path
    room: int

    async def run(self, job: Job) -> Findings:
        return unpack_findings(await run_job(self.home, job))

    async def stop(self, job: Job) -> None:
        """Cancelling `run` has ended it."""
