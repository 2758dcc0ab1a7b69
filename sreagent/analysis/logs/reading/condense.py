"""Boils a log of any length down to a few thousand real lines, in bounded memory.

A short log stays whole. Of a long one, the end stays, and before it a sample of every template: its first
entry with what came just before, its last, and others at even steps. Each says how many it stands for.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress

from sreagent.analysis.logs.reading.entries import FRAME
from sreagent.analysis.logs.reading.lines import Level, without_stamp
from sreagent.analysis.logs.reading.templates import MAX_CACHED, REPEATS, Entries, Template, TemplateMiner

TAIL_LINES = 1000
CONTEXT_ENTRIES = 5
SAMPLES = 32
ENTRY_LINES = 60
LINE_CHARACTERS = 8000


@dataclass
class _Sampled:
    """One template's kept entries, by their number in the log, and how many each stands for."""

    weights: dict[int, int] = field(default_factory=dict)
    texts: dict[int, list[str]] = field(default_factory=dict)
    # The first entry, and those that stand before another template's first, are never thinned out.
    pinned: set[int] = field(default_factory=set)
    step: int = 1
    pending: int = 0

    def keep(self, number: int, lines: list[str]) -> None:
        self.weights[number], self.texts[number], self.pending = self.pending, _clipped(lines), 0

    def thin(self) -> None:
        """Every second sample hands its weight on to the next."""
        numbers = list(self.weights)
        for dropped, heir in zip(numbers[1::2], numbers[2::2], strict=False):
            if dropped not in self.pinned:
                self.weights[heir] += self.weights.pop(dropped)
                del self.texts[dropped]


class Condenser:
    def __init__(self, lines: int, characters: int, redact: Callable[[str], str] = str) -> None:
        self._redact = redact
        self._most_lines, self._most_characters = lines, characters
        self._miner = TemplateMiner()
        self._sampled: dict[Template, _Sampled] = {}
        self._holds_secret: dict[bytes, bool] = {}
        self._tail = ""
        self._entries = 0
        # How many kinds of entry there was no room for.
        self.dropped = 0

    def add(self, chunk: str) -> None:
        """Whole lines, oldest first."""
        self._tail += chunk
        if not self._entries and self._fits(self._tail.count("\n"), len(self._tail)):
            return
        entries = self._miner.read(self._tail)
        self._show_secrets(entries)
        end, first_line, room = len(entries.starts), len(entries.lines), self._most_characters // 4
        while end and len(entries.lines) - entries.starts[end - 1] <= TAIL_LINES:
            room -= sum(map(len, entries.lines[entries.starts[end - 1] : first_line]))
            if room < 0:
                break
            end -= 1
            first_line = entries.starts[end]
        self._sample(entries, end)
        self._tail = "\n".join(entries.lines[first_line:])

    def text(self) -> str:
        samples = [self._sampled[template] for template in sorted(self._sampled, key=lambda one: -one.level)]
        for _ in range(SAMPLES.bit_length() + 1):
            if self._has_room_for(samples):
                break
            for sample in samples:
                sample.thin()
        while samples and not self._has_room_for(samples):
            fewer = len(samples) * 9 // 10
            self.dropped += len(samples) - fewer
            del samples[fewer:]
        kept = sorted(
            (number, one.weights[number], one.texts[number]) for one in samples for number in one.texts
        )
        lines = [
            line
            for _, weight, (heading, *rest) in kept
            for line in (heading + REPEATS.format(weight - 1) * (weight > 1), *rest)
        ]
        return "\n".join([*lines, self._tail])

    def _show_secrets(self, entries: Entries) -> None:
        """A secret that a dropped line gives away may recur in one that stays, so redaction must see it.

        Redaction is slow. It gets one line of each shape, and every line of a shape that held a secret.
        """
        if len(self._holds_secret) > MAX_CACHED:
            self._holds_secret = {}
        lines = dict(zip(entries.shapes, entries.lines, strict=True))
        fresh = {shape: line for shape, line in lines.items() if shape not in self._holds_secret}
        text = "\n".join(fresh.values())
        unchanged = set(self._redact(text).split("\n"))
        self._holds_secret |= {shape: line not in unchanged for shape, line in fresh.items()}
        if any(map(self._holds_secret.__getitem__, lines)):
            self._redact(
                "\n".join(compress(entries.lines, map(self._holds_secret.__getitem__, entries.shapes)))
            )

    def _sample(self, entries: Entries, end: int) -> None:
        templates = entries.templates[:end]
        last = dict(zip(templates, range(end), strict=True))
        first = dict(zip(reversed(templates), reversed(range(end)), strict=True))
        fresh = [entry for template, entry in first.items() if template not in self._sampled]
        pinned = {
            entry - back
            for entry in fresh
            for back in range(CONTEXT_ENTRIES + 1 if templates[entry].level > Level.INFO else 1)
        }
        wanted = pinned | set(last.values())
        self._sampled |= {templates[entry]: _Sampled() for entry in fresh}
        for entry, sample in enumerate(map(self._sampled.__getitem__, templates)):
            sample.pending += entries.weights[entry]
            if sample.pending >= sample.step or entry in wanted:
                sample.keep(self._entries + entry, entries.lines_of(entry))
                if entry in pinned:
                    sample.pinned.add(self._entries + entry)
                if len(sample.weights) >= SAMPLES + len(sample.pinned):
                    sample.thin()
                    sample.step = max(sum(sample.weights.values()) * 2 // SAMPLES, 1)
        self._entries += end

    def _has_room_for(self, samples: list[_Sampled]) -> bool:
        lines = [line for sample in samples for text in sample.texts.values() for line in text]
        size = sum(len(line) + len(REPEATS) + 12 for line in lines)
        return self._fits(len(lines) + self._tail.count("\n") + 1, size + len(self._tail))

    def _fits(self, lines: int, characters: int) -> bool:
        return lines <= self._most_lines and characters <= self._most_characters


def _clipped(lines: list[str]) -> list[str]:
    """A long trace loses its deeper frames. An endless line is cut between words, never inside a secret."""
    if len(lines) > ENTRY_LINES:
        said = [line for line in lines[10:] if not FRAME.match(without_stamp(line))]
        lines = [*lines[:10], *said[-ENTRY_LINES:]]
    return [
        line if len(line) <= LINE_CHARACTERS else line[:LINE_CHARACTERS].rpartition(" ")[0] + " …"
        for line in lines
    ]
