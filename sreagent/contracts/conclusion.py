"""What an investigation concludes."""

from enum import StrEnum

from sreagent.contracts.reading import Gap
from sreagent.contracts.record import record
from sreagent.contracts.target import Subject


class Outcome(StrEnum):
    SUCCESS = "success"
    PARTIAL = "partial"
    INSUFFICIENT_EVIDENCE = "insufficient_evidence"
    DENIED = "denied"
    TIMEOUT = "timeout"
    FAILURE = "failure"


class Verdict(StrEnum):
    FAULT = "fault"
    NO_FAULT = "no_fault"
    UNKNOWN = "unknown"


class Status(StrEnum):
    HYPOTHESIS = "hypothesis"
    ROOT_CAUSE_CANDIDATE = "root_cause_candidate"
    CONFIRMED_ROOT_CAUSE = "confirmed_root_cause"
    UNKNOWN = "unknown"
    INSUFFICIENT_EVIDENCE = "insufficient_evidence"
    CONFLICTING_EVIDENCE = "conflicting_evidence"
    STALE = "stale"


class Confidence(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Role(StrEnum):
    """How a candidate stands to the alert and to the first candidate."""

    # It would explain the alert. The first is the diagnosis, later ones are alternatives.
    CAUSE = "cause"
    # It follows from a candidate that ranks higher.
    CONSEQUENCE = "consequence"
    # A separate fault: real, but with no path to the alert's object or to the first candidate.
    SEPARATE = "separate"


@record
class Candidate:
    cause: str
    subject: Subject
    summary: str
    confidence: Confidence
    evidence: tuple[str, ...]
    contradicting: tuple[str, ...] = ()
    role: Role = Role.CAUSE
    # The summary is a model's sentence, and not a check's.
    by_model: bool = False
    # The host outside the cluster where the fault lies. The subject is then the workload that calls it.
    outside: str = ""

    @property
    def place(self) -> str:
        return f"{self.outside} (called by {self.subject})" if self.outside else str(self.subject)

    @property
    def label(self) -> str:
        """After a person's own sentence, "on" would read as a part of it."""
        return f"{self.cause} ({self.place})" if " " in self.cause else f"{self.cause} on {self.place}"


@record
class Reasoning:
    """A model's own words. Only the evidence ids in them are checked."""

    explanation: str = ""
    against: str = ""
    next_steps: tuple[str, ...] = ()
    # What the checks hold instead, if the model has refuted or displaced their cause.
    disagreement: str = ""
    # Why it holds the checks' cause to be wrong.
    objection: str = ""


@record
class Judgement:
    """What the findings add up to."""

    verdict: Verdict
    status: Status
    # One sentence for the top of the screen.
    headline: str
    candidates: tuple[Candidate, ...] = ()
    # Ids of the symptoms tied to the alert or, for no fault, of the signs of health.
    observations: tuple[str, ...] = ()
    reasoning: Reasoning | None = None

    @property
    def leading_cause(self) -> Candidate | None:
        """The first candidate, if it would explain the alert."""
        return next((one for one in self.candidates[:1] if one.role is Role.CAUSE), None)


@record
class Conclusion:
    outcome: Outcome
    judgement: Judgement
    ruled_out: tuple[str, ...] = ()
    open_hypotheses: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()
    # Ids of what changed near the onset, and of other context.
    context: tuple[str, ...] = ()
    # Things the reader must know about the run itself: a budget ended, the model was down.
    notices: tuple[str, ...] = ()


@record
class Usage:
    raw_tokens: int = 0
    main_context_tokens: int = 0
    largest_fork_tokens: int = 0
    model_tokens: int = 0
    cost_usd: float = 0.0
    steps: int = 0
    calls: int = 0
    seconds: float = 0.0


def grounds_of(candidate: Candidate) -> str:
    """Confidence is that it explains the alert. Of a separate fault it would read as doubt that it exists."""
    confidence = [] if candidate.role is Role.SEPARATE else [f"{candidate.confidence} confidence"]
    return ", ".join([*confidence, *candidate.evidence[:1]]) or candidate.cause
