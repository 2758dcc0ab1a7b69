"""Lines, templates, and logs too long to keep."""

import tracemalloc
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sreagent.analysis.logs.reading.condense import Condenser
from sreagent.analysis.logs.reading.lines import Level, duration_of, parse_line
from sreagent.analysis.logs.reading.scan import ContainerRun, Scan
from sreagent.contracts.reading import Completeness, LogStream, Reading
from sreagent.policy.redaction import redact_text
from tests.support.log_scenarios import log_of, triage_scenario
from tests.support.signals import PAGE, app, causes, log, run, shop, stated
from tests.support.views import NOW, MemorySource

RUN = ContainerRun(None, NOW)


@pytest.mark.parametrize(
    ("line", "level"),
    [
        ('{"level":50,"msg":"x"}', Level.ERROR),
        ('{"log":{"level":"warn"},"message":"x"}', Level.WARNING),
        ('ts=1 level=info msg="all fine" err=null', Level.INFO),
        ("\x1b[31mERROR\x1b[0m no disk", Level.ERROR),
        ("F0301 03:00:00.000 1 main.go:9] bad flag", Level.FATAL),
        ('1.2.3.4 - - [01/Mar/2026:03:00:00 +0000] "GET /a HTTP/1.1" 503 9 "-" "curl"', Level.ERROR),
        ('1.2.3.4 - - [01/Mar/2026:03:00:00 +0000] "GET /error HTTP/1.1" 200 503 "-" "fail"', Level.INFO),
        ("INFO payment failed", Level.WARNING),
        ("could not open the ledger", Level.ERROR),
        ("done: 500 rows, 0 errors, timeout=30s", Level.INFO),
        ("bucket name is empty", Level.WARNING),
    ],
)
def test_the_level_of_a_line(line, level):
    assert parse_line(line).level is level


@pytest.mark.parametrize(
    ("line", "milliseconds"),
    [
        ("GET / 200 in 35ms", 35),
        ('{"msg":"done","duration_ms":1200}', 1200),
        ("rt=0.250 status=200", 250),
        ("timeout=30s, query took 2.5 s", 2500),
        ("polling every 5s", None),
    ],
)
def test_the_duration_in_a_line(line, milliseconds):
    assert duration_of(line) == milliseconds


def test_names_are_one_template_and_a_status_or_a_failure_is_another():
    lines = [f"login of {name} from the web shop was accepted" for name in ("ana", "bo", "kofi")]
    lines += ["login of bo from the web shop was refused", "GET /a 200", "GET /a 500", "errors=0", "errors=7"]
    assert [message.total for message in Scan("\n".join(lines), RUN).messages] == [3, 1, 1, 1, 1, 1]


def condensed(text, chunk=50_000):
    condenser, lines = Condenser(5000, 2_000_000), text.splitlines(keepends=True)
    for start in range(0, len(lines), chunk):
        condenser.add("".join(lines[start : start + chunk]))
    return condenser


def totals(text):
    found = Counter()
    for message in Scan(text, RUN).messages:
        found[message.level] += message.total
    return found


@pytest.mark.parametrize("chunk", [997, 50_000])
def test_a_long_log_keeps_its_counts_its_rare_lines_and_what_came_before_them(chunk):
    trace = (
        "ERROR order <n> lost\na.BadException: outer\n\tat a.B.c(B.java:1)\nCaused by: a.IOException: inner"
    )
    scripts = [
        "*/20000 INFO GET /<n> 200",
        f"40-20/900 {trace}",
        "30.01 INFO reloaded",
        "30 FATAL the needle",
    ]
    text = log_of(scripts, 60, True, 1)
    kept = condensed(text, chunk).text()
    assert kept.count("\n") < 2000 and kept.endswith("".join(text.splitlines(keepends=True)[-900:]))
    assert totals(kept) == totals(text)
    assert kept.index("INFO reloaded") < kept.index("FATAL the needle")
    assert condensed(kept).text() == kept


def test_memory_does_not_grow_with_the_log():
    chunk, condenser, sizes = (
        log_of(["*/3000 INFO GET /<n> for <name> 200"], 60, True, 1),
        Condenser(5000, 10**6),
        [],
    )
    tracemalloc.start()
    for _ in range(12):
        condenser.add(chunk)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] < 1.5 * sizes[3]


def test_a_private_key_is_never_kept_without_its_first_line():
    body = [
        "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7" + end for end in ("VJTUt9Us8c", "KjMzEfYyji")
    ]
    keys = [
        f"{at} -----BEGIN PRIVATE KEY-----\n{line}\n-----END PRIVATE KEY-----"
        for at, line in zip(("50-40/90", "45"), body, strict=True)
    ]
    kept = condensed(log_of(["*/8000 INFO ok", *keys], 60, False, 1), 501).text()
    assert "MIIEvQ" in kept and "MIIEvQ" not in redact_text(kept)


def test_a_password_in_a_line_that_is_dropped_is_masked_where_it_recurs(workspace, tmp_path):
    echoed = "INFO connecting to postgres://app:{}@db/shop"
    scripts = ["*/9000 INFO ok", f"*/3000 {echoed.format('Zq<id>')}", f"30 {echoed.format('Zq0123456789ab')}"]
    scripts += ["12-0/20 ERROR login with Zq0123456789ab was turned down"]
    result = triage_scenario(workspace, tmp_path, {"page": "web is failing", "apps": {"web": scripts}})
    assert "was turned down" in result.judgement.headline and "Zq0123" not in result.judgement.headline


@given(
    st.lists(
        st.text(max_size=200) | st.sampled_from(["Traceback (", "  at x", "aError: b", "{"]), max_size=30
    )
)
def test_any_text_can_be_read(lines):
    for message in Scan("\n".join(lines), RUN).messages:
        assert len(message.excerpt) < 300 and message.last


def test_a_log_that_was_cut_short_rules_nothing_out(monkeypatch):
    def cut(_self, *arguments):
        arguments[-1](log("INFO fine"))
        return Reading(9, Completeness.PARTIAL, "the connection broke")

    assert run("error-logs", app("web"), logs={"web": log("INFO fine")}).conclusive
    monkeypatch.setattr(MemorySource, "scan_log", cut)
    result = run("error-logs", app("web"))
    assert not result.conclusive and "the connection broke" in result.gaps[0].why


def test_among_300_workloads_the_callee_that_a_log_names_is_read():
    others = [app(f"a{number:03}") for number in range(298)]
    logs = {group[1]["metadata"]["name"]: "" for group in others}
    logs |= {
        "web": log("ERROR GET http://zone:8080/ gave 500", times=12),
        "zone": log("ERROR no map", times=12),
    }
    result = run("error-logs", *others, app("web"), app("zone"), logs=logs, focus=[shop("web")])
    assert causes(result) == [("application-errors", "zone")] and "no map" in stated(result)[0].summary


def test_loki_speaks_for_pods_that_are_gone():
    def stream(pod, line):
        return LogStream({"pod": pod, "container": "main"}, log(line, minutes_ago=12, times=12))

    streams = [stream("web-7c9d8f6b5-x2x4z", "FATAL no licence"), stream("web-db-0", "FATAL not ours")]
    searches = {'{namespace="shop",pod=~"web-.+"}': streams}
    data = {"logs": {"web": log("INFO up")}, "searches": searches, "focus": [shop("web")], "alert": PAGE}
    summary = stated(run("error-logs", app("web", age=5), **data))[0].summary
    assert "no licence" in summary and "in a pod that is gone" in summary
    assert not run("error-logs", app("web"), **data).findings
