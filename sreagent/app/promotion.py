"""`sreagent knowledge promote`: a draft is checked, tried on the evals that depend on it, and let in."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from string import Template

from sreagent.analysis.logs.reading.lines import MAX_LINE_CHARACTERS
from sreagent.contracts.cause import Cause
from sreagent.contracts.documents import convert, parse_yaml, read_text, suggestion
from sreagent.contracts.errors import UsageError
from sreagent.contracts.log_pattern import LogPattern, parse_log_patterns
from sreagent.evaluation.baseline import compare, marks_of
from sreagent.evaluation.cases import Case, find_cases
from sreagent.evaluation.replay import replay
from sreagent.harness.drafts import CommandTemplate
from sreagent.library.checked import deciding_files, last_checked, record_checked
from sreagent.library.knowledge.drafts import SKILLS, Drafts, KnowledgeDraft, destination, place_for
from sreagent.library.knowledge.routes import parse_route
from sreagent.library.knowledge.tree import LARGEST_FILE, is_markdown
from sreagent.library.loader import Library
from sreagent.library.note import PastCase, split_front_matter
from sreagent.library.skill_rules import retirement_faults, tree_faults
from sreagent.library.skills import Skill, read_skill
from sreagent.paths import bundled, write_private
from sreagent.policy.catalog import CATALOG_FILE, load_catalog
from sreagent.policy.identity import system_identity
from sreagent.sources.intake import parse_page
from sreagent.workspace import Workspace

HELD_OUT = "unseen"
# A common line is in most cases, and a lesson must take seconds. The user's own cases go first.
LOG_CASES_REPLAYED = 8


@dataclass(frozen=True)
class Meaning:
    """How a draft changes what a triage decides. With no alerts and no causes, any case may depend on it."""

    what: str
    alerts: frozenset[str] = frozenset()
    causes: frozenset[str] = frozenset()
    own_clusters_only: bool = False
    log_patterns: tuple[LogPattern, ...] = ()

    def bears_on(self, case: Case) -> bool:
        if self.log_patterns:
            # Cases that are held out must not shape what is taught.
            held_out = case.label is not None and case.label.split == HELD_OUT
            return not held_out and any(_is_logged(pattern, case) for pattern in self.log_patterns)
        if self.own_clusters_only:
            return not case.is_bundled
        if self.causes:
            return case.label is not None and case.label.cause in self.causes
        return not self.alerts or not self.alerts.isdisjoint(_alerts_of(case))


def meaning_of(library: Library, draft: KnowledgeDraft) -> Meaning | None:
    """None for a change of wording. Raises UsageError for a draft that the library could not use."""
    path, text = draft.path, draft.promoted_text
    folder = path.partition("/")[0]
    if len(text.encode()) > LARGEST_FILE:
        raise UsageError(f"{path} is larger than {LARGEST_FILE // 1_000_000} MB")
    if path.startswith(SKILLS):
        return _of_skill(library, draft)
    if path == CATALOG_FILE:
        return _of_catalog(library, draft)
    if is_markdown(path):
        if folder == "cases":
            _check_case(library, path, text)
        return None
    suffixes = (".yaml", ".yml") if folder == "log-patterns" else ".yaml"
    if folder in _TABLES and (not path.endswith(suffixes) or (path.count("/") > 1 and folder != "routes")):
        raise UsageError(f"{path} would never be read; name it {folder}/NAME.yaml")
    if folder == "runbooks":
        if path.endswith("/commands.yaml"):
            _check_commands(path, text)
        return None
    return _TABLES[folder](library, draft) if folder in _TABLES else Meaning("data that a triage may read")


def _check_case(library: Library, path: str, text: str) -> None:
    split_front_matter(text, path)
    known = {step.check for skill in library.skills.values() for step in skill.steps}
    for check in PastCase.parse(path, text).checks:
        if check not in known and "/" not in check:
            raise UsageError(f"{path}: there is no check {check!r}; {suggestion(check, known)}")


def _check_commands(path: str, text: str) -> None:
    for item in convert(parse_yaml(text, path) or [], tuple[CommandTemplate, ...], path):
        if not Template(item.command).is_valid():
            raise UsageError(f"{path}: write a $ that names no fact as $$ in {item.command!r}")


def _of_route(library: Library, draft: KnowledgeDraft) -> Meaning | None:
    route = parse_route(draft.text, draft.path)
    for skill in route.skills:
        if skill not in library.skills and "/" not in skill:
            raise UsageError(
                f"{draft.path}: there is no skill {skill!r}; {suggestion(skill, library.skills)}"
            )
    old = None
    with suppress(UsageError):
        old = parse_route(draft.current or "", draft.path)
    if old and (old.alert, old.skills) == (route.alert, route.skills):
        return None
    alerts = frozenset(each.alert.casefold() for each in (old, route) if each)
    return Meaning(f"the route of {route.alert}", alerts=alerts)


def _of_thresholds(library: Library, draft: KnowledgeDraft) -> Meaning | None:
    for name in convert(parse_yaml(draft.text, draft.path) or {}, dict[str, float], draft.path):
        if name not in library.thresholds:
            raise UsageError(
                f"{draft.path}: there is no threshold {name!r}; {suggestion(name, library.thresholds)}"
            )
    with home_with(library.home, draft) as candidate:
        after = Library(candidate).thresholds
    changed = [name for name, value in library.thresholds.items() if after.get(name) != value]
    return Meaning(f"the threshold {', '.join(changed)}") if changed else None


def _of_causes(library: Library, draft: KnowledgeDraft) -> Meaning | None:
    convert(parse_yaml(draft.text, draft.path) or {}, dict[str, Cause], draft.path)
    with home_with(library.home, draft) as candidate:
        after = {name: cause.scope for name, cause in Library(candidate).causes.items()}
    changed = [name for name, cause in library.causes.items() if after.get(name) != cause.scope]
    return Meaning(f"the cause {', '.join(changed)}", causes=frozenset(changed)) if changed else None


def _of_catalog(library: Library, draft: KnowledgeDraft) -> Meaning | None:
    load_catalog(Drafts(library).folder)
    with suppress(UsageError):
        if parse_yaml(draft.text, draft.path) == parse_yaml(draft.current or "", draft.path):
            return None
    return Meaning("who depends on whom", own_clusters_only=True)


def _of_skill(library: Library, draft: KnowledgeDraft) -> Meaning | None:
    if not draft.path.endswith("/SKILL.md"):
        return None
    new = read_skill(Drafts(library).folder / draft.path)
    for fault in (*tree_faults(new), *retirement_faults(new, library.skills)):
        raise UsageError(f"{draft.path}: {fault}")
    old = library.skills.get(new.name)
    if old and _criteria(old) == _criteria(new):
        return None
    return Meaning(f"the debug tree of {new.name}, or when it is chosen")


def _criteria(skill: Skill) -> object:
    return skill.steps, skill.description, skill.metadata | {"sre.version": ""}


def _of_log_patterns(_: Library, draft: KnowledgeDraft) -> Meaning | None:
    patterns = parse_log_patterns(draft.text, draft.path, own=True)
    with suppress(UsageError):
        patterns += parse_log_patterns(draft.current or "", draft.path, own=True)
    return Meaning("what a log line means", log_patterns=tuple(patterns)) if patterns else None


def _is_logged(pattern: LogPattern, case: Case) -> bool:
    workload = pattern.workload.rpartition("/")[2]
    for path in case.folder.rglob("logs*.txt"):
        text = path.read_text("utf-8", "replace").lower() if path.parent.name.startswith(workload) else ""
        lines = text.splitlines() if pattern.regex or pattern.find(text) is not None else []
        if any(pattern.find(line[:MAX_LINE_CHARACTERS]) is not None for line in lines):
            return True
    return False


_TABLES = {
    "log-patterns": _of_log_patterns,
    "routes": _of_route,
    "thresholds": _of_thresholds,
    "causes": _of_causes,
}


@contextmanager
def home_with(home: Path, draft: KnowledgeDraft) -> Iterator[Path]:
    """A scratch home whose library has the draft in it. Settings are shared through links."""
    with tempfile.TemporaryDirectory(prefix="sreagent-promote-") as scratch:
        candidate = Path(scratch).resolve()
        for entry in home.iterdir():
            if entry.name in ("knowledge", "skills") and entry.is_dir():
                ignored = shutil.ignore_patterns(".*", "imported")
                shutil.copytree(entry, candidate / entry.name, ignore=ignored, ignore_dangling_symlinks=True)
            elif entry.name != "cache":
                (candidate / entry.name).symlink_to(entry)
        write_private(destination(candidate, draft.path), draft.promoted_text)
        yield candidate


def _alerts_of(case: Case) -> set[str]:
    try:
        page = parse_page(read_text(case.folder / "alert.json"), case.name)
    except UsageError:
        return set()
    return {alert.name.casefold() for alert in page.alerts}


@dataclass(frozen=True)
class Trial:
    # Empty for a change of wording, which reruns nothing.
    meaning: str = ""
    rerun: int = 0
    right: int = 0
    broken: tuple[str, ...] = ()


def try_draft(workspace: Workspace, draft: KnowledgeDraft, announce: Callable[[str], None]) -> Trial:
    """Raises UsageError for a draft that the library could not use."""
    Drafts(workspace.library).refuse_if_outdated(draft)
    meaning = meaning_of(workspace.library, draft)
    if meaning is None:
        return Trial()
    with home_with(workspace.home, draft) as candidate:
        return try_changes([meaning], workspace.home, candidate, announce)


def try_changes(meanings: Sequence[Meaning], old: Path, new: Path, announce: Callable[[str], None]) -> Trial:
    """Replays the cases that depend on what differs between two homes."""
    what = "; ".join(dict.fromkeys(meaning.what for meaning in meanings))
    folders = (folder for folder in (bundled("evals"), old / "evals") if meanings and folder.is_dir())
    labelled = [case for case in find_cases(*folders) if case.label]
    chosen: dict[str, Case] = {}
    among = ""
    for meaning in meanings:
        dependent = [case for case in labelled if meaning.bears_on(case)]
        if meaning.log_patterns and len(dependent) > LOG_CASES_REPLAYED:
            among = f" of the {len(dependent)} that have such a line" if len(meanings) == 1 else ""
            dependent = sorted(dependent, key=lambda case: case.is_bundled)[:LOG_CASES_REPLAYED]
        chosen |= {case.name: case for case in dependent}
    if not chosen:
        return Trial(what)
    announce(f"It changes {what}: rerunning {len(chosen)} eval case(s){among}.")
    after = replay([*chosen.values()], new)
    # Only a case that is wrong now can have been broken, so only those are run as things stood.
    wrong = [row for row in after if row.scored and not row.correct]
    before = replay([row.case for row in wrong], old)
    broken = tuple(map(str, compare(marks_of(before), wrong).broken))
    return Trial(what, len(after), sum(row.correct for row in after), broken)


def promote(workspace: Workspace, draft: KnowledgeDraft, trial: Trial) -> Path:
    """What goes in is the text whose diff was shown, or nothing."""
    drafts = Drafts(workspace.library)
    if drafts.get(draft.path) != draft:
        raise UsageError(f"{draft.path} changed while you were reading its diff; promote it again")
    file = place_for(workspace.home, draft.path)
    workspace.audit.append(
        "knowledge.promoted",
        path=draft.path,
        by=system_identity(),
        derived_from=", ".join(draft.derived_from),
        changes=trial.meaning,
        evals_rerun=trial.rerun,
        evals_broken=len(trial.broken),
    )
    with _staying_checked(workspace.home, draft.path):
        write_private(file, draft.promoted_text)
    drafts.remove(draft.path)
    return file


@contextmanager
def _staying_checked(home: Path, path: str) -> Iterator[None]:
    """The evals saw only the draft's difference, so an edit by hand beneath it stays unchecked."""
    checked, was_checked = last_checked(home), False
    with suppress(UsageError):
        was_checked = deciding_files(home).get(path) == checked.get(path)
    yield
    with suppress(UsageError):
        if was_checked and path in (files := deciding_files(home)):
            record_checked(home, checked | {path: files[path]})
