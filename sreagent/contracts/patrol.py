"""What a patrol finds, and how that stands to the patrol before it."""

from datetime import datetime
from enum import StrEnum

from sreagent.contracts.reading import Gap
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject

PARTLY_BLIND = 3
SOMETHING_NEW = 4


class Outlook(StrEnum):
    BROKEN = "broken"
    # It works today, and is running out of something.
    AHEAD = "ahead"
    # What a triage would call only a lead. It is listed each time, and not remembered.
    LEAD = "lead"


@record
class Problem:
    outlook: Outlook
    subject: Subject
    # The volume, certificate or line of a quota that runs out. Empty for what is broken.
    resource: str
    summary: str
    proof: tuple[str, ...]
    # Every cause that it has been put down to, the latest first. Empty for a bare symptom.
    causes: tuple[str, ...]
    first_seen: datetime
    last_seen: datetime
    # The namespace whose sweep found it, and the checks that did.
    found_in: str
    checks: tuple[str, ...]
    # What those checks could not see even then.
    found_without: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[Outlook, Subject, str]:
        """A crash loop shows several causes in turn, and is one problem."""
        return self.outlook, self.subject, self.resource


@record
class PatrolReport:
    context: str
    at: datetime
    namespaces: tuple[str, ...]
    new: tuple[Problem, ...]
    still: tuple[Problem, ...]
    gone: tuple[Problem, ...]
    # Found earlier, where this patrol could not see.
    unseen: tuple[Problem, ...]
    gaps: tuple[Gap, ...]
    # Whether a source failed or a namespace stayed closed, as against being absent by design.
    hindered: bool
    leads: tuple[Problem, ...] = ()

    @property
    def headline(self) -> str:
        parts = {"new": self.new, "still there": self.still, "gone": self.gone, "not seen": self.unseen}
        parts["unproven"] = self.leads
        counts = ", ".join(f"{len(found)} {word}" for word, found in parts.items() if found)
        scope = self.namespaces[0] if len(self.namespaces) == 1 else f"{len(self.namespaces)} namespaces"
        caveat = "; not everything could be seen" if self.hindered else ""
        return f"Patrol of {scope} on {self.context}: {counts or 'nothing found'}{caveat}."

    @property
    def exit_status(self) -> int:
        if self.new:
            return SOMETHING_NEW
        return PARTLY_BLIND if self.hindered or self.unseen else 0
