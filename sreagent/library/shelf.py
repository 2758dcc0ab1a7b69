"""The library as one object: what ships with the product, overlaid by the user's own."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sreagent.contracts.documents import convert, read_text, read_yaml
from sreagent.contracts.target import Scope
from sreagent.library.skills import Skill, read_skills
from sreagent.paths import bundled


@dataclass(frozen=True)
class Cause:
    scope: Scope
    title: str
    # The folder under knowledge/runbooks.
    runbook: str = ""


class Library:
    def __init__(self, home: Path) -> None:
        self._roots = (bundled(), home)

    @cached_property
    def skills(self) -> dict[str, Skill]:
        return read_skills(root / "skills" for root in self._roots)

    @cached_property
    def causes(self) -> dict[str, Cause]:
        files = self.files("causes/*.yaml").values()
        tables = (convert(read_yaml(path) or {}, dict[str, Cause], path) for path in files)
        return {name: cause for table in tables for name, cause in table.items()}

    @cached_property
    def thresholds(self) -> dict[str, float]:
        files = self.files("thresholds/*.yaml").values()
        tables = (convert(read_yaml(path) or {}, dict[str, float], path) for path in files)
        return {name: value for table in tables for name, value in table.items()}

    def files(self, pattern: str) -> dict[str, Path]:
        """Knowledge files by relative path. Links are left out: one could lead round the phase lock."""
        found = {}
        for root in self._roots:
            folder = (root / "knowledge").resolve()
            for path in sorted(folder.glob(pattern)):
                if path.is_file() and path.resolve() == path:
                    found[path.relative_to(folder).as_posix()] = path
        return found

    def read(self, relative_path: str) -> str | None:
        path = self.files("**/*").get(relative_path)
        return read_text(path) if path else None
