"""A log in a few lines: its templates with counts, the most telling first, each shown by one real line."""

from datetime import UTC, datetime

from sreagent.analysis.logs.reading.entries import FRAME
from sreagent.analysis.logs.reading.lines import Level, without_stamp
from sreagent.analysis.logs.reading.scan import ContainerRun, LogMessage, Scan
from sreagent.contracts.clock import short_time
from sreagent.contracts.tokens import clip_tokens, count_tokens

# Of the 500 that a fork may return; the rest is for the closing line.
DESCRIPTION_TOKENS = 440
LINE_CHARACTERS = 200
TRACE_TOKENS = 300

_ANY_RUN = ContainerRun(None, datetime.max.replace(tzinfo=UTC))


def describe_logs(text: str, onset: datetime | None) -> str:
    scan = Scan(text, _ANY_RUN)
    if not scan.total:
        return "The log is empty."
    # Nothing can be called new in a log that itself starts after the onset.
    cut = onset if onset and scan.timed and scan.begins < onset else None

    def is_new(message: LogMessage) -> bool:
        return bool(cut and scan.time(message.entries[0]) >= cut)

    messages = sorted(
        scan.messages, key=lambda one: (-min(one.level, Level.ERROR), not is_new(one), -one.total)
    )
    span = f", {short_time(scan.begins, scan.ends)} to {short_time(scan.ends, scan.ends)}" * scan.timed
    lines = [f"{scan.total} entries in {len(messages)} templates{span}."]
    if cut:
        lines[0] += f" New since {short_time(cut, scan.ends)}: {sum(map(is_new, messages))}."
    elif onset:
        lines[0] += " The log shows nothing from before the onset, so what is new is unknown."
    room, shown = DESCRIPTION_TOKENS - count_tokens(lines[0]), 0
    for message in messages:
        first = message.entries[0]
        began = f", new at {scan.time(first):%H:%M:%S}" if is_new(message) else ""
        example = [without_stamp(line) for line in scan.entries.lines_of(first)]
        entry = f"- {message.total}x{began}: {_shown(example)}"
        entry = entry if shown else clip_tokens(entry, room - 1)
        room -= count_tokens(entry) + 1
        if room < 0:
            break
        lines.append(entry)
        shown += 1
    if rest := messages[shown:]:
        lines.append(
            f"Left out: {sum(one.total for one in rest)} entries in {len(rest)} templates, "
            f"{sum(one.level >= Level.ERROR for one in rest)} of them errors."
        )
    return "\n".join(lines)


def _shown(entry: list[str]) -> str:
    """A trace is whole if it fits. If not, its frames go before its messages do, and the last cause stays."""
    lines = [_ends(line.strip()) for line in entry]
    sizes = [count_tokens(line) + 3 for line in lines]
    if len(lines) == 1 or sum(sizes) <= TRACE_TOKENS:
        return "\n  ".join(lines)
    frames = [at for at, line in enumerate(entry) if FRAME.match(line)]
    messages = sorted(set(range(len(entry))) - set(frames), reverse=True)
    innermost = frames[::-1] if any("Traceback " in line for line in entry[:2]) else frames
    kept: set[int] = set()
    room = TRACE_TOKENS
    for at in dict.fromkeys((0, *messages[:1], *innermost[:1], *messages, *innermost)):
        if sizes[at] <= room:
            kept.add(at)
            room -= sizes[at]
    return "\n  ".join(
        [*(lines[at] for at in sorted(kept)), f"[{len(entry) - len(kept)} lines of it left out]"]
    )


def _ends(line: str) -> str:
    """A long line starts with its source and ends with its reason."""
    half = LINE_CHARACTERS // 2
    return f"{line[:half]} … {line[-half:]}" if len(line) > LINE_CHARACTERS else line
