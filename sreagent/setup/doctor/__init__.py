"""`doctor` tries everything that a triage needs. One broken part never hides the state of the others."""

from pathlib import Path

from sreagent.config import Config
from sreagent.setup.doctor.clusters import examine_clusters
from sreagent.setup.doctor.local import (
    examine_config,
    examine_hooks,
    examine_knowledge,
    examine_model,
    examine_rule_files,
    examine_state,
)
from sreagent.setup.doctor.monitoring import examine_monitoring
from sreagent.setup.doctor.result import DoctorResult, Health

__all__ = ["Health", "Note", "examine"]


def examine(home: Path, only_context: str = "") -> list[DoctorResult]:
    loaded, note = examine_config(home)
    config = loaded or Config()
    contexts, cluster_notes = examine_clusters(config, only_context)
    notes = [note, *examine_rule_files(home), *examine_knowledge(home), examine_state(home), *cluster_notes]
    if loaded is None:
        return [
            *notes,
            DoctorResult("the rest", Health.OFF, "sources, hooks and model wait for a readable config"),
        ]
    return [*notes, *examine_monitoring(config, contexts), examine_hooks(home), examine_model(config)]
