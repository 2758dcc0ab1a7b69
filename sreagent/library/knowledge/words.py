"""Text as SQLite's full-text search needs it. It knows neither Chinese words nor CamelCase."""

import re
import sqlite3
import unicodedata
from collections.abc import Mapping
from contextlib import closing

from sreagent.contracts.text import one_line

TOKENIZER = "porter unicode61 remove_diacritics 2"

# Scripts written without spaces. Each character is indexed alone, and asked for with its neighbour.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
_RUN = re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+)")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_FILLER = re.compile(
    "an?|about|and|any|anything|are|at|be|been|but|by|can|could|did|do|does|for|from|had|has|have|how|i|in|is"
    "|its?|me|not|of|on|or|please|really|say|should|show|so|tell|that|the|there|this|to|was|we|were|what|when"
    "|where|which|who|why|with|would|you"
)
_MOST_TERMS = 48


def is_filler(word: str) -> bool:
    return bool(_FILLER.fullmatch(word))


def words_of(text: str) -> list[str]:
    """What to look for: words, the parts of CamelCase names, and pairs of Chinese characters."""
    words = []
    for unspaced, word in _runs(text):
        words += [unspaced[at : at + 2] for at in range(len(unspaced) - 1 or 1)] if unspaced else _forms(word)
    return list(dict.fromkeys([word for word in words if not is_filler(word)] or words))


def indexed(text: str) -> str:
    return " ".join(" ".join(unspaced or _forms(word)) for unspaced, word in _runs(text))


def any_word(text: str) -> str:
    """A query in which nothing that was typed is an operator. Empty if there is no word."""
    return " OR ".join(map(phrase, words_of(text)[:_MOST_TERMS]))


def phrase(text: str) -> str:
    """A query for these words in this order."""
    return '"' + " ".join(" ".join(unspaced) or word for unspaced, word in _runs(text)) + '"'


def best_matches(texts: Mapping[str, str], query: str, limit: int) -> list[str]:
    """The names of the texts that match best, for a few that are not worth an index on disk."""
    if not (wanted := any_word(query)):
        return []
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"create virtual table texts using fts5(name unindexed, body, tokenize='{TOKENIZER}')")
        db.executemany("insert into texts values (?, ?)", ((name, indexed(texts[name])) for name in texts))
        rows = db.execute("select name from texts(?) order by rank, name limit ?", (wanted, limit))
        return [name for (name,) in rows]


def best_line(text: str, query: str, besides: str) -> str:
    """The line with the most of the query's words, to show under a hit."""
    stems = [stem(word) for word in words_of(query)[:_MOST_TERMS]]
    lines = (line.replace("**", "").strip("#>*- \t") for line in text.splitlines())
    scored = ((sum(word in line.lower() for word in stems), line) for line in lines if besides not in line)
    score, line = max(scored, key=lambda pair: pair[0], default=(0, ""))
    start = min((at for word in stems if (at := line.lower().find(word)) >= 0), default=0)
    return one_line(line if start < 100 else f"…{line[start - 30 :]}", 150) if score else ""


def stem(word: str) -> str:
    return re.sub(r"(?<=[a-z]{4})(ing|ed|es|s|e)$", "", word) if word.isalpha() else word


def _runs(text: str) -> list[tuple[str, str]]:
    return _RUN.findall(unicodedata.normalize("NFKC", text))


def _forms(word: str) -> list[str]:
    lower = word.lower()
    parts = [] if word[1:] == lower[1:] else _HUMP.sub(" ", word).lower().split()
    return [lower, *parts] if len(parts) > 1 else [lower]
