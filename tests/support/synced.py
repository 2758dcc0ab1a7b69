"""A worker's side of the sync in this process, on a clock that the test moves."""

import asyncio
from dataclasses import replace

from sreagent.contracts.errors import Refused
from sreagent.contracts.session import Environment, Phase
from sreagent.gateway.grant import Grant
from sreagent.paths import private_folder
from sreagent.policy.registry import Caller
from sreagent.server import job_runner
from sreagent.server.jobs import Job
from sreagent.server.sync_worker import SyncWorker
from sreagent.server.worker_policy import HeldPolicy
from sreagent.store.audit import AuditLog

CALLS = {
    "k8s.logs": {"namespace": "shop", "pod": "web-1", "container": "web"},
    "k8s.list": {"namespace": "shop", "kind": "pods"},
    "k8s.namespaces": {},
}


class SyncedWorker:
    def __init__(self, home, exchange, server_key=""):
        self.home, self.exchange, self.now = private_folder(home), exchange, 1000.0
        self.held = HeldPolicy(home / "held.json", lambda: self.now)
        self.audit = AuditLog(home)
        self.restart(server_key)

    def restart(self, server_key=""):
        self.syncs = SyncWorker(self.home, self.held, lambda report: self.exchange(report), server_key)

    def sync(self):
        asyncio.run(self.syncs.flush())

    def begin_job(self):
        scratch, job = private_folder(self.home / "job"), Job("job", "production", "")
        workspace = job_runner.workspace_for(self.home, scratch, job, self.held)
        authority = workspace.authority("inc-0101-abcdef", Environment.PROD)
        self.authority = replace(authority, current_phase=lambda: Phase.OPERATE)

    def refusal(self, action):
        try:
            self.authority.authorize(action, CALLS[action], Grant(Caller.CHECK))
        except Refused as refusal:
            return str(refusal)
        return ""

    def allowed(self):
        return [action for action in CALLS if not self.refusal(action)]


def answered_by(server):
    async def exchange(report):
        return server.answer(report)

    return exchange


def collected(home):
    """The workers' records in a server's log, as they wrote them."""
    return [record.original() for record in AuditLog(home).records() if record.worker_key]
