"""The audit log: JSON lines, each naming the hash of the one before it.

A chain cannot show that its own end was cut off, so a second file, `head`, holds the last record's
number and hash. Locking that file also serialises writers. Hooks import this module: keep it light.
"""

import fcntl
import functools
import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sreagent.contracts.clock import rfc3339, utc_now
from sreagent.contracts.errors import SreagentError
from sreagent.paths import private_folder

MAX_FIELD_CHARACTERS = 1000
GENESIS = "0" * 64
PRUNED = "audit.pruned"
ACKNOWLEDGED = "audit.acknowledged"
_CARRIED = "before the pruning of "
# Cutting the log verifies and copies all of it, so one larger than this is cut only once a day.
LARGE_BYTES = 20_000_000
# What the server adds to a worker's record, so that the worker's own chain can be verified there too.
_ORIGIN = ("worker", "worker_key", "worker_seq", "worker_at", "worker_prev", "worker_hash")


class Record(NamedTuple):
    seq: int
    at: str
    event: str
    fields: dict[str, str | int]
    prev: str
    hash: str

    def sealed(self) -> "Record":
        return self._replace(hash=hashlib.sha256(json.dumps(self[:-1]).encode()).hexdigest())

    def line(self) -> bytes:
        return json.dumps(self._asdict()).encode() + b"\n"

    @property
    def worker_key(self) -> str:
        """Empty unless the record was collected from a worker."""
        return str(self.fields.get("worker_key", ""))

    def original(self) -> "Record":
        """A collected record as its worker wrote it."""
        seq, at, prev, seal = (self.fields.get(name, "") for name in _ORIGIN[2:])
        fields = {name: value for name, value in self.fields.items() if name not in _ORIGIN}
        return Record(seq if isinstance(seq, int) else 0, str(at), self.event, fields, str(prev), str(seal))


class Verification(NamedTuple):
    records: int
    last_hash: str
    # Empty when the log is whole.
    faults: tuple[str, ...]
    # Those of `faults` that are in a worker's chain and not in this log's own.
    worker_faults: tuple[str, ...] = ()
    # Workers' faults that a person has acknowledged, and which no longer count.
    acknowledged: tuple[str, ...] = ()


class _Head(NamedTuple):
    seq: int = 0
    hash: str = GENESIS
    size: int = 0


def digest(payload: str | bytes) -> str:
    """What the log holds in place of a payload."""
    data = payload.encode(errors="backslashreplace") if isinstance(payload, str) else payload
    return "sha256:" + hashlib.sha256(data).hexdigest()


