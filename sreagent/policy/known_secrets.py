"""What one incident has masked, so that the same value is masked again where nothing gives it away.

The values stay in memory. What outlives the process is a keyed fingerprint of each, by which a later run
recognises the value when it meets it.
"""

import base64
import hashlib
import json
import os
import struct
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from urllib.parse import quote, unquote

from sreagent.policy.lazy_pattern import pattern
from sreagent.policy.secret_fields import Span
from sreagent.policy.secret_names import MASK, with_masks
from sreagent.policy.substrings import Substrings, one_byte_each

# A shorter value turns up by chance.
SHORTEST = 6
LONGEST = 4096
# Past this length a value is a token, which programs neither escape nor encode again.
_LONGEST_PASSWORD = 64
# So are the values of a text that holds more than this, one for each request.
_MOST_PASSWORDS = 500

# The value's longest word (its digest, length and place), then the value's own length and digest.
_FINGERPRINT = struct.Struct("<4sHHH8s")
FINGERPRINT_BYTES = _FINGERPRINT.size
_WORD = pattern(r"[A-Za-z0-9]+")
_WORDS_ONLY = bytes(byte if chr(byte).isalnum() and byte < 128 else 32 for byte in range(256))
_NAME_LIKE = pattern(r"[a-z0-9._/-]+|[A-Za-z_.-]+")
_PLAIN_WORDS = pattern(r"[A-Z]?[a-z_.-]+|[A-Z_]+|[\d.]+")
# Default passwords that are also the words of every log, and words that were only taken for a value.
_EVERYDAY = pattern(
    r"(?i)password|secret|default|example|postgres(?:ql)?|mariadb|mongodb|rabbitmq|elastic|grafana|keycloak|oracle"
    r"|database|[a-z]{1,12}(?:ed|ing|ion)|\d0+|0+"
)
_JOINED_BEFORE = pattern(r"(?<!\\)[A-Za-z0-9]\Z")
_PART_OF_NAME = pattern(r"[A-Za-z0-9][._-]|[._-][A-Za-z0-9]")
_CUT_WORD = pattern(r"\S{6,80}$")


