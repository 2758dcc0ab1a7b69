"""Token budgets without a tokenizer: a count that errs high, and a cut that respects it."""

CUT = "\n[cut]"


def count_tokens(text: str) -> int:
    return (len(text.encode(errors="replace")) + 1) // 2


def clip_tokens(text: str, limit: int) -> str:
    if count_tokens(text) <= limit:
        return text
    room = 2 * limit - len(CUT)
    return text.encode(errors="replace")[:room].decode(errors="ignore") + CUT if room >= 0 else ""
