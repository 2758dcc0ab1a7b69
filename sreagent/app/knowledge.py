"""Looking things up in the library, and handling its drafts. People are never locked out."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from sreagent.contracts.cause import Cause
from sreagent.contracts.documents import read_text
from sreagent.contracts.errors import UsageError
from sreagent.contracts.session import Environment, Phase
from sreagent.library.knowledge import index
from sreagent.library.knowledge.drafts import SKILLS, Drafts, KnowledgeDraft
from sreagent.library.knowledge.importing import Imported, import_runbooks
from sreagent.library.knowledge.tree import MARKDOWN, listing
from sreagent.library.knowledge.words import best_line, is_filler, stem, words_of
from sreagent.library.loader import Library
from sreagent.policy.catalog import CATALOG_FILE
from sreagent.policy.phases import knowledge_phase

if TYPE_CHECKING:
    from sreagent.workspace import Workspace

QUERY_CHARACTERS = 4000


@dataclass(frozen=True)
class Entry:
    path: str
    title: str
    origin: str
    # The phase that opens it to a model.
    phase: Phase
    # Of a search: the line that matches best.
    excerpt: str = ""


def whole_library(home: Path) -> Library:
    """With the packs in canary or production. With none installed, the store is not even loaded."""
    library = Library(home)
    if (home / "packs").is_dir():
        from sreagent.contracts.pack import Stage
        from sreagent.packs.releases import open_pack
        from sreagent.workspace import Workspace

        workspace = Workspace.open(home)
        releases = sorted(workspace.releases.serving(), key=lambda one: one.stage is Stage.PRODUCTION)
        packs = []
        for digest in {one.name: one.digest for one in releases if one.stage is not Stage.SHADOW}.values():
            with suppress(UsageError):
                packs.append(open_pack(workspace, digest))
        library = library.narrowed(packs, Environment.PROD)
    return library


def search(library: Library, text: str, limit: int) -> list[Entry]:
    if not text.strip() or len(text) > QUERY_CHARACTERS:
        raise UsageError(f"a search takes 1 to {QUERY_CHARACTERS} characters")
    entries = []
    for hit in index.search(library, text, Phase.OPERATE, limit):
        excerpt = best_line(library.read(hit.path) or "", text, besides=hit.title)
        entries.append(Entry(hit.path, hit.title, hit.origin, knowledge_phase(hit.path), excerpt))
    return entries


def causes(library: Library, words: Sequence[str]) -> dict[str, Cause]:
    """Those with the most of the words in their id, title or log lines; all of them if none is given."""
    wanted = [stem(word) for word in words_of(" ".join(words).replace("-", " ")) if not is_filler(word)]
    titles = {name: f"{name} {cause.title}".casefold() for name, cause in sorted(library.causes.items())}
    texts = dict(titles)
    for known in (one for one in library.log_patterns if one.cause in texts):
        texts[known.cause] += f" {known.means} {' '.join(known.pattern)}".casefold()
    scores = {name: sum((word in titles[name]) + (word in texts[name]) for word in wanted) for name in titles}
    best = max(scores.values())
    return {
        name: library.causes[name] for name, score in scores.items() if score == best and (best or not words)
    }


def entries(library: Library, under: str) -> list[Entry]:
    files, titles = listing(library), index.titles(library)
    folder = under.strip("/").casefold()
    paths = sorted(path for path in files if not folder or f"/{folder}/" in f"/{path.casefold()}/")
    if not paths:
        folders = sorted({path.partition("/")[0] for path in files})
        raise UsageError(f"the library has no folder {under!r}; it has {', '.join(folders)}")
    return [Entry(path, titles.get(path, ""), files[path].origin, knowledge_phase(path)) for path in paths]


def read(library: Library, name: str) -> dict[str, str]:
    """By path. A runbook's folder, or a cause, gives its README and then its commands."""
    files = listing(library)
    cause = library.causes.get(name.strip().lower())
    for folder in (name.strip("/"), f"runbooks/{cause.runbook if cause else name}"):
        if f"{folder}/README.md" in files:
            paths = [path for path in (f"{folder}/README.md", f"{folder}/commands.yaml") if path in files]
            break
    else:
        paths = [_one_of(files, name, "file", "`sreagent knowledge search WORDS` finds one")]
    return {path: read_text(files[path].location) for path in paths}


def import_files(workspace: "Workspace", sources: Sequence[Path], name: str, *, replace: bool) -> Imported:
    from sreagent.policy.identity import system_identity

    result = import_runbooks(workspace.library, sources, name, replace=replace)
    workspace.audit.append(
        "knowledge.imported", by=system_identity(), added=len(result.added), replaced=len(result.replaced)
    )
    # Indexed now, so that the next triage does not wait for it.
    index.titles(workspace.library)
    return result


def waiting(library: Library, names: Sequence[str] = ()) -> list[KnowledgeDraft]:
    """The drafts with these names, or from these incidents; all of them if none is named."""
    drafts = Drafts(library)
    paths = drafts.paths()
    chosen = [] if names else paths
    for name in names:
        is_id = re.fullmatch(r"inc-.+|(\d{4}-)?[0-9a-f]{6}", name)
        derived = [
            path
            for path in (paths if is_id else ())
            if any(f"-{one}".endswith(f"-{name}") for one in drafts.get(path).derived_from)
        ]
        chosen += derived or [_one_of(paths, name, "draft", "`sreagent knowledge drafts` lists them")]
    return [drafts.get(path) for path in dict.fromkeys(chosen)]


def start_draft(library: Library, name: str) -> Path:
    """A copy of a library file or a skill, for a person to edit."""
    drafts = Drafts(library)
    skills = [f"{SKILLS}{skill}/SKILL.md" for skill in library.skills]
    known = [*listing(library), *(path for path in (*skills, CATALOG_FILE) if drafts.in_library(path))]
    skill = f"{name.strip('/')}/SKILL.md"
    hint = f"a new file goes straight into {drafts.folder}"
    path = skill if skill in known else _one_of(known, name, "file", hint)
    if path not in drafts.paths():
        drafts.put(path, drafts.in_library(path) or "")
    return drafts.folder / path


def discard(workspace: "Workspace", names: Sequence[str]) -> list[str]:
    from sreagent.policy.identity import system_identity

    drafts = Drafts(workspace.library)
    # By its exact path even a draft that cannot be read can go.
    exact = [name for name in names if name in drafts.paths()]
    others = [name for name in names if name not in exact]
    paths = [*exact, *(draft.path for draft in (waiting(workspace.library, others) if others else ()))]
    for path in paths:
        workspace.audit.append("knowledge.discarded", path=path, by=system_identity())
        drafts.remove(path)
    return paths


def _one_of(paths: Collection[str], name: str, what: str, hint: str) -> str:
    """A path, or any end of one that only it has, with or without the extension."""
    if name in paths:
        return name
    ends = tuple(f"/{name.strip('/')}{suffix}".casefold() for suffix in ("", *MARKDOWN, ".yaml"))
    found = sorted(path for path in paths if f"/{path}".casefold().endswith(ends))
    if len(found) == 1:
        return found[0]
    if found:
        raise UsageError(f"{len(found)} {what}s have that name: {', '.join(found[:4])}")
    close = get_close_matches(name[:200], paths, n=1, cutoff=0.8)
    raise UsageError(f"there is no {what} {name!r}; " + (f"did you mean {close[0]}?" if close else hint))
