"""The server's side of a sync: it adds a worker's records to its audit log, and signs the policy."""

import threading

import msgspec

from sreagent.contracts.errors import Refused, SreagentError
from sreagent.contracts.text import one_line
from sreagent.policy.redaction import redact_text
from sreagent.policy.table import Denial, read_denials
from sreagent.server.housekeeping import log
from sreagent.server.signing import SERVER_KEY, WORKER_KEY, Purpose, Signer
from sreagent.server.sync_messages import Answer, Report, opened
from sreagent.server.worker_policy import TeamPolicy
from sreagent.store.audit import digest, parse_record
from sreagent.workspace import Workspace


class SyncServer:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.signer = Signer(workspace.home / SERVER_KEY)
        self._lock = threading.Lock()
        # Taken from the log itself, so that neither a crash nor a restored backup loses or repeats a record.
        self._collected: dict[str, str] | None = None

    def answer(self, signed: bytes) -> bytes:
        report, key = opened(Purpose.REPORT, signed, Report)
        workspace, collected, fault = self._workspace, None, ""
        denials: tuple[Denial, ...] = ()
        try:
            collected = self._collect(report, key)
            denials = read_denials(workspace.home)
        except SreagentError as error:
            fault = one_line(redact_text(str(error)), 300)
        releases = workspace.releases
        packs = frozenset(one.digest for one in releases.all() if not releases.why_withdrawn(one.digest))
        policy = TeamPolicy(tuple(workspace.revocations.all()), denials, packs, fault)
        return self.signer.sign(
            Purpose.POLICY, msgspec.msgpack.encode(Answer(digest(signed), policy, collected))
        )

    def _collect(self, report: Report, key: str) -> str | None:
        audit, own = self._workspace.audit, self._workspace.home / WORKER_KEY
        if own.exists() and Signer(own).public == key:
            return None
        if (listed := self._workspace.config.service.worker_keys) and key not in listed:
            raise Refused(f"service.worker_keys does not list this worker; add {key}")
        with self._lock:
            # Forgotten until the write has succeeded, since it may get half way.
            collected, self._collected = self._collected, None
            collected = audit.last_collected() if collected is None else collected
            records = list(filter(None, map(parse_record, report.lines)))
            # Otherwise they were sent twice, as after an answer that got lost.
            if records and report.after == collected.get(key, ""):
                audit.collect(worker := one_line(report.worker, 80), key, records)
                if key not in collected:
                    log.info("collecting the audit log of worker %s", worker)
                collected[key] = records[-1].hash
            self._collected = collected
            return collected.get(key, "")