class KnownSecrets:
    """Safe to share between threads. `save` gets the fingerprints of newly learned values."""

    def __init__(
        self, key: bytes = b"", saved: bytes = b"", save: Callable[[bytes], None] = lambda _new: None
    ) -> None:
        self._key = key or os.urandom(32)
        self._save = save
        self._lock = threading.RLock()
        self._values: set[str] = set()
        # Searches of falling size. Small ones are merged, so that none is rebuilt for each new value.
        self._searches: list[Substrings] = []
        # Short texts that hold none of the values known so far. Ids and names come by the thousand.
        self._clean: set[str] = set()
        self._name_parts: set[str] = set()
        self._unseen: dict[bytes, set[tuple[int, int, bytes]]] = defaultdict(set)
        self._unseen_lengths: set[int] = set()
        # A crash can leave the last one half written.
        saved = saved[: len(saved) - len(saved) % FINGERPRINT_BYTES]
        for word, word_length, offset, length, whole in _FINGERPRINT.iter_unpack(saved):
            self._unseen[word].add((offset, length, whole))
            self._unseen_lengths.add(word_length)
        # Rises with each new value: what was masked at a lower count may still hold one.
        self.count = 0

    def __bool__(self) -> bool:
        return bool(self._values or self._unseen)

    def learn(self, values: Iterable[str], names: Iterable[str] = ()) -> None:
        """A password that is also one of the `names`, as of a user, is masked only as a password."""
        with self._lock:
            self._name_parts.update(_WORD.findall(" ".join(names)))
            fresh = [value for value in values if value not in self._values and self._is_telling(value)]
            spellings = set(fresh)
            if len(fresh) <= _MOST_PASSWORDS:
                spellings.update(filter(self._is_telling, chain.from_iterable(map(_spellings, fresh))))
            if spellings := spellings - self._values:
                self._save(b"".join(map(self._fingerprint, spellings)))
                self._add(spellings)
                self.count += len(spellings)

    def mask(self, text: str) -> str:
        if not self or text in self._clean:
            return text
        data = one_byte_each(text)
        with self._lock:
            if self._unseen:
                self._recognise(text, data)
            searches, clean = list(self._searches), self._clean
        found = [hit for search in searches for hit in search.find(data)]
        if not found and len(text) <= _LONGEST_PASSWORD:
            clean.add(text)
        spans = [
            (start, start + len(value))
            for value, start in found
            if text.startswith(value, start) and self._stands_alone(text, start, start + len(value))
        ]
        return with_masks(text, spans)

    def mask_with_cuts(self, text: str) -> str:
        """For our own sentences, in which a quoted line may end in the middle of a value."""
        text = self.mask(text)
        return with_masks(text, self._cut_values(text)) if "…" in text else text

    def tag(self, text: str) -> str:
        """Tells two masked values apart within the incident, and says nothing of either."""
        return self._digest(text.encode(errors="replace"), 3).hex()

    def _is_telling(self, value: str) -> bool:
        usable = SHORTEST <= len(value) <= LONGEST and MASK not in value and _WORD.search(value)
        return bool(usable) and not _EVERYDAY.fullmatch(value) and not self._is_name(value)

    def _is_name(self, value: str) -> bool:
        return bool(_NAME_LIKE.fullmatch(value)) and self._name_parts.issuperset(_WORD.findall(value))

    def _stands_alone(self, text: str, start: int, end: int) -> bool:
        """A value that could be part of a longer word or number counts only on its own."""
        value, before, after = text[start:end], text[max(0, start - 2) : start], text[end : end + 2]
        if self._is_name(value):
            return False
        if not _PLAIN_WORDS.fullmatch(value):
            return True
        joined = _JOINED_BEFORE.search(before) or after[:1].isalnum()
        return not (joined or _PART_OF_NAME.fullmatch(before) or _PART_OF_NAME.fullmatch(after))

    def _cut_values(self, text: str) -> Iterator[Span]:
        at = 0
        for piece in text.split("…")[:-1]:
            at += len(piece)
            if word := _CUT_WORD.search(piece[-80:]):
                starts = {word[0][cut:] for cut in range(len(word[0]) - SHORTEST + 1)}
                with self._lock:
                    heads = tuple(starts)
                    values = [value for value in self._values if value.startswith(heads)]
                cuts = [len(head) for head in heads for value in values if value.startswith(head)]
                if cuts and not _PLAIN_WORDS.fullmatch(text[at - max(cuts) : at]):
                    yield at - max(cuts), at
            at += 1

    def _add(self, values: set[str]) -> None:
        self._clean = set()
        self._values |= values
        batch = list(values)
        while self._searches and len(self._searches[-1].all) <= 2 * len(batch):
            batch += self._searches.pop().all
        self._searches.append(Substrings(batch, longest=True))

    def _recognise(self, text: str, data: bytes) -> None:
        """Takes up the values that an earlier run masked and that stand in this text."""
        words = set(data.replace(b"\\n", b" ").replace(b"\\t", b" ").translate(_WORDS_ONLY).split())
        lengths = self._unseen_lengths
        hits = [word for word in words if len(word) in lengths and self._digest(word, 4) in self._unseen]
        found = set()
        for word, at in Substrings(map(bytes.decode, hits), longest=True).find(data) if hits else ():
            waiting = self._unseen.get(digest := self._digest(word.encode(), 4), set())
            for offset, length, whole in list(waiting):
                value = text[max(0, at - offset) : at - offset + length]
                if self._digest(one_byte_each(value), 8) == whole:
                    found.add(value)
                    waiting.remove((offset, length, whole))
            if not waiting:
                self._unseen.pop(digest, None)
        if found := found - self._values:
            self._add(found)

    def _fingerprint(self, value: str) -> bytes:
        word = max(_WORD.findall(value), key=len)
        digests = self._digest(word.encode(), 4), self._digest(one_byte_each(value), 8)
        return _FINGERPRINT.pack(digests[0], len(word), value.index(word), len(value), digests[1])

    def _digest(self, data: bytes, size: int) -> bytes:
        return hashlib.blake2s(data, digest_size=size, key=self._key).digest()


def _spellings(value: str) -> Iterator[str]:
    """As it stands in a URL, in JSON, in base64, cut by PHP, and inside a login that was in base64."""
    if len(value) > _LONGEST_PASSWORD or not value.isprintable():
        return
    yield base64.b64encode(value.encode()).decode().rstrip("=")
    if len(value) > 15:
        yield f"{value[:15]}..."
    with suppress(ValueError):
        login = base64.b64decode(value, validate=True).decode("ascii")
        if login.isprintable():
            yield login.partition(":")[2] or login
    if not value.isalnum():
        with suppress(ValueError):
            yield json.loads(f'"{value}"')
        in_json = json.dumps(value)[1:-1]
        by_go = in_json.replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")
        yield from (unquote(value), quote(value, safe=""), in_json, json.dumps(in_json)[1:-1], by_go)
