"""Finds any of many substrings in one pass, so that more rules do not mean more passes over a log."""

from collections.abc import Iterable

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

_MOST_IN_A_TABLE = 2000


def one_byte_each(text: str) -> bytes:
    """What a search takes. Its positions then hold in the text too."""
    return text.encode("ascii", "replace")


class Substrings:
    """With `longest`, of those that overlap only the first and longest is found."""

    def __init__(self, substrings: Iterable[str], *, longest: bool = False) -> None:
        self.all = list(dict.fromkeys(substrings))
        self._overlapping = not longest
        kind = MatchKind.LeftmostLongest if longest else MatchKind.Standard
        # A full table is twice as quick to search, but needs memory for each character.
        table = (
            Implementation.DFA
            if sum(map(len, self.all)) <= _MOST_IN_A_TABLE
            else Implementation.ContiguousNFA
        )
        self._search = BytesAhoCorasick(map(one_byte_each, self.all), kind, table)

    def find(self, data: bytes) -> list[tuple[str, int]]:
        """Each substring with where it starts, in the order of the text."""
        found = self._search.find_matches_as_indexes(data, overlapping=self._overlapping)
        return [(self.all[index], start) for index, start, _ in found]
