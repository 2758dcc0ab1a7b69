"""What changed around an incident."""

from datetime import datetime
from enum import StrEnum

from sreagent.contracts.record import record


class ChangeKind(StrEnum):
    """A finding about a change has one of these as its `change` fact."""

    ROLLOUT = "rollout"
    SCALING = "scaling"
    CONFIG = "config"
    SECRET = "secret"
    # A Service, an Ingress, a NetworkPolicy, a quota or a limit range.
    POLICY = "policy"
    # A revision of Helm, Argo CD or Flux.
    RELEASE = "release"
    NODE = "node"


@record
class ConfigVersion:
    """A ConfigMap's data as triages and patrols saw it. Secrets in it are masked."""

    data: dict[str, str]
    first_seen: datetime
    last_seen: datetime
