"""One way in which a system fails: everything that ranking, reports and fixes know about it."""

from enum import StrEnum

from sreagent.contracts.record import record
from sreagent.contracts.target import Scope


class Depth(StrEnum):
    """How far a cause is from the root. On one object, a later one here follows from an earlier one."""

    # Something under the workloads has stopped.
    PLATFORM = "platform"
    # Something is set wrongly or is missing.
    ROOT = "root"
    # Often the root, but another fault can bring it about.
    STRAIN = "strain"
    # True as far as it goes; a more exact cause on the same object is the better answer.
    BROAD = "broad"
    # It says how the object fails, and not why.
    SYMPTOM = "symptom"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {depth: rank for rank, depth in enumerate(Depth)}


@record
class Cause:
    # The kind of object that a diagnosis names.
    scope: Scope
    title: str
    # The folder under knowledge/runbooks.
    runbook: str = ""
    depth: Depth = Depth.ROOT
    # A broken callee can bring it about, as it can a crash and cannot a wrong image.
    follows_callees: bool = False
    # It says what changed, so undoing the change is a fix.
    change: bool = False
    # It can leave other workloads without a Secret or ConfigMap that they need.
    explains_config: bool = False
    # A key of REMEDIES in operations/remedies.py.
    remedy: str = ""


# How a cause that is in no table is treated, such as one in a person's own words.
UNLISTED = Cause(Scope.WORKLOAD, "")
