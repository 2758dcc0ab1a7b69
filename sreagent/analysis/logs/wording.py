"""How programs say what they do about an error, and how much work waits. All in lower case."""

import re
from functools import lru_cache

from sreagent.analysis.logs.reading.lines import REMEMBERED_LINES
from sreagent.analysis.logs.reading.scan import LogMessage

# The first few attempts of a retry. One that has got further is not about to succeed.
EARLY_ATTEMPTS = 3

RETRIES = re.compile(
    r"\bretr(?:y|ying|ied)\b|\b(?:try|trying) (?:again|later)|back(?:ing)?[ -]?off|\battempt\W{1,2}\d"
)
DONE_BEFORE = re.compile(
    r"duplicate|uniqueviolation|already (?:exists|\w+ed|seen|sent|held)|idempoten|held by"
)
# One piece of work is taken out of the way of the rest.
SETS_ASIDE = re.compile(
    r"dead.?letter|\bdlq|\bdl[tx]\b|quarantin|manual review|\bpark(?:ed|ing) (?:the )?message"
)
FALLS_BACK = re.compile(
    r"fall(?:ing|s|en)?[ -]?back|fell back|\bskipp|\bignor|\bdeclined\b|\boptional\b"
    r"|\b(?:using|serving|served|keeping) .{0,20}(?:cache|default|previous|last)|continuing without"
    r"|\b(?:via|through|using|from) (?:the )?(?:backup|secondary|origin|database)"
)
# The program itself says that the work did not need what failed.
NOT_NEEDED = re.compile(r"\boptional\b|non-?(?:fatal|critical|essential)|best.effort|harmless|safely ignored")
# The work is put off, so the requests that succeed meanwhile say nothing of it.
DEFERS = re.compile(r"will (?:be )?(?:re)?tr[yi]|later|re-?queu|reschedul|next (?:run|tick|cycle)")
GIVES_UP = re.compile(
    r"g[ai]v(?:e|ing) up|exhausted|max\w* retries|all (?:\d+ )?(?:attempts|retries)|not retry"
)
LOSES_WORK = re.compile(
    r"\b(?:dropp(?:ed|ing)|discard\w+|abandon\w+|lost(?! connection)(?<!connection lost)|g[ai]v(?:e|ing) up"
    r"|not (?:be )?(?:saved|stored|sent|delivered|written|recorded))\b(?![\"']?[=:] ?0)"
)
LOADS = re.compile(
    r"\b(?:re)?load|refresh|\bpars(?:e|ed|ing)\b|\bconfig|\.(?:csv|json|ya?ml|toml|conf|txt)\b"
)
# A part of the program has ended or is switched off, which it says only once.
STOPS = re.compile(
    r"exception in thread|never retrieved|\b(?:died|stopp\w+|disabl\w+|exit\w+|halt\w+|no longer|will not)\b"
)
# It has no work to do.
IDLE = re.compile(
    r"nothing (?:to|new)|\bno (?:more|new|changes?|work|jobs?|messages?|tasks?|pending)\b|up.to.date"
    r"|unchanged|not (?:changed|modified|due|(?:the )?leader)|\b(?:idle|sleeping|standby)\b(?![=:])"
    r"|(?:queue|inbox) (?:is )?empty"
    r"|waiting for (?:\w+ )?(?:messages?|jobs?|tasks?|work|requests?|events?)"
)
# A long time in such a line is no slowness.
MEANT_TO_LAST = re.compile(
    r"long.?poll|/(?:poll|stream|watch)\b|event-stream|websocket|\bsse\b|\bsleep|uptime|\bexpir|(?:\b|_)age\b"
)
BACKLOG = r"lag|backlog|queue[ _-]?(?:depth|size|length)|pending|unacked|waiting(?=[\"']?[=:])"
_ATTEMPT = re.compile(r"\b(?:attempts?|retry|retries|try)\W{1,3}(\d+)\b(?! ?m?s\b|\.\d)")


def says(message: LogMessage, *wordings: re.Pattern[str]) -> bool:
    return _holds(message.text[:400], wordings)


@lru_cache(maxsize=REMEMBERED_LINES)
def _holds(text: str, wordings: tuple[re.Pattern[str], ...]) -> bool:
    return any(wording.search(text.lower()) for wording in wordings)


def says_it_copes(message: LogMessage) -> bool:
    attempt = _ATTEMPT.search(message.text[:400].lower())
    if says(message, GIVES_UP) or (attempt and int(attempt[1]) > EARLY_ATTEMPTS):
        return False
    return says(message, RETRIES, DONE_BEFORE, SETS_ASIDE, FALLS_BACK)
