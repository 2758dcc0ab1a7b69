"""The full-text index: a cache that follows the files at every use, and can be deleted at any time."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar

from sreagent.contracts.documents import read_text
from sreagent.contracts.errors import UsageError
from sreagent.contracts.record import record
from sreagent.contracts.session import Phase
from sreagent.library.knowledge.tree import LARGEST_FILE, File, is_markdown, listing
from sreagent.library.knowledge.words import TOKENIZER, any_word, indexed
from sreagent.library.loader import Library
from sreagent.library.note import Note, parts_of
from sreagent.paths import private_folder

T = TypeVar("T")
# By where a file lies: its path in the library, and the file.
_Listed = dict[str, tuple[str, File]]

# The number changes with the schema, and with what `parts_of` or `indexed` make of a file.
INDEX_FILE = "cache/knowledge-1.db"
_BUSY_SECONDS = 20
_SCHEMA = f"""
create table if not exists synced (fingerprint text);
create table if not exists files (location text primary key, stamp text) without rowid;
create table if not exists parts (id integer primary key, location text, phases text, path text, title text);
create index if not exists parts_of_file on parts (location);
create virtual table if not exists words using fts5(topic, body, tokenize='{TOKENIZER}');
"""
_SEARCH = """
select location, path, title from words join parts on parts.id = words.rowid
where words match ? and instr(phases, ?) and substr(path, 1, ?) = ? order by bm25(words, 8, 1), path
"""


@record
class Hit:
    # Empty for a case of which only the signature is open.
    path: str
    title: str
    origin: str


def search(library: Library, text: str, phase: Phase, limit: int) -> list[Hit]:
    """The best matches first, among what the phase opens."""
    return matches(library, [any_word(text)], phase, limit, under="")


def matches(library: Library, queries: Iterable[str], phase: Phase, limit: int, under: str) -> list[Hit]:
    """The hits of each query in turn. Queries come from `words`, never from a person."""

    def ask(db: sqlite3.Connection, files: _Listed) -> list[Hit]:
        def hits() -> Iterator[Hit]:
            seen = set()
            for query in filter(None, asked):
                for location, path, title in db.execute(_SEARCH, (query, phase.value, len(under), under)):
                    if location in files and location not in seen:
                        seen.add(location)
                        name, file = files[location]
                        if library.opens(name, file.location):
                            yield Hit(path, title, file.origin)

        return list(islice(hits(), limit))

    asked = list(queries)
    return _with_index(library, ask)


def titles(library: Library) -> dict[str, str]:
    """Of every Markdown file that can be read."""

    def ask(db: sqlite3.Connection, files: _Listed) -> dict[str, str]:
        rows = db.execute("select location, path, title from parts where instr(phases, 'C')")
        return {path: title for location, path, title in rows if location in files}

    return _with_index(library, ask)


def _with_index(library: Library, ask: Callable[[sqlite3.Connection, _Listed], T]) -> T:
    notes = {path: file for path, file in listing(library).items() if is_markdown(path)}

    def using(place: Path | str) -> T:
        with closing(sqlite3.connect(place, timeout=_BUSY_SECONDS, isolation_level=None)) as db:
            db.executescript(_SCHEMA)
            _sync(db, notes)
            return ask(db, {file.entry.path: (path, file) for path, file in notes.items()})

    cache = library.home / INDEX_FILE
    try:
        private_folder(cache.parent)
        if not cache.exists():
            cache.touch(mode=0o600)
        return using(cache)
    except (OSError, sqlite3.OperationalError):
        pass
    except sqlite3.DatabaseError:
        with suppress(OSError):
            cache.unlink()
    # A full disk or a damaged cache makes a search slow, and no more than that.
    return using(":memory:")


def _sync(db: sqlite3.Connection, notes: dict[str, File]) -> None:
    stamps = {file.entry.path: f"{_stamp(file)} {path}" for path, file in notes.items()}
    fingerprint = hashlib.blake2b("\0".join([*stamps, *stamps.values()]).encode(errors="replace")).hexdigest()
    if db.execute("select 1 from synced where fingerprint = ?", (fingerprint,)).fetchall():
        return
    with db:
        db.execute("begin immediate")
        known = dict(db.execute("select location, stamp from files"))
        for location, stamp in known.items():
            # A file that is not listed may belong to another incident's pack, and stays while it exists.
            if stamps[location] != stamp if location in stamps else not Path(location).exists():
                db.execute(
                    "delete from words where rowid in (select id from parts where location = ?)", (location,)
                )
                db.execute("delete from parts where location = ?", (location,))
                db.execute("delete from files where location = ?", (location,))
        for path, file in notes.items():
            if known.get(file.entry.path) != stamps[file.entry.path]:
                db.execute("insert into files values (?, ?)", (file.entry.path, stamps[file.entry.path]))
                with suppress(UsageError, OSError):
                    _add(db, path, file)
        db.execute("delete from synced")
        db.execute("insert into synced values (?)", (fingerprint,))


def _stamp(file: File) -> str:
    """With the change time, which a copy that keeps the modification time cannot keep."""
    try:
        status = file.entry.stat()
    except OSError:
        return "gone"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _add(db: sqlite3.Connection, path: str, file: File) -> None:
    if file.entry.stat().st_size > LARGEST_FILE:
        return
    for part in parts_of(Note.parse(path, read_text(file.location))):
        row = (file.entry.path, str(part.phases), part.path, part.title)
        added = db.execute("insert into parts values (null, ?, ?, ?, ?)", row).lastrowid
        words = (added, indexed(part.topic), indexed(part.body))
        db.execute("insert into words (rowid, topic, body) values (?, ?, ?)", words)
