"""The config, store and library that an investigation works with."""

import functools
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from sreagent import paths
from sreagent.config import Config, load_config
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import UsageError
from sreagent.contracts.session import Environment
from sreagent.contracts.situation import Sensitivity, restricted_in
from sreagent.gateway.authority import Authority
from sreagent.gateway.fingerprints import Fingerprints
from sreagent.library.loader import Library
from sreagent.policy.catalog import load_catalog
from sreagent.policy.identity import system_identity
from sreagent.policy.known_secrets import KnownSecrets
from sreagent.policy.table import Policy, ServerPolicy
from sreagent.store.audit import AuditLog
from sreagent.store.config_versions import ConfigVersions
from sreagent.store.database import Database
from sreagent.store.evidence import EvidenceLocker
from sreagent.store.grants import Grants
from sreagent.store.incidents import Incidents
from sreagent.store.operations import Operations
from sreagent.store.packs import Releases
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
    config_versions: ConfigVersions
    server_policy: ServerPolicy | None = None

    @classmethod
    def open(cls, home: Path, state: Path | None = None) -> "Workspace":
        """With `state`, incidents and the audit log go there, and the user's own stay untouched."""
        config = load_config(home)
        db = Database(state or home)
        return cls(
            home,
            config,
            Library(home),
            db,
            Incidents(db),
            Revocations(db),
            AuditLog(state or home, Incidents(db).trace_id),
            ConfigVersions(db),
        )

    @property
    def state(self) -> Path:
        return self.db.path.parent

    @property
    def releases(self) -> Releases:
        return Releases(self.db)

    @property
    def grants(self) -> Grants:
        return Grants(self.db)

    def locker(self, incident_id: str) -> EvidenceLocker:
        return EvidenceLocker(self.db, incident_id)

    def secrets(self, incident_id: str) -> KnownSecrets:
        """What the incident has masked so far. Give it to `scrub` with any text that joins the incident."""
        return self.fingerprints(incident_id).known_secrets()

    def fingerprints(self, incident_id: str) -> Fingerprints:
        return Fingerprints(self.state, self.incidents.folder(incident_id))

    def authority(self, incident_id: str, environment: Environment) -> Authority:
        return Authority(
            incident_id,
            system_identity(),
            lambda: self.incidents.phase(incident_id),
            Policy(self.home, environment, self.server_policy),
            self.revocations,
            self.audit,
            sensitivities=functools.cache(lambda: self._sensitivities(incident_id)),
        )

    def restricted(self, incident_id: str) -> tuple[str, ...]:
        """For `Incident.restricted`, when the incident is sent elsewhere."""
        return tuple(restricted_in(self._sensitivities(incident_id)))

    def _sensitivities(self, incident_id: str) -> dict[str, Sensitivity]:
        catalog = load_catalog(self.home)
        levels = catalog.sensitivities if catalog else {}
        # An operation or a patrol may have no incident.
        with suppress(UsageError):
            levels |= dict.fromkeys(self.incidents.get(incident_id).restricted, Sensitivity.RESTRICTED)
        return levels


def open_workspace(home: Path | None = None) -> Workspace:
    """Retention is enforced here, so that it needs no daemon and no one's memory."""
    workspace = Workspace.open(home or paths.home())
    cutoff = utc_now() - timedelta(days=workspace.config.retention_days)
    for incident_id in workspace.incidents.delete_before(cutoff):
        workspace.audit.append("incident.expired", incident=incident_id)
    for operation_id in Operations(workspace.db).delete_before(cutoff):
        workspace.audit.append("operation.expired", operation=operation_id)
    workspace.config_versions.delete_before(cutoff)
    workspace.audit.prune(cutoff)
    return workspace