class AuditLog:
    def __init__(self, home: Path, trace_id_of: Callable[[str], str] = lambda _incident: "") -> None:
        self.path = home / "audit" / "log.jsonl"
        self._trace_id_of = functools.lru_cache(256)(trace_id_of)

    def append(self, event: str, /, **fields: str | int) -> None:
        """Callers redact free text first. A long value is cut, and its digest kept."""
        if (incident := fields.get("incident")) and (trace := self._trace_id_of(str(incident))):
            fields["trace"] = trace
        with self._locked() as (head_file, log):
            _append(head_file, log, event, {name: _bounded(value) for name, value in fields.items()})

    def collect(self, worker: str, key: str, records: Iterable[Record]) -> None:
        """Adds a worker's records as they are. Whatever is wrong with them stays, for `verify` to show."""
        with self._locked() as (head_file, log):
            for record in records:
                origin: tuple[str | int, ...] = (worker, key, record.seq, record.at, record.prev, record.hash)
                fields = record.original().fields | dict(zip(_ORIGIN, origin, strict=True))
                _append(head_file, log, record.event, fields)

    def last_collected(self) -> dict[str, str]:
        """The hash of each worker's latest record here, by the worker's key."""
        with self._snapshot() as (_, lines):
            # Parsing each line would keep a large team's workers waiting.
            mark = b'"worker_key": "'
            latest = {line.rpartition(mark)[2].partition(b'"')[0]: line for line in lines if mark in line}
        return {one.worker_key: one.original().hash for one in map(parse_record, latest.values()) if one}

    def records_after(self, last_hash: str, most_bytes: int) -> list[Record] | None:
        """From the start if `last_hash` is empty. None if the log has no trace of that record."""
        import mmap

        with self._locked() as (head_file, log):
            if _settled_head(head_file, log).hash == last_hash:
                return []
            if not log.seek(0, os.SEEK_END):
                return None if last_hash else []
            with mmap.mmap(log.fileno(), 0, access=mmap.ACCESS_READ) as text:
                end = f'"hash": {json.dumps(last_hash)}}}\n'.encode()
                if last_hash and (found := text.rfind(end)) >= 0:
                    text.seek(found + len(end))
                # Retention may have dropped it, and nothing after it.
                elif last_hash and text.find(f'"prev": {json.dumps(last_hash)}'.encode()) < 0:
                    return None
                records = []
                for record in filter(None, map(parse_record, iter(text.readline, b""))):
                    records.append(record)
                    if (most_bytes := most_bytes - len(record.line())) <= 0:
                        break
                return records

    def records(self) -> Iterator[Record]:
        """Oldest first. A damaged line is an error, so that an export is never silently short."""
        with self._snapshot() as (_, lines):
            for number, line in enumerate(lines, 1):
                record = parse_record(line)
                if record is None:
                    raise SreagentError(
                        f"{self.path}, line {number}, is damaged; run `sreagent audit verify`"
                    )
                yield record

    def verify(self) -> Verification:
        with self._snapshot() as (head, lines):
            return _verify(head, lines)

    def prune(self, before: datetime) -> int:
        """Drop older records and return how many. A new record vouches for where the chain now starts."""
        with self._snapshot() as (head, lines):
            oldest = next(filter(None, map(parse_record, lines)), None)
        if oldest is None or oldest.at >= rfc3339(before - timedelta(days=head.size > LARGE_BYTES)):
            return 0
        # Otherwise retention would wipe out the traces of an edit. It takes long, so writers go on meanwhile.
        found = self.verify()
        # The log's own come first, and are kept apart so that no acknowledgement covers one.
        own = found.faults[: len(found.faults) - len(found.worker_faults)]
        carried = {"fault": next(iter(own), ""), "worker_fault": next(iter(found.worker_faults), "")}
        with self._locked() as (head_file, log):
            count, size, last = _expired(log, rfc3339(before))
            if last is None:
                return 0
            note: dict[str, str | int] = {"records": count, "through": last.hash}
            note |= {name: _bounded(fault) for name, fault in carried.items()}
            head = _append(head_file, log, PRUNED, note)
            log.seek(size)
            draft = self.path.with_suffix(".draft")
            with open(draft, "wb", opener=_open_private) as kept:
                kept.writelines(log)
                kept.flush()
                os.fsync(kept.fileno())
            draft.replace(self.path)
            _write_head(head_file, head._replace(size=head.size - size))
            return count

    @contextmanager
    def _locked(self) -> Iterator[tuple[int, BinaryIO]]:
        try:
            head_file = _open_private(private_folder(self.path.parent) / "head", os.O_RDWR | os.O_CREAT)
            try:
                fcntl.flock(head_file, fcntl.LOCK_EX)
                with open(self.path, "a+b", opener=_open_private) as log:
                    yield head_file, log
            finally:
                os.close(head_file)
        except OSError as error:
            raise SreagentError(f"cannot write the audit log {self.path}: {error.strerror}") from error

    @contextmanager
    def _snapshot(self) -> Iterator[tuple[_Head, Iterator[bytes]]]:
        """The log as it stands now. A slow reader, such as a pager, holds up no writer."""
        with self._locked() as (head_file, log):
            head = _settled_head(head_file, log)
            size = log.seek(0, os.SEEK_END)
            reader = self.path.open("rb")
        with reader:
            yield head, iter(lambda: reader.readline(size - reader.tell()), b"")


