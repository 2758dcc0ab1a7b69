"""The Temporal workflows: a job, handed to another worker if its own dies, and a worker's sync."""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

ACTIVITY = "run-job"
HEARTBEAT_TIMEOUT = timedelta(seconds=15)
# Only a dead worker fails an attempt. A triage that fails is a result.
ATTEMPTS = 5
SYNC_ACTIVITY = "answer-sync"
SYNC_TIMEOUT = timedelta(seconds=10)


@workflow.defn(name="sreagent-job", sandboxed=False)
class JobWorkflow:
    @workflow.run
    async def run(self, job: bytes) -> bytes:
        findings: bytes = await workflow.execute_activity(
            ACTIVITY,
            job,
            result_type=bytes,
            # The worker keeps the real limit, which its own config sets.
            start_to_close_timeout=timedelta(days=2),
            heartbeat_timeout=HEARTBEAT_TIMEOUT,
            retry_policy=RetryPolicy(maximum_attempts=ATTEMPTS),
        )
        return findings


@workflow.defn(name="sreagent-sync", sandboxed=False)
class SyncWorkflow:
    @workflow.run
    async def run(self, report: bytes) -> bytes:
        answer: bytes = await workflow.execute_local_activity(
            SYNC_ACTIVITY,
            report,
            result_type=bytes,
            start_to_close_timeout=SYNC_TIMEOUT,
            retry_policy=RetryPolicy(maximum_attempts=1),
        )
        return answer
