"""`sreagent teach`: one log pattern and its meaning, as one small file in the library."""

import re
from dataclasses import dataclass, replace

import msgspec
import yaml

from sreagent.analysis.logs.reading.lines import MAX_LINE_CHARACTERS, without_stamp
from sreagent.analysis.logs.reading.scan import excerpt_of
from sreagent.analysis.logs.reading.templates import weight_of
from sreagent.app.incidents import evidence_of
from sreagent.contracts.clock import utc_now
from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import UsageError
from sreagent.contracts.evidence import EvidenceKind
from sreagent.contracts.incident import TAUGHT, Event, Incident, IncidentState
from sreagent.contracts.log_pattern import LogPattern, parse_log_patterns
from sreagent.library.knowledge.drafts import Drafts, KnowledgeDraft, numbered_paths
from sreagent.policy.identity import system_identity
from sreagent.policy.redaction import redact_text
from sreagent.sources.kubectl import checked_name
from sreagent.workspace import Workspace

FIELD_CHARACTERS = 500
INCIDENTS_SEARCHED = 20
_FEWEST_CHARACTERS = 3
_PATTERN_WORDS = 20


@dataclass(frozen=True)
class Lesson:
    """As it was typed."""

    log: str
    means: str
    workload: str = ""
    cause: str = ""
    fix: str = ""
    runbook: str = ""
    noise: bool = False


@dataclass(frozen=True)
class LessonMatch:
    incident: Incident
    lines: int
    example: str


def pattern_from(workspace: Workspace, incident: Incident, evidence_id: str) -> str:
    """A finding's quoted line, with `*` for whatever differs from one line to the next."""
    finding = evidence_of(workspace, incident, evidence_id).finding
    if finding is None or not finding.proof:
        raise UsageError(f"{evidence_id} quotes no line; give the pattern with --log")
    line = re.sub(r"^[a-z0-9.-]+: ", "", finding.proof[0]).partition(" | ")[0]
    words = (
        "*" if re.search(r"\d|…|REDACTED", word) and not re.fullmatch(r"[45]\d\d", word) else word
        for word in line.split()
    )
    return re.sub(r" ?\*[ *]*", "*", " ".join(list(words)[:_PATTERN_WORDS])).strip("*")


def prepare(workspace: Workspace, lesson: Lesson) -> tuple[KnowledgeDraft, list[LessonMatch]]:
    """The file, and where the stored logs have such a line. Nothing is written."""
    recent = workspace.incidents.newest_first()[:INCIDENTS_SEARCHED]
    pattern = _pattern_of(workspace, _masked(workspace, lesson, recent))
    fields = {name: value for name, value in msgspec.to_builtins(pattern).items() if value}
    fields = ({"pattern": pattern.pattern[0]} if pattern.pattern else {}) | {
        name: value for name, value in fields.items() if name != "pattern"
    }
    text = yaml.safe_dump([fields], allow_unicode=True, sort_keys=False, width=1000)
    parse_log_patterns(text, "--log", own=True)
    path, current = _place(workspace, pattern)
    matches = (_match(workspace, incident, pattern) for incident in recent)
    return KnowledgeDraft(path, text, current, outdated=False), [match for match in matches if match]


def record(workspace: Workspace, draft: KnowledgeDraft, matches: list[LessonMatch]) -> None:
    """On the incidents that it may have come from: those still open, and the newest."""
    said = f"{system_identity()} taught the log pattern {draft.path}"
    for place, match in enumerate(matches):
        if not place or match.incident.state is not IncidentState.CLOSED:
            workspace.incidents.add_event(match.incident.id, Event(utc_now(), TAUGHT, said))


def _masked(workspace: Workspace, lesson: Lesson, incidents: list[Incident]) -> Lesson:
    texts = {name: getattr(lesson, name).strip() for name in ("log", "means", "fix", "runbook")}
    for name, text in texts.items():
        if len(text) > FIELD_CHARACTERS or "\n" in text:
            raise UsageError(f"--{name} takes one line of at most {FIELD_CHARACTERS} characters")
    masked = {name: redact_text(text) for name, text in texts.items()}
    for secrets in (workspace.secrets(incident.id) for incident in incidents):
        masked = {name: secrets.mask(text) for name, text in masked.items()}
    if masked["log"] != texts["log"]:
        raise UsageError("--log seems to hold a secret, which logs never show; put * in its place")
    return replace(
        lesson, log=masked["log"], means=masked["means"], fix=masked["fix"], runbook=masked["runbook"]
    )


def _pattern_of(workspace: Workspace, lesson: Lesson) -> LogPattern:
    if len(re.sub(r"\.?\*|\s", "", lesson.log).encode()) < _FEWEST_CHARACTERS:
        raise UsageError(f"--log needs at least {_FEWEST_CHARACTERS} characters of text to look for")
    if not lesson.means:
        raise UsageError("--means needs a sentence for whoever sees that line next")
    causes, cause = workspace.library.causes, lesson.cause.strip().lower()
    if cause and cause not in causes:
        raise UsageError(f"unknown cause {cause!r}; {suggestion(cause, causes)}")
    for part in lesson.workload.split("/", 1) if lesson.workload else ():
        checked_name(part, "workload")
    regex = lesson.log if _is_regex(lesson.log) else ""
    # The text counts as it is too, in case it only looks like a regular expression.
    return LogPattern(
        lesson.means, (lesson.log,), regex, cause, lesson.workload, lesson.fix, lesson.runbook, lesson.noise
    )


def _is_regex(text: str) -> bool:
    if not re.search(r"\\[dwsSb]|\.\+|\[(?:\^|0-9|a-z)|^\^|\(\?|\(\w[\w ]*\|\w", text):
        return False
    try:
        return not re.compile(text).search("")
    except re.error:
        return False


def _place(workspace: Workspace, pattern: LogPattern) -> tuple[str, str | None]:
    """Teaching the same pattern again replaces its file."""
    name = "-".join(re.findall(r"\w+", f"{pattern.workload} {pattern.pattern[0]}")[:6])
    for path in numbered_paths("log-patterns", name, ".yaml"):
        current = Drafts(workspace.library).in_library(path)
        known = parse_log_patterns(current or "", path, own=False)
        same = [(one.pattern, one.workload) for one in known] == [(pattern.pattern, pattern.workload)]
        if current is None or same:
            return path, current
    raise AssertionError


def _match(workspace: Workspace, incident: Incident, pattern: LogPattern) -> LessonMatch | None:
    locker, workload = workspace.locker(incident.id), pattern.workload.rpartition("/")[2]
    # A log that was read twice counts once.
    logs = {
        (one.query["namespace"], one.query["pod"], one.query["container"], one.query.get("previous")): one.id
        for one in locker.all(EvidenceKind.READING)
        if one.origin == "k8s.logs"
    }
    found = [
        (pod, line)
        for (namespace, pod, *_), reading in logs.items()
        if not workload or (pattern.holds_for(namespace, workload) and f"{pod}-".startswith(f"{workload}-"))
        for line in msgspec.json.decode(locker.payload(reading) or b'""').splitlines()
        if pattern.find(line[:MAX_LINE_CHARACTERS].lower()) is not None
    ]
    if not found:
        return None
    pod, line = found[-1]
    said = without_stamp(line)
    example = f"{pod}: {excerpt_of(said, pattern.find(said.lower()) or 0)}"
    return LessonMatch(incident, sum(weight_of(line) for _, line in found), example)