def _open_private(path: str | Path, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _append(head_file: int, log: BinaryIO, event: str, fields: dict[str, str | int]) -> _Head:
    head = _settled_head(head_file, log)
    record = Record(head.seq + 1, rfc3339(utc_now()), event, fields, head.hash, "").sealed()
    log.seek(0, os.SEEK_END)
    log.write(record.line())
    log.flush()
    head = _Head(record.seq, record.hash, log.tell())
    _write_head(head_file, head)
    return head


def _bounded(value: str | int) -> str | int:
    if isinstance(value, str) and len(value) > MAX_FIELD_CHARACTERS:
        return f"{value[:MAX_FIELD_CHARACTERS]}... {digest(value)}"
    return value


def _write_head(head_file: int, head: _Head) -> None:
    # Fixed width, so that one write replaces all of it.
    os.pwrite(head_file, f"{head.seq:020} {head.hash} {head.size:020}\n".encode(), 0)


def _settled_head(head_file: int, log: BinaryIO) -> _Head:
    """The head, after making good an append that a crash or a full disk interrupted.

    Any other mismatch stays: the next record chains to the head, and `verify` shows the break.
    """
    try:
        seq, last_hash, size = os.pread(head_file, 128, 0).decode().split()
        head = _Head(int(seq), last_hash, int(size))
    except ValueError:
        head = _Head()
    end = log.seek(0, os.SEEK_END)
    if end == head.size:
        return head
    log.seek(max(min(head.size, end) - 1, 0))
    at_line_start = head.size == 0 or log.read(1) == b"\n"
    extra = log.read()
    record = parse_record(extra)
    if record and record.prev == head.hash:
        head = _Head(record.seq, record.hash, end)
        _write_head(head_file, head)
    elif at_line_start and extra and b"\n" not in extra:
        log.truncate(head.size)
    elif end and os.pread(log.fileno(), 1, end - 1) != b"\n":
        log.write(b"\n")
        log.flush()
    return head


def parse_record(line: bytes) -> Record | None:
    try:
        record = Record(**json.loads(line))
    except (ValueError, TypeError):
        return None
    well_typed = tuple(map(type, record)) == (int, str, str, dict, str, str)
    return record if well_typed and record.line() == line else None


def _expired(log: BinaryIO, cutoff: str) -> tuple[int, int, Record | None]:
    """How many lines and bytes at the start of the log are too old, and the last such record."""
    count, size, last = 0, 0, None
    log.seek(0)
    for number, line in enumerate(log, 1):
        if record := parse_record(line):
            if record.at >= cutoff:
                break
            count, size, last = number, log.tell(), record
    return count, size, last


def _verify(head: _Head, lines: Iterator[bytes]) -> Verification:
    faults: list[str] = []
    starts = {GENESIS}
    workers = _WorkerChains()
    first = last = None
    number = 0
    for number, line in enumerate(lines, 1):
        record = parse_record(line)
        if record is None:
            faults.append(f"line {number} is not an audit record")
            continue
        if record != record.sealed():
            faults.append(f"record {record.seq} was edited")
        elif last and record.prev != last.hash:
            faults.append(f"records are missing or out of order between {last.seq} and {record.seq}")
        if record.worker_key:
            workers.follow(record)
        elif record.event == ACKNOWLEDGED:
            workers.acknowledge()
        elif record.event == PRUNED:
            starts.add(str(record.fields.get("through")))
            faults += _carried(record, "fault")
            workers.note("", _carried(record, "worker_fault"))
        first, last = first or record, record
    if first and first.prev not in starts:
        faults.insert(0, f"the records before {first.seq} are missing")
    last_seq, last_hash = (last.seq, last.hash) if last else (0, GENESIS)
    if last_hash != head.hash:
        faults.append(f"the log ends at record {last_seq}, but its head file expects record {head.seq}")
    theirs, settled = workers.faults(acknowledged=False), workers.faults(acknowledged=True)
    return Verification(number, last_hash, (*dict.fromkeys(faults), *theirs), theirs, settled)


def _carried(pruning: Record, name: str) -> list[str]:
    """A fault keeps the time of the first pruning that met it, however many follow."""
    fault = str(pruning.fields.get(name, ""))
    return [fault if fault.startswith(_CARRIED) else f"{_CARRIED}{pruning.at}: {fault}"] if fault else []


class _WorkerChains:
    def __init__(self) -> None:
        self._furthest: dict[str, Record] = {}
        # Whether it is acknowledged, by the worker's key and the fault.
        self._faults: dict[tuple[str, str], bool] = {}

    def follow(self, collected: Record) -> None:
        self.note(collected.worker_key, _worker_faults(collected, self._furthest))

    def note(self, key: str, faults: Iterable[str]) -> None:
        """Each counts once, though a worker tells of one in its log whenever it prunes."""
        for fault in faults:
            self._faults.setdefault((key, fault), False)

    def acknowledge(self) -> None:
        """A broken chain starts afresh, since its numbers may have."""
        for key in {key for (key, _), acknowledged in self._faults.items() if not acknowledged}:
            self._furthest.pop(key, None)
        self._faults = dict.fromkeys(self._faults, True)

    def faults(self, *, acknowledged: bool) -> tuple[str, ...]:
        return tuple(fault for (_, fault), state in self._faults.items() if state is acknowledged)


def _worker_faults(collected: Record, latest: dict[str, Record]) -> Iterator[str]:
    """`latest` has each worker's furthest record. Its chain may start anywhere, as retention cuts it."""
    record, last = collected.original(), latest.get(collected.worker_key)
    worker = f"worker {collected.fields.get('worker')}"
    if last and record.seq <= last.seq:
        yield f"{worker}: record {record.seq} is repeated or out of order"
        return
    if record != record.sealed():
        yield f"{worker}: record {record.seq} was edited"
        # The edit may be to its number.
        record = record._replace(seq=last.seq + 1 if last else 0)
    elif last and record.prev != last.hash:
        yield f"{worker}: records are missing or rewritten between {last.seq} and {record.seq}"
    fault = str(record.fields.get("fault", ""))
    if record.event.startswith("audit.") and fault and not fault.startswith(_CARRIED):
        yield f"{worker}: {fault}"
    latest[collected.worker_key] = record
