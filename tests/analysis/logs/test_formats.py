"""The default output of common programs, as formats.txt has it."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from sreagent.analysis.logs.scan import ContainerRun, Scan

AT = datetime(2026, 3, 1, 3, 0, 7, tzinfo=UTC)
RUN = ContainerRun(AT - timedelta(hours=1), AT + timedelta(minutes=5))
TABLE = Path(__file__).with_name("formats.txt").read_text().replace("\\e", "\x1b")
PROGRAMS = {
    name: re.findall(r"^> (\w+): ([^\n]*)\n(.*?)(?=^> |\Z)", entries, re.MULTILINE | re.DOTALL)
    for name, _, entries in (part.partition("\n") for part in TABLE.split("\n## ")[1:])
}


@pytest.mark.parametrize("stamp", ["", "2026-03-01T03:00:07.000000001Z "], ids=["bare", "stamped"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_entries_levels_quotes_and_times(name, stamp):
    levels, words, texts = zip(*PROGRAMS[name], strict=True)
    lines = [text.splitlines() for text in texts]
    starts = [sum(map(len, lines[:entry])) for entry in range(len(lines))]
    scan = Scan("".join(f"{stamp}{line}\n" for own in lines for line in own), RUN)
    assert scan.entries.starts == starts
    messages = [scan.message_at[entry] for entry in range(len(starts))]
    assert tuple(message.level.name.lower() for message in messages) == levels
    for message, said in zip(messages, words, strict=True):
        assert said in message.excerpt
        assert not re.search(r"3:00:07|1772334007|\x1b|\[\d+m", message.excerpt)
    if stamp or "(no time)" not in name:
        assert {scan.time(entry).replace(microsecond=0) for entry in range(len(starts))} == {AT}
