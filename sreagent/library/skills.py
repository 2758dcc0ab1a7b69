"""Skills: which hypotheses to test for which alerts, read from SKILL.md files."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sreagent.contracts.documents import read_text
from sreagent.contracts.errors import UsageError
from sreagent.library.markdown import split_front_matter

_TREE = re.compile(r"^## Debug tree\s*$(.*?)(?=^## |\Z)", re.MULTILINE | re.DOTALL)
_STEP = re.compile(r"^\d+\. +`([\w-]+)`: +(.*?)(?=^\d+\. |^\s*$|\Z)", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Step:
    check: str
    hypothesis: str
    settled_by: str


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    # The declared version and a digest of the file.
    version: str
    alerts: frozenset[str]
    # Whether it runs in every triage, routed or not.
    sweeps: bool
    steps: tuple[Step, ...]
    body: str


def read_skill(path: Path) -> Skill:
    text = read_text(path)
    front, body = split_front_matter(text, path)
    if not front.get("name") or not front.get("description"):
        raise UsageError(f"{path} needs a name and a description in its front matter")
    metadata = {key: str(value) for key, value in (front.get("metadata") or {}).items()}
    tree = _TREE.search(body)
    return Skill(
        name=str(front["name"]),
        description=" ".join(str(front["description"]).split()),
        version=f"{metadata.get('sre.version', '0')}+{hashlib.sha256(text.encode()).hexdigest()[:8]}",
        alerts=frozenset(filter(None, (name.strip() for name in metadata.get("sre.alerts", "").split(",")))),
        sweeps=metadata.get("sre.sweep", "").lower() == "true",
        steps=tuple(_step(*found) for found in _STEP.findall(tree[1] if tree else "")),
        body=body,
    )


def read_skills(folders: Iterable[Path]) -> dict[str, Skill]:
    """A skill in a later folder replaces one of the same name in an earlier."""
    skills = (read_skill(path) for folder in folders for path in sorted(folder.glob("*/SKILL.md")))
    return {skill.name: skill for skill in skills}


def _step(check: str, text: str) -> Step:
    hypothesis, _, settled_by = " ".join(text.split()).partition("Settled by:")
    return Step(check, hypothesis.strip(), settled_by.strip())
