"""The files of a folder or an archive, by name.

Nothing is extracted under its own name, so no entry can write anywhere. An archive's content goes into one
nameless temporary file, which is gone when we end, however we end: a dump is not redacted.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from sreagent.contracts.errors import UsageError
from sreagent.contracts.record import record

CHUNK_BYTES = 2**20
MAX_FILES = 200_000
MAX_UNPACKED_BYTES = 2 * 2**30

_ZIP = b"PK\x03\x04"
# By their first bytes. Each module has an `open`.
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}


@record
class Extent:
    """A run of bytes in a file, read only when it is asked for."""

    file: Path | IO[bytes]
    size: int
    start: int = 0
    # Tells a file from an earlier one of the same name and size.
    modified: int = 0

    def part(self, start: int, end: int) -> "Extent":
        start, end = max(start, 0), min(end, self.size)
        return replace(self, start=self.start + start, size=max(end - start, 0))

    def head(self, size: int) -> bytes:
        return self.part(0, size).read()

    def read(self) -> bytes:
        with self.file.open("rb") if isinstance(self.file, Path) else nullcontext(self.file) as file:
            return os.pread(file.fileno(), self.size, self.start)

    def chunks(self) -> Iterator[bytes]:
        return (self.part(at, at + CHUNK_BYTES).read() for at in range(0, self.size, CHUNK_BYTES))


class Spool:
    def __init__(self) -> None:
        self._size = 0

    def add(self, chunks: Iterable[bytes], declared_size: int = 0) -> Extent:
        start = self._size
        _check_size(start + declared_size)
        for chunk in chunks:
            self._size += self._file.write(chunk)
            _check_size(self._size)
        self._file.flush()
        return Extent(self._file, self._size - start, start)

    @cached_property
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile()


def file_extent(path: Path) -> Extent:
    status = path.stat()
    return Extent(path, status.st_size, modified=status.st_mtime_ns)


def folder_files(root: Path) -> dict[str, Extent]:
    """Someone else's snapshot must not read this machine's files through a link."""
    files: dict[str, Extent] = {}
    for folder, below, names in os.walk(root):
        below[:] = filter(_is_content, below)
        prefix = f"{folder}/"[len(str(root)) + 1 :]
        for name in filter(_is_content, names):
            path = Path(folder, name)
            if path.is_file() and (not path.is_symlink() or path.resolve().is_relative_to(root)):
                files[prefix + name] = file_extent(path)
        _check_count(len(files))
    return files


def is_archive(head: bytes) -> bool:
    return head.startswith((_ZIP, *_COMPRESSIONS)) or _is_tar(head)


def archive_files(path: Path, head: bytes, spool: Spool) -> dict[str, Extent]:
    """A zip, a tar that may be compressed, or one compressed file. Links are left out."""
    import lzma
    import tarfile
    import zipfile
    import zlib

    try:
        if head.startswith(_ZIP):
            return dict(_zip_files(path, spool))
        module = next((name for magic, name in _COMPRESSIONS.items() if head.startswith(magic)), "io")
        with import_module(module).open(path, "rb") as stream:
            head = stream.read(512)
            stream.seek(0)
            if _is_tar(head):
                return dict(_tar_files(stream, spool))
            return {} if b"\0" in head else {path.stem: spool.add(_chunks(stream))}
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError) as error:
        raise UsageError(f"it cannot be unpacked ({error})") from None
    except RuntimeError:
        raise UsageError("it needs a password, or uses a rare compression; unpack it first") from None


def _zip_files(path: Path, spool: Spool) -> Iterator[tuple[str, Extent]]:
    import stat
    import zipfile

    with zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
        _check_count(len(entries))
        _check_size(sum(entry.file_size for entry in entries))
        for entry in entries:
            if (name := _entry_name(entry.filename)) and not stat.S_ISLNK(entry.external_attr >> 16):
                with archive.open(entry) as stream:
                    yield name, spool.add(_chunks(stream))


def _tar_files(stream: IO[bytes], spool: Spool) -> Iterator[tuple[str, Extent]]:
    import tarfile

    guarded: Any = _SmallReads(stream)
    with tarfile.open(fileobj=guarded, mode="r:") as archive:
        for count, entry in enumerate(archive):
            _check_count(count)
            # An entry that is skipped has to be decompressed all the same.
            _check_size(entry.offset_data + entry.size)
            if entry.isfile() and (name := _entry_name(entry.name)) and (file := archive.extractfile(entry)):
                yield name, spool.add(_chunks(file), entry.size)


class _SmallReads:
    """tarfile reads a long name in one piece, of whatever size its header claims."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.seek, self.tell, self.seekable = stream, stream.seek, stream.tell, stream.seekable

    def read(self, size: int) -> bytes:
        if size > 2 * CHUNK_BYTES:
            raise UsageError("an entry's header is too large")
        _check_size(self.tell())
        return self._stream.read(size)


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, CHUNK_BYTES), b"")


def _is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar"


def _entry_name(name: str) -> str:
    """Empty for a folder, or for what is no content. Windows' own archiver writes backslashes."""
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    return "/".join(parts) if all(map(_is_content, parts)) and not name.endswith(("/", "\\")) else ""


def _is_content(name: str) -> bool:
    """Archivers and version control leave things such as __MACOSX, ._pods.json and .git."""
    return not name.startswith(".") and name != "__MACOSX"


def _check_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise UsageError(
            f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB; unpack it, and name the folder"
        )


def _check_count(count: int) -> None:
    if count > MAX_FILES:
        raise UsageError(f"it holds more than {MAX_FILES:,} files")
