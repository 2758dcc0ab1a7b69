"""A pack's files as text in memory, so that what is checked is what is installed."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import yaml

from sreagent.contracts.errors import UsageError
from sreagent.contracts.text import one_line
from sreagent.library.note import FRONT_MATTER
from sreagent.paths import write_private

# A path with `/` between its parts, to the file's text.
Files = Mapping[str, str]

EVALS = "evals/"
MAX_FILES = 5000
MAX_FILE_BYTES = 256 * 2**10
MAX_RECORDING_BYTES = 8 * 2**20
MAX_PACK_BYTES = 64 * 2**20
MAX_DEPTH = 10
_MAX_NESTING = 40
# A repository's own files, which is neither checked nor installed.
_IGNORED = re.compile(
    r"(^|/)(\.git(hub|ignore|attributes|keep|lab-ci\.yml)?|\.DS_Store|\.editorconfig|Thumbs\.db)(/|$)"
)
_PLAIN_PART = re.compile(r"(?!\.+$)[\w.][\w .@+()-]*")


class FileLimits:
    """Refuses a file by its name, kind and size, before any of it is read."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._bytes = 0

    def admits(self, path: str, size: int, *, regular: bool) -> bool:
        if _IGNORED.search(path):
            return False
        self._bytes += size
        limit = MAX_RECORDING_BYTES if path.startswith(EVALS) else MAX_FILE_BYTES
        faults = {
            "is a link or a special file; a pack holds only plain files": not regular,
            "has a name that is not portable": not all(map(_PLAIN_PART.fullmatch, path.split("/"))),
            f"lies more than {MAX_DEPTH} folders deep": path.count("/") > MAX_DEPTH,
            "differs from another file only in letter case": path.casefold() in self._seen,
            f"is larger than {limit // 1024} KiB": size > limit,
            f"takes the pack past {MAX_PACK_BYTES // 2**20} MiB": self._bytes > MAX_PACK_BYTES,
            f"takes the pack past {MAX_FILES} files": len(self._seen) >= MAX_FILES,
        }
        if fault := next((fault for fault, holds in faults.items() if holds), None):
            raise UsageError(f"{one_line(path, 200)} {fault}")
        self._seen.add(path.casefold())
        return True


def read_files(folder: Path, *, evals: bool = True) -> dict[str, str]:
    tally = FileLimits()
    try:
        admitted = [
            path
            for path, entry in _walk(str(folder), "", evals)
            if tally.admits(
                path, entry.stat(follow_symlinks=False).st_size, regular=entry.is_file(follow_symlinks=False)
            )
        ]
        return {path: as_text(path, (folder / path).read_bytes()) for path in sorted(admitted)}
    except OSError as error:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None


def as_text(path: str, data: bytes) -> str:
    """Without a byte-order mark or CRLF, so that a checkout on any system has the same digest."""
    try:
        if b"\0" not in data:
            return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        pass
    raise UsageError(f"{path} is not UTF-8 text; a pack holds only text")


def require_plain_yaml(files: Files) -> None:
    """Aliases can make a small file huge, and deep nesting crashes the parser, so neither reaches it."""
    for path, text in files.items():
        front = FRONT_MATTER.match(text)
        depth, document = 0, text if path.endswith((".yaml", ".yml")) else front[1] if front else ""
        # Whoever reads the file reports a mistake in its syntax.
        with suppress(yaml.YAMLError):
            for event in yaml.parse(document, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
                depth += isinstance(event, yaml.CollectionStartEvent)
                depth -= isinstance(event, yaml.CollectionEndEvent)
                if depth > _MAX_NESTING or isinstance(event, yaml.AliasEvent):
                    raise UsageError(f"{path} uses a YAML alias, or nests more than {_MAX_NESTING} deep")


def write_files(files: Files, folder: Path) -> None:
    for path, text in files.items():
        write_private(folder / path, text)


def digest_of(files: Files) -> str:
    listing = (f"{hashlib.sha256(files[path].encode()).hexdigest()}  {path}\n" for path in sorted(files))
    return hashlib.sha256("".join(listing).encode()).hexdigest()


def seal_of(files: Files) -> str:
    """The recordings are left out, since no triage reads them."""
    return digest_of({path: text for path, text in files.items() if not path.startswith(EVALS)})


def _walk(folder: str, prefix: str, evals: bool) -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            path = prefix + entry.name
            if not entry.is_dir(follow_symlinks=False) or path.count("/") > MAX_DEPTH:
                yield path, entry
            elif not _IGNORED.search(path) and (evals or f"{path}/" != EVALS):
                yield from _walk(entry.path, f"{path}/", evals)
