"""Who last wrote a part of an object, and when, by its managedFields."""

from datetime import datetime, timedelta

from sreagent.analysis.kube.inventory import dig
from sreagent.analysis.kube.pods import created_at
from sreagent.contracts.clock import parse_time
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

# The API server's times are whole seconds.
SAME_MOMENT = timedelta(seconds=1)


@record
class Write:
    at: datetime
    # The program that wrote, such as `kubectl-edit` or `helm`. Only the audit log knows the person.
    manager: str


def last_write(item: KubeObject, *path: str) -> Write | None:
    """None if the field at the path has not been written since the object was created."""
    writes = []
    for entry in dig(item, "metadata", "managedFields", default=[]):
        at = parse_time(entry.get("time"))
        owned = dig(entry["fieldsV1"], *(f"f:{key}" for key in path)) if "fieldsV1" in entry else {}
        if at and owned is not None and entry.get("subresource") != "status":
            writes.append(Write(at, str(entry.get("manager", ""))))
    latest, created = max(writes, key=lambda write: write.at, default=None), created_at(item)
    return latest if latest and created and latest.at > created + SAME_MOMENT else None
