"""The library's Markdown files: front matter, the part that each phase may search, and past cases."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from sreagent.contracts.documents import field_name, parse_yaml
from sreagent.contracts.errors import UsageError
from sreagent.contracts.record import record
from sreagent.contracts.session import Phase
from sreagent.contracts.target import Scope, Subject
from sreagent.contracts.text import one_line
from sreagent.policy.phases import is_imported, is_open, knowledge_phase

# Only a heading that opens the file: further down, `# ` may be a root prompt or a script's comment.
_HEADING = re.compile(r"\s*(?:#{1,3}[ \t]+(.+)|(.+)\n=+[ \t]*$)", re.MULTILINE)
_SPELLINGS = {
    "alert": "alerts",
    "alertname": "alerts",
    "alertnames": "alerts",
    "alert_name": "alerts",
    "causes": "cause",
    "namespace": "namespaces",
}
_TOPIC_KEYS = ("signature", "cause", "object", "about", "tags", "description")
TITLE_CHARACTERS = 200
FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
DRAFT = "draft"

STABLE = "stable"


@record
class Note:
    path: str
    front: dict[str, Any]
    body: str

    @classmethod
    def parse(cls, path: str, text: str) -> "Note":
        """Front matter that is not valid is taken as text, as teams' files must work as they are."""
        found = FRONT_MATTER.match(text)
        try:
            front = parse_yaml(found[1], path, as_text=True) if found else None
        except UsageError:
            front = None
        if not found or not isinstance(front, dict):
            return cls(path, {}, text)
        names = (field_name(key).removeprefix("sre.") for key in front)
        spelt = (_SPELLINGS.get(name, name) for name in names)
        return cls(path, dict(zip(spelt, front.values(), strict=True)), text[found.end() :].lstrip("\n"))

    def text(self, key: str) -> str:
        value = self.front.get(key)
        return value.strip() if isinstance(value, str) else ""

    def items(self, key: str) -> tuple[str, ...]:
        """Written as a list, or with commas."""
        value = self.front.get(key)
        written = value if isinstance(value, list) else re.split("[,，、]", self.text(key))
        return tuple(item.strip() for item in written if isinstance(item, str) and item.strip())

    @property
    def title(self) -> str:
        heading = _HEADING.match(self.body)
        title = self.text("title") or (heading and (heading[1] or heading[2]))
        return one_line(title or PurePosixPath(self.path).stem, TITLE_CHARACTERS)


@record
class NotePart:
    phases: str
    # Empty where even the file's name could give away a locked text.
    path: str
    title: str
    # What it is about, which weighs more than its body.
    topic: str
    body: str = ""


def parts_of(note: Note) -> Iterator[NotePart]:
    """Only what a phase opens is matched in it, so a hit tells nothing of a locked text either."""
    alerts = " ".join(note.items("alerts"))
    named = note.path.rpartition(".")[0].partition("/")[2]
    keys = (" ".join(note.items(key)) for key in _TOPIC_KEYS)
    topic = " ".join([note.title, named, alerts, *keys])
    needed = knowledge_phase(note.path)
    yield NotePart(
        "".join(phase for phase in Phase if is_open(needed, phase)), note.path, note.title, topic, note.body
    )
    if is_imported(note.path):
        yield NotePart(Phase.DECIDE, note.path, note.title, topic)
    elif note.path.lower().startswith("cases/") and (signature := note.text("signature") or alerts):
        yield NotePart(Phase.INVESTIGATE, "", one_line(signature, TITLE_CHARACTERS), f"{signature} {alerts}")


def split_front_matter(text: str, origin: object) -> tuple[dict[str, Any], str]:
    found = FRONT_MATTER.match(text)
    if not found:
        return {}, text
    front = parse_yaml(found[1], origin) or {}
    if not isinstance(front, dict):
        raise UsageError(f"{origin}: the front matter must be `key: value` lines")
    return front, text[found.end() :].lstrip("\n")


@record
class PastCase:
    path: str
    digest: str
    alerts: tuple[str, ...]
    # What the alerts were about, and what was to blame, each as a Subject prints.
    about: tuple[str, ...]
    object: str
    cause: str
    # The checks whose findings showed it; none if only a person saw it.
    checks: tuple[str, ...]
    derived_from: tuple[str, ...]
    is_draft: bool
    # Those that it quotes or blames. Only an incident that may read them all is shown it.
    namespaces: tuple[str, ...]
    # What fixed it the last time.
    fix: str = ""

    @classmethod
    def parse(cls, path: str, text: str) -> "PastCase":
        note = Note.parse(path, text)
        scope, _, name = note.text("object").partition(" ")
        blamed = name if scope == Scope.NAMESPACE else note.text("object").rpartition("/")[0]
        return cls(
            path,
            digest=hashlib.sha256(text.encode()).hexdigest()[:8],
            alerts=note.items("alerts"),
            about=note.items("about"),
            object=note.text("object"),
            cause=note.text("cause").lower(),
            checks=note.items("checks"),
            derived_from=note.items("derived_from"),
            is_draft=note.text("status").lower() == DRAFT,
            namespaces=tuple(filter(None, [blamed, *note.items("namespaces")])),
            fix=note.text("fix"),
        )

    def blames(self, cause: str, subject: Subject) -> bool:
        return (self.cause, self.object) == (cause.lower(), str(subject))


def is_case(path: str) -> bool:
    return path.lower().startswith("cases/")
