"""The default output of common programs, as formats.txt has it."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from sreagent.analysis.logs.reading.crash import telling_line
from sreagent.analysis.logs.reading.lines import duration_of
from sreagent.analysis.logs.reading.scan import ContainerRun, Scan
from sreagent.analysis.logs.reading.times import time_of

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


@pytest.mark.parametrize(
    ("lines", "entries"),
    [
        (["2026-03-01 03:00:07 ERROR no ledger", "serving order 7", "serving order 8"], 3),
        (["ERROR no ledger", "\tat a.B.c(B.java:1)", "serving order 7"], 2),
        (["could not read these:", "ledger a", "serving order 7"], 2),
        (["Traceback (most recent call last):", '  File "a.py", line 1', "Closed: a", "Serving: order 7"], 2),
        (["/app/index.js:4", "serving order 7", "serving order 8"], 3),
    ],
)
def test_plain_lines_after_an_error_stay_their_own(lines, entries):
    assert Scan("\n".join(lines), RUN).total == entries


@pytest.mark.parametrize(
    "pair",
    [
        ("GET /a \x1b[32m200\x1b[0m 4 ms", "GET /a \x1b[31m500\x1b[0m 4 ms"),
        ('{"level":30,"msg":"job over"}', '{"level":50,"msg":"job over"}'),
        ("search returned 500 results", "search returned 500"),
        ("sent 500 of them", "Sent 500 in 4ms"),
        ("Import: 0 Fehler", "Import: 7 Fehler"),
        ("import: 0 errors", "import: error"),
    ],
)
def test_lines_that_differ_little_keep_their_levels(pair):
    assert [message.level.name for message in Scan("\n".join(pair), RUN).messages] == ["INFO", "ERROR"]


@pytest.mark.parametrize(
    ("line", "near", "day"),
    [
        ("03/01/2026 15:00:07 up", "2026-03-02", "2026-03-01"),
        ("03/01/2026 3:00:07 PM up", "2026-01-04", "2026-01-03"),
        ("I1231 15:00:07.123456 1 main.go:9] up until 2031-01-01 00:00:00", "2027-01-01", "2026-12-31"),
    ],
)
def test_a_date_is_read_as_the_nearest_that_it_can_mean(line, near, day):
    moment, _ = time_of(line, datetime.fromisoformat(f"{near}T00:00Z"))
    assert moment == datetime.fromisoformat(f"{day}T15:00:07Z")


def test_a_sentence_that_ends_on_the_next_line_is_quoted_whole():
    assert telling_line(["could not open:", "/data/ledger"]) == "could not open: /data/ledger"


def test_the_zero_time_of_go_is_no_time():
    assert not Scan('{"msg":"idle","lastRun":"0001-01-01T00:00:00Z"}', RUN).timed
    assert time_of("0001-01-01T00:00:00Z idle") is None


def test_the_time_since_the_start_is_no_duration():
    assert duration_of("[145.546s][info][gc] GC(354) Pause Young 6M->4M(7M) 0.219ms") == 0.219
    assert duration_of("[1.5s] GET /items") == 1500
