"""The library as one object: what ships with the product, the user's own over it, and packs under both."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from sreagent import __version__
from sreagent.analysis.registry import load_plugins, plugin_folders
from sreagent.contracts.cause import Cause
from sreagent.contracts.documents import convert, field_name, read_text, read_yaml
from sreagent.contracts.errors import UsageError
from sreagent.contracts.log_pattern import LogPattern, read_log_patterns
from sreagent.contracts.reading import Gap
from sreagent.contracts.session import Environment
from sreagent.contracts.text import one_line
from sreagent.library.note import PastCase, is_case
from sreagent.library.skills import Skill, SkillStep, read_skill
from sreagent.paths import bundled

# The skill that is made of the checks that bring their own hypothesis.
OTHER_CHECKS = "other-checks"


class Addition(Protocol):
    """Skills and knowledge that only some incidents get, as from a pack."""

    name: str
    folder: Path
    namespaces: tuple[str, ...]

    @property
    def skills(self) -> dict[str, Skill]: ...

    @property
    def causes(self) -> dict[str, Cause]: ...


class Library:
    packs: tuple[Addition, ...] = ()

    def __init__(self, home: Path, *, with_cases: bool = True) -> None:
        self.home = home
        # A replay goes without: a past case may be the very incident that it is scored on.
        self.with_cases = with_cases
        # Whether the incident may read a namespace, and so a past case that quotes it.
        self.covers: Callable[[str], bool] | None = None

    @property
    def knowledge_roots(self) -> tuple[tuple[str, Path], ...]:
        """Each folder with its origin, weakest first."""
        packs = ((f"pack {pack.name}", pack.folder / "knowledge") for pack in self.packs)
        plugins = ((f"plugin {name}", folder / "knowledge") for name, folder in plugin_folders().items())
        return (*packs, *plugins, ("bundled", bundled("knowledge")), ("own", self.home / "knowledge"))

    @cached_property
    def skills(self) -> dict[str, Skill]:
        return self._read_skills[0]

    @cached_property
    def problems(self) -> list[Gap]:
        """The user's skills, log patterns and plugins that cannot be loaded."""
        return [*self._read_skills[1], *self._read_log_patterns[1]]

    @cached_property
    def causes(self) -> dict[str, Cause]:
        added = {name: cause for pack in self.packs for name, cause in pack.causes.items()}
        return added | self._read_causes

    @cached_property
    def _read_causes(self) -> dict[str, Cause]:
        """A record that is written again keeps the fields that the later one leaves out."""
        causes: dict[str, Cause] = {}
        for path, written in self._tables("causes"):
            for name, cause in convert(written, dict[str, Cause], path).items():
                given = {field_name(key): getattr(cause, field_name(key)) for key in written[name]}
                causes[name] = replace(causes.get(name, cause), **given)
        return causes

    @cached_property
    def thresholds(self) -> dict[str, float]:
        """Never a pack's, which only its own queries can name."""
        tables = (convert(written, dict[str, float], path) for path, written in self._tables("thresholds"))
        return {name: value for table in tables for name, value in table.items()}

    @cached_property
    def log_patterns(self) -> list[LogPattern]:
        return self._read_log_patterns[0]

    def narrowed(
        self, packs: Iterable[Addition], environment: Environment, covers: Callable[[str], bool] | None = None
    ) -> "Library":
        """What one incident may use: these packs and no others, and the skills allowed in its environment."""
        library = Library(self.home, with_cases=self.with_cases)
        library.packs, library.covers = tuple(packs), covers or self.covers
        library._read_skills, library.thresholds = self._read_skills, self.thresholds
        library._read_log_patterns = self._read_log_patterns
        skills = [
            *self._read_skills[0].values(),
            *(one for pack in library.packs for one in pack.skills.values()),
        ]
        library.skills = {skill.name: skill for skill in skills if skill.is_allowed_in(environment)}
        library._read_causes = self._read_causes
        return library

    def locate(self, path: str) -> Path | None:
        """Only the exact path of a listing counts, since the phase lock judges a path by its spelling."""
        if any(not part or part.startswith(".") for part in path.split("/")):
            return None
        for _, root in reversed(self.knowledge_roots):
            with suppress(OSError, ValueError):
                file = root.resolve() / path
                if file.is_file() and file.resolve() == file:
                    return file
        return None

    def read(self, relative_path: str) -> str | None:
        path = self.locate(relative_path)
        return read_text(path) if path and self.opens(relative_path, path) else None

    def opens(self, relative_path: str, file: Path) -> bool:
        """A closed case is not even found by a search, since a hit would tell what it holds."""
        if not is_case(relative_path) or (self.with_cases and self.covers is None):
            return True
        if self.with_cases and self.covers:
            with suppress(UsageError):
                return all(map(self.covers, PastCase.parse(relative_path, read_text(file)).namespaces))
        return False

    def _tables(self, folder: str) -> list[tuple[Path, Any]]:
        """Weakest first. They are merged by key, so that a user's file of the same name hides nothing."""
        roots = (root for _, root in self.knowledge_roots[len(self.packs) :])
        files = (path for root in roots for path in sorted(root.glob(f"{folder}/*.yaml")) if path.is_file())
        return [(path, read_yaml(path) or {}) for path in files]

    @cached_property
    def _read_log_patterns(self) -> tuple[list[LogPattern], list[Gap]]:
        """The first that fits a line decides, so the user's come first and the bundled ones last."""
        patterns, problems, roots = [], [], self.knowledge_roots[len(self.packs) :]
        for origin, root in sorted(roots, key=lambda one: (one[0] != "own", one[0] == "bundled")):
            for path in sorted(path for path in root.glob("log-patterns/*.y*ml") if path.is_file()):
                try:
                    patterns += read_log_patterns(path, own=origin != "bundled")
                except UsageError as error:
                    problems.append(Gap(f"log patterns {path.name}", one_line(f"not loaded: {error}", 300)))
        return patterns, problems

    @cached_property
    def _read_skills(self) -> tuple[dict[str, Skill], list[Gap]]:
        """One of the user's replaces a bundled one of the same name, unless it is broken."""
        shipped = map(read_skill, sorted(bundled("skills").glob("*/SKILL.md")))
        checks, failures = load_plugins()
        skills, problems = {skill.name: replace(skill, bundled=True) for skill in shipped}, list(failures)
        if steps := tuple(
            SkillStep(one.name, one.hypothesis, "") for one in checks.values() if one.hypothesis
        ):
            skills[OTHER_CHECKS] = Skill(
                OTHER_CHECKS,
                "Checks that run in every triage.",
                __version__,
                frozenset(),
                True,
                steps,
                "",
                bundled=True,
            )
        for path in sorted(self.home.glob("skills/*/SKILL.md")):
            try:
                skill = read_skill(path)
                skills[skill.name] = replace(
                    skill, bundled=skill.name in skills and skills[skill.name].bundled
                )
            except UsageError as error:
                problems.append(Gap(f"skill {path.parent.name}", one_line(f"not loaded: {error}", 300)))
        return skills, problems
