"""Everything under SREAGENT_HOME, opened once for a command."""

from datetime import timedelta
from pathlib import Path

from sreagent import paths
from sreagent.contracts.clock import utc_now
from sreagent.harness.workspace import Workspace
from sreagent.store.operations import Operations


def open_workspace(home: Path | None = None) -> Workspace:
    """Retention is enforced here, so that it needs no daemon and no one's memory."""
    workspace = Workspace.open(home or paths.home())
    cutoff = utc_now() - timedelta(days=workspace.config.retention_days)
    for incident_id in workspace.incidents.delete_before(cutoff):
        workspace.audit.append("incident.expired", incident=incident_id)
    for operation_id in Operations(workspace.db).delete_before(cutoff):
        workspace.audit.append("operation.expired", operation=operation_id)
    workspace.audit.prune(cutoff)
    return workspace
