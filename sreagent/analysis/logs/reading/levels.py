"""How grave a log line is: by the level that it states, or by its words. "Error" is defined here alone."""

import re
from enum import IntEnum

from ahocorasick_rs import AhoCorasick


class Level(IntEnum):
    INFO = 0
    WARNING = 1
    ERROR = 2
    FATAL = 3


def _table(**words: str) -> dict[str, Level]:
    return {word.strip(): Level[name.upper()] for name, text in words.items() for word in text.split(",")}


# In capitals, these are a level wherever they stand near the start.
_PLAIN = _table(
    info="trace, debug, dbg, debu, inf, info, notice, verbose, información, информация",
    warning="""warn, warning, wrn, warnung, avertissement, advertencia, aviso, avviso, avvertenza,
        waarschuwing, varning, advarsel, ostrzeżenie, uyari, предупреждение""",
    error="""err, erro, error, eror, severe, fehler, schwerwiegend, erreur, errore, grave, fout, błąd, hata,
        ошибка""",
    fatal="fatal, fata, ftl, crit, critical, panic, dpanic, emerg, emergency, kritisch, critique, crítico",
)
# These are one only in brackets or in a column of their own.
_SET_APART = _PLAIN | _table(
    info="trce, dbug, information, note, system, log, success, 信息, 情報, 정보",
    warning="deprecated, 警告, 경고",
    error="fail, 错误, 錯誤, 严重, エラー, 오류",
    fatal="alert",
)
# And these only as the value of a field. The numbers are pino's and bunyan's.
LEVELS = _SET_APART | _table(
    info="default, fine, finer, finest, silly, http, i, d, 10, 20, 30",
    warning="w, 40",
    error="e, 50",
    fatal="f, 60",
)
SYSLOG = ("emerg", "alert", "crit", "err", "warning", "notice", "info", "debug")

_STATED = re.compile(
    r"\b(?:level|severity|lvl)[\"']?[=:] ?[\"']?(?P<field>\w+)"
    r"|\b(?P<column>LOG(?=:| \[))"
    r"|(?:[\[\t<:]|\| ?|^(?=\w+ *\|))(?P<bracketed>[^\W\d]{2,14})(?= *[\]\t>|])"
    r"|(?:^(?:PHP )?|(?<=\] )|(?<=\]: ))(?P<opening>[^\W\d]{2,14})(?= error:|[:\t])"
    r"|\b(?P<capitals>[^\W\d_a-z]{3,14})\b|^(?P<klog>[IWEF])\d{4} |^[<%](?P<priority>\d{1,3})[>|]"
)
_MEANINGS = {"field": LEVELS, "klog": LEVELS, "capitals": _PLAIN}
# Before a colon, these begin an ordinary sentence.
_NO_OPENING = ("note", "system", "log", "success", "alert")

# Counts of nothing, empty error fields and settings are no failures.
_COUNTED = "(?:err[eo]|fail|timeout|retr|drop|reject|fehler|échec|ошиб)"
_NO_FAILURE = re.compile(
    r"\b(?:error|exception)[ _.-]?(?:reporting|handl\w+|track\w+|log\w*|pages?|budget|level)\b"
    r"|\b(?:0|no|zero|without|keine?|ohne|sans|aucune?|sin|sem|без) (?:\w+ )?"
    rf"{_COUNTED}\w*"
    rf"|\b\w++[\"']?[=:] ?[\"']?(?:0(?![\d.]*[1-9]| {_COUNTED}\w*+(?![=:]))"
    r"|null|<?nil|none|false|\"\"|\[\]|-(?!\w))"
    r"|timeout\w*[\"']?(?:[=:] ?| (?:is|of|set to) )[\"']?\d|/\w[\w./-]*|_(?:error|fail)\w*[\"']?[=:]"
    r"| = '\w+'|\bnoerror\b|\(allocation failure\)"
)
SIGNS = _table(
    error="""
    error, exception, err, errno, fatal, panic, panicked, traceback, fail, failed, failure, failing,
    fails, refused, refusing, denied, cannot, can't, could not, couldn't, unable to, timed out,
    unreachable, unavailable, crashed, corrupt, corrupted, killed, aborted, aborting, segfault,
    segmentation fault, rejected, forbidden, unauthorized, unauthorised, deadlock, giving up,
    out of memory, exhausted, econnrefused, econnreset, econnaborted, etimedout, not allowed,
    not permitted, unsuccessful, command not found, ❌,
    fehler, fehlgeschlagen, erreur, échec, échoué, falló, fallido, no se pudo, erro, falha, falhou,
    errore, fallito, mislukt, ошибка, не удалось, 失败, 失敗, 실패""",
    # Less than a failure.
    warning="""
    timeout, invalid, missing, not found, not set, not ready, not available, not responding,
    not configured, not defined, no such, expired, exceeded, exceeds, too many, too large, too long,
    too old, retrying, slow, stuck, blocked, dropped, dropping, mismatch, is empty, is full, is down,
    is required, lost, stale, throttled, degraded, unexpected, unknown, unsupported, malformed,
    falling back, still waiting, does not exist, does not match, no space, discarded, discarding,
    undefined, must be, did not, didn't""",
)
_SIGN_FINDER = AhoCorasick(SIGNS)
# These count at the end of a longer word too, as in KeyError.
_SUFFIXES = ("error", "exception", "fehler")
# From here on, scripts put no spaces between their words.
_UNSPACED = "\u3000"


def stated_level(text: str) -> Level | None:
    for match in _STATED.finditer(text, 0, 160):
        form = match.lastgroup or ""
        word = match[form].lower()
        if form == "priority":
            word = SYSLOG[int(word) % 8]
        level = _MEANINGS.get(form, _SET_APART).get(word)
        ordinary = word in _NO_OPENING if form == "opening" else form == "capitals" and not match[0].isupper()
        if level is not None and not ordinary:
            return level
    return None


def signs_of(message: str) -> tuple[str, ...]:
    """The words in it that speak of a failure."""
    lowered = message.lower()
    return _signs(lowered) and _signs(_NO_FAILURE.sub(" ", lowered))


def _signs(lowered: str) -> tuple[str, ...]:
    padded = f" {lowered.encode(errors='replace').decode()} "
    found = (
        padded[start:end]
        for _, start, end in _SIGN_FINDER.find_matches_as_indexes(padded, overlapping=True)
        if not _is_letter(padded[end])
        and (padded[start:end] in _SUFFIXES or not _is_letter(padded[start - 1]))
    )
    return tuple(dict.fromkeys(found))


def _is_letter(character: str) -> bool:
    return (character.isalnum() and character < _UNSPACED) or character == "_"
