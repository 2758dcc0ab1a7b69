"""Token budgets without a tokenizer: a count that errs high, and a cut that respects it.

A byte-level tokenizer never needs more than one token for a byte, so that is the price of everything but
letters. Letters are cheaper the more they look like words. Counting is a few passes of `bytes.count`.
"""

import bisect
import string

CUT = "[cut]"

# No token is counted for more characters than this, which bounds how much of a text a cut must look at.
_MAX_CHARACTERS_PER_TOKEN = 8


def _classes(**members: str) -> bytes:
    """A table that turns each byte into the letter of its class, or into a dot."""
    names = {ord(member): name for name, group in members.items() for member in group}
    return "".join(names.get(byte, ".") for byte in range(256)).encode()


_CASES = _classes(a=string.ascii_lowercase, A=string.ascii_uppercase, d=string.digits, _=" ")
_SOUNDS = _classes(c="bcdfghklmnprstvw", x="jqxz")


def count_tokens(text: str) -> int:
    data = text.encode(errors="surrogatepass")
    cases, sounds = b"." + data.translate(_CASES), data.translate(_SOUNDS)
    # A space joins the word after it.
    free = cases.count(b"a") + cases.count(b"_a") + cases.count(b"_A")
    words = sum(map(cases.count, (b".a", b"_a", b"da", b"AAa", b"aAa")))
    # Long words, rare letters and piled-up consonants mark names and random strings, which split finely.
    long = cases.count(b"a" * 5) + cases.count(b"a" * 7) + 2 * cases.count(b"a" * 10)
    odd = cases.count(b"daa") + sounds.count(b"x") + sounds.replace(b"x", b"c").count(b"ccc")
    return len(data) - free + words + long + odd


def clip_tokens(text: str, limit: int) -> str:
    """The text if it fits, or else its start and a marker, which together fit."""
    head = text[: max(limit + 1, 1) * _MAX_CHARACTERS_PER_TOKEN]
    if count_tokens(head) <= limit:
        return text
    ending = f"\n{CUT}"
    fitting = bisect.bisect_right(range(len(head)), limit, key=lambda end: count_tokens(head[:end] + ending))
    if not fitting:
        return ""
    kept = head[: fitting - 1]
    # End at a line, or failing that a word, unless that would give up half of the room.
    ends = (head.rfind(gap, len(kept) // 2, len(kept) + 1) for gap in "\n ")
    return kept[: next((end for end in ends if end >= 0), len(kept))] + ending
