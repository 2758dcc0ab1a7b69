"""New lines in a language whose words tell us nothing. Their place in the log may still show a failure."""

import re

from sreagent.analysis.logs.errors.course import TRAFFIC_ENTRIES
from sreagent.analysis.logs.reading.lines import Level
from sreagent.analysis.logs.reading.scan import LogMessage

LEAST_WORDS = 4

_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}(?=[\s.,:;!，。：]|$)")
_ENGLISH = re.compile(
    r"\b(?:the|to|of|for|from|with|is|are|was|has|not|and|on|at|by|ok|new|now|sent|done|user|request|job"
    r"|[a-z]{3,}(?:ed|ing))\b"
)


def is_foreign_news(message: LogMessage) -> bool:
    """It first appears amid the log's work, and is a sentence, but not in English."""
    if message.status or message.scan.positions[message.entries[0]] < TRAFFIC_ENTRIES:
        return False
    text = message.text[:400].lower()
    words = _WORD.findall(text)
    return (len(words) >= LEAST_WORDS or not "".join(words).isascii()) and not _ENGLISH.search(text)


def looks_like_a_failure(message: LogMessage) -> bool:
    """It has a level that we do not know, or has taken the place of a line that used to recur."""
    if message.template.line.has_level:
        return False
    scan, first = message.scan, message.entries[0]
    usual = [
        one for one in scan.messages if one.level is Level.INFO and one.entries[0] < first and one.total > 2
    ]
    tag = message.text.partition(" ")[0].strip("[]:")
    if tag.isalpha() and tag.isupper() and any(one.template.line.has_level for one in usual):
        return True
    return any(one.total >= TRAFFIC_ENTRIES and abs(one.entries[-1] - first) <= 5 for one in usual)
