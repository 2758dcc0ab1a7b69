"""The config, store and library that an investigation works with."""

from dataclasses import dataclass
from pathlib import Path

from sreagent.config import Config, load_config
from sreagent.contracts.session import Environment
from sreagent.gateway.authority import Authority
from sreagent.library.shelf import Library
from sreagent.policy.identity import system_identity
from sreagent.policy.table import Policy
from sreagent.store.audit import AuditLog
from sreagent.store.database import Database
from sreagent.store.evidence import EvidenceLocker
from sreagent.store.incidents import Incidents
from sreagent.store.revocations import Revocations


@dataclass(frozen=True)
class Workspace:
    home: Path
    config: Config
    library: Library
    db: Database
    incidents: Incidents
    revocations: Revocations
    audit: AuditLog

    @classmethod
    def open(cls, home: Path, state: Path | None = None) -> "Workspace":
        """With `state`, incidents and the audit log go there, and the user's own stay untouched."""
        config = load_config(home)
        db = Database(state or home)
        return cls(home, config, Library(home), db, Incidents(db), Revocations(db), AuditLog(state or home))

    @property
    def state(self) -> Path:
        return self.db.path.parent

    def locker(self, incident_id: str) -> EvidenceLocker:
        return EvidenceLocker(self.db, incident_id)

    def authority(self, incident_id: str, environment: Environment) -> Authority:
        return Authority(
            incident_id,
            system_identity(),
            lambda: self.incidents.phase(incident_id),
            Policy(self.home, environment),
            self.revocations,
            self.audit,
        )
