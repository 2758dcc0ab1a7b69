"""Text from a cluster or an alert stays text: in a terminal, in Markdown and in Slack."""

import re

# Colours, cursor moves, titles and hyperlinks. They carry nothing worth reading.
_TERMINAL_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_LINE_BREAK = re.compile("\r\n?|[\u2028\u2029]")
# Controls, direction marks, invisible characters and halves of surrogate pairs.
# The joiners are left, since emoji and several scripts need them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff\ud800-\udfff"
    "\U000e0000-\U000e007f]"
)

# What a renderer would turn into a link without being asked.
_ADDRESS = re.compile(r"(?i)://|www\.|mailto:|xmpp:|@[\w-]+\.\w")
_WORD = re.compile(r"[`|]|[^\s`|]+")
# An underscore inside a word is no emphasis.
_INLINE_MARK = re.compile(r"[\\*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_BLOCK_MARK = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=[#>=]|[-+](?:[- ]|$)))")
_QUOTED = re.compile(r"(?<=“)(?<!\S“)([^“”` ][^“”`]*)(?=”[.,;:)]*(?: |$))")

_SLACK_MARKS = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "'"})
_SLACK_MENTION = re.compile(r"(?<![^\W_])@(?=\w)")
_SLACK_LINK = re.compile(r"(?i):(?=//)|(?<=\bmailto):|(?<=\bwww)\.")


def printable(text: str) -> str:
    """Newlines and tabs stay. Any other hidden character is spelt out, such as `\\x07`."""
    plain = _LINE_BREAK.sub("\n", _TERMINAL_ESCAPE.sub("", text))
    return _HIDDEN.sub(lambda hidden: ascii(hidden[0])[1:-1], plain)


def one_line(text: str, limit: int) -> str:
    """At most `limit` characters."""
    line = _joined(text)
    return line if len(line) <= limit else (line[: limit - 1].rstrip() + "…" if limit > 0 else "")


def markdown_text(text: str) -> str:
    """One line that is safe in a paragraph, a heading, a list item or a table cell."""
    line = _WORD.sub(_markdown_word, _joined(text))
    if line.endswith("\\"):
        # A table takes even an escaped backslash as escaping the cell's closing bar.
        line = line[:-2] + "&#92;"
    return _BLOCK_MARK.sub(r"\g<0>\\", line, count=1)


def markdown_quoting(text: str) -> str:
    """As `markdown_text`, but what stands in “quotes” becomes code. Not for a table cell."""
    parts = _QUOTED.split(_joined(text))
    return "".join(f"`{part}`" if place % 2 else markdown_text(part) for place, part in enumerate(parts))


def markdown_block(text: str) -> str:
    body = printable(text).rstrip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}text\n{body}\n{fence}"


def slack_text(text: str) -> str:
    """Safe whether it is posted through the API or pasted by a person, when `@here` alone would ring."""
    quiet = _SLACK_MENTION.sub("＠", printable(text).translate(_SLACK_MARKS))
    return _SLACK_LINK.sub(r"[\g<0>]", quiet)


def _joined(text: str) -> str:
    return " ".join(printable(text).split())


def _markdown_word(match: re.Match[str]) -> str:
    word = match[0]
    if word in "`|":
        return f"\\{word}"
    if _ADDRESS.search(word):
        # No escape stops every renderer from linking an address, but a code span does.
        return f"`{word}`"
    return _INLINE_MARK.sub(r"\\\g<0>", word)
