"""Skills: which hypotheses to test for which alerts, read from SKILL.md files."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path

from sreagent.contracts.documents import read_text
from sreagent.contracts.errors import UsageError
from sreagent.contracts.record import record
from sreagent.contracts.session import Environment
from sreagent.library.note import split_front_matter

FIRST_SKILL = "symptoms"
_TREE = re.compile(r"^## Debug tree\s*$(.*?)(?=^## |\Z)", re.MULTILINE | re.DOTALL)
_ITEM = re.compile(r"^(?:\d+[.)] |[-*] +`).*", re.MULTILINE)
_STEP = re.compile(r"^\d+\. +`([\w-]+)`: +(.*?)(?=^\d+\. |^\s*$|\Z)", re.MULTILINE | re.DOTALL)


@record
class SkillStep:
    check: str
    hypothesis: str
    # Compared when a draft is promoted: another criterion reruns the evals.
    settled_by: str


@record
class Skill:
    name: str
    description: str
    # The declared version and a digest of the file.
    version: str
    alerts: frozenset[str]
    # Whether it runs in every triage, routed or not.
    sweeps: bool
    steps: tuple[SkillStep, ...]
    body: str
    metadata: dict[str, str] = field(default_factory=dict)
    # The actions that it says it needs. They allow nothing.
    tools: tuple[str, ...] = ()
    bundled: bool = False
    pack: str = ""

    def listed(self, key: str) -> list[str]:
        return _listed(self.metadata.get(key, ""))

    @property
    def retired(self) -> bool:
        """It is no longer chosen. It stays in the library, for the incidents that used it."""
        return self.metadata.get("sre.retired", "").strip().lower() == "true"

    @property
    def replaced_by(self) -> str:
        return self.metadata.get("sre.replaced-by", "").strip() if self.retired else ""

    @property
    def misshapen_steps(self) -> list[str]:
        """List items of the debug tree that are not read as steps."""
        tree = _TREE.search(self.body)
        return [item for item in _ITEM.findall(tree[1] if tree else "") if not _STEP.match(item)]

    def is_allowed_in(self, environment: Environment) -> bool:
        """A triage only reads, so it loads no skill that says it does more."""
        environments = self.listed("sre.env")
        reads_only = {name.upper() for name in self.listed("sre.capability-classes")} <= {"L0"}
        return reads_only and (not environments or environment in map(str.lower, environments))


def read_skill(path: Path) -> Skill:
    return parse_skill(read_text(path), path)


def parse_skill(text: str, path: object) -> Skill:
    front, body = split_front_matter(text, path)
    if not front.get("name") or not front.get("description"):
        raise UsageError(f"{path} needs a name and a description in its front matter")
    written = front.get("metadata") or {}
    if not isinstance(written, dict):
        raise UsageError(f"{path}: metadata must be `key: value` lines")
    metadata = {str(key): _as_text(value) for key, value in written.items()}
    tree = _TREE.search(body)
    skill = Skill(
        name=str(front["name"]),
        description=" ".join(str(front["description"]).split()),
        version=f"{metadata.get('sre.version', '0')}+{hashlib.sha256(text.encode()).hexdigest()[:8]}",
        alerts=frozenset(_listed(metadata.get("sre.alerts", ""))),
        sweeps=metadata.get("sre.sweep", "").lower() == "true",
        steps=tuple(_step(*found) for found in _STEP.findall(tree[1] if tree else "")),
        body=body,
        metadata=metadata,
        tools=tuple(_as_text(front.get("allowed-tools")).replace(",", " ").split()),
    )
    if skill.retired and skill.name == FIRST_SKILL:
        raise UsageError(f"{path}: {FIRST_SKILL} cannot be retired, since every triage starts with it")
    return skill


def successor(name: str, skills: Mapping[str, Skill]) -> Skill | None:
    """The skill itself or, if it is retired, the one that runs in its place."""
    passed = set()
    while (skill := skills.get(name)) and skill.retired and name not in passed:
        passed.add(name)
        name = skill.replaced_by
    return None if skill is None or skill.retired else skill


def _as_text(value: object) -> str:
    items = value if isinstance(value, list) else [value]
    return ",".join(str(item) for item in items if isinstance(item, str | int | float))


def _listed(text: str) -> list[str]:
    return [*filter(None, map(str.strip, text.split(",")))]


def _step(check: str, text: str) -> SkillStep:
    hypothesis, _, settled_by = " ".join(text.split()).partition("Settled by:")
    return SkillStep(check, hypothesis.strip(), settled_by.strip())
