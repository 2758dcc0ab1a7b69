"""Starts the triages that the store says are pending. It remembers nothing that a restart would lose."""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from sreagent.contracts.clock import utc_now
from sreagent.contracts.conclusion import Outcome
from sreagent.contracts.session import Cell
from sreagent.report.slack import slack_reply
from sreagent.report.view import IncidentView
from sreagent.server import job_queue, metrics
from sreagent.server.housekeeping import log, log_error
from sreagent.server.jobs import Job
from sreagent.server.pool import Pool
from sreagent.sources import slack
from sreagent.store.groups import Group, Groups
from sreagent.workspace import Workspace

TICK_SECONDS = 1.0
RETRY_SECONDS = 5.0
# Slack takes one message a second for a channel.
POST_SECONDS = 1.0
# By then whoever was paged has moved on.
STALE_AFTER = timedelta(hours=1)


@dataclass(frozen=True)
class _Running:
    job: Job
    task: asyncio.Task[None]


class Dispatcher:
    def __init__(self, workspace: Workspace, pool: Pool) -> None:
        self._workspace = workspace
        self._groups = Groups(workspace.db)
        self._pool = pool
        self._running: dict[str, _Running] = {}
        # The cells of those that found no room, so that a long queue is not read again on every tick.
        self._queued: dict[str, Cell] = {}
        self._woken = asyncio.Event()

    def wake(self) -> None:
        self._woken.set()

    async def tick(self) -> None:
        self._woken.clear()
        self._running = {name: one for name, one in self._running.items() if not one.task.done()}
        for incident_id in await asyncio.to_thread(self._to_stop):
            await self._stop(incident_id)
        for group, job in await asyncio.to_thread(self._startable):
            task = asyncio.create_task(self._run_job(group, job))
            task.add_done_callback(lambda _: self.wake())
            self._running[group.incident] = _Running(job, task)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._woken.wait(), TICK_SECONDS)

    async def declare_late(self) -> None:
        for incident_id in await asyncio.to_thread(job_queue.declare_late, self._workspace):
            log.warning("%s is late, and stays with whoever was paged", incident_id)

    async def post_replies(self) -> None:
        for group in await asyncio.to_thread(self._groups.unposted):
            try:
                if await asyncio.to_thread(post, self._workspace, group):
                    metrics.POSTS.labels("posted").inc()
                    await asyncio.sleep(POST_SECONDS)
            except Exception:
                metrics.POSTS.labels("failed").inc()
                raise

    def _to_stop(self) -> list[str]:
        return [
            name for name, one in self._running.items() if job_queue.must_stop(self._workspace, one.job, name)
        ]

    def _startable(self) -> list[tuple[Group, Job]]:
        now, pending = utc_now(), self._groups.due()
        due = [group for group in pending if group.due_at and group.due_at <= now]
        metrics.OWED.set(len(pending))
        metrics.OLDEST.set(max(((now - (group.due_at or now)).total_seconds() for group in due), default=0))
        out = Counter(one.job.cell for one in self._running.values())
        starting, queued = [], {}
        for group in (group for group in due if group.incident not in self._running):
            cell = self._queued.get(group.incident)
            job = None if cell and out[cell] >= self._pool.room else job_queue.job_for(self._workspace, group)
            if job and out[job.cell] < self._pool.room:
                out[job.cell] += 1
                starting.append((group, job))
            elif cell := job.cell if job else cell:
                queued[group.incident] = cell
        self._queued = queued
        return starting

    async def _stop(self, incident_id: str) -> None:
        running = self._running.pop(incident_id)
        running.task.cancel()
        await asyncio.to_thread(job_queue.withdraw, self._workspace, incident_id)
        await self._pool.stop(running.job)
        metrics.JOBS.labels(running.job.cell, job_queue.JobOutcome.DISCARDED).inc()
        log.info("%s: triage stopped, since a person decided or something was withdrawn", incident_id)

    async def _run_job(self, group: Group, job: Job) -> None:
        try:
            findings = await self._pool.run(job)
            ending = await asyncio.to_thread(job_queue.settle, self._workspace, group, job, findings)
        except Exception as error:
            # The triage is still pending, and keeps its place for a while so that it does not spin.
            log_error(f"{group.incident}: handing over", error)
            await asyncio.sleep(RETRY_SECONDS)
            return
        metrics.JOBS.labels(job.cell, ending).inc()
        metrics.JOB_SECONDS.labels(job.cell).observe(
            (utc_now() - (group.due_at or utc_now())).total_seconds()
        )
        log.info("%s %s%s", group.incident, ending, findings.error and f": {findings.error}")


def post(workspace: Workspace, group: Group) -> bool:
    """Whether a message went out. A later triage speaks in the thread, and only if it has something new."""
    view = IncidentView.of(workspace, workspace.incidents.get(group.incident))
    channel, diagnosis = workspace.config.service.slack_channel, view.diagnosis
    gist = f"{diagnosis.cause} {diagnosis.subject}" if diagnosis else view.conclusion.outcome.value
    stale = utc_now() - (group.unposted_at or utc_now()) > STALE_AFTER
    # A failure claims nothing, though the error that it quotes may have a word such as "resolved".
    sound = not view.incident.report_faults or view.conclusion.outcome is Outcome.FAILURE
    wanted = bool(channel) and gist != group.posted and not stale and sound
    said, thread = group.posted, group.thread
    if wanted:
        workspace.audit.append("reply.posting", incident=group.incident, channel=channel)
        message = slack.post_message(workspace.config, channel, slack_reply(view), thread)
        said, thread = gist, thread or message

    def done(now: Group) -> Group:
        unchanged = workspace.incidents.get(group.incident).conclusion == view.conclusion
        return replace(now, unposted_at=None if unchanged else now.unposted_at, posted=said, thread=thread)

    Groups(workspace.db).update(group.incident, done)
    return wanted
