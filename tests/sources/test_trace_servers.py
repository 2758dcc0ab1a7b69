"""Sampling, against the real Jaeger and a fake Tempo that hold the same half hour of requests."""

from contextlib import contextmanager
from datetime import timedelta
from itertools import pairwise

import pytest

from sreagent.config import Config, Endpoint
from sreagent.contracts.clock import utc_now
from sreagent.contracts.reading import Completeness
from sreagent.contracts.span import SpanKind
from sreagent.contracts.target import Window
from tests.support import monitoring
from tests.support.fake_services import Reply, serving
from tests.support.monitoring import live_source, pod_of
from tests.support.otlp import FakeTempo, sent_by, span

NOW = utc_now().replace(microsecond=0)
WINDOW, ONSET = Window(NOW - timedelta(minutes=30), NOW), NOW - timedelta(minutes=9)
PODS = (pod_of("web"), pod_of("cart"), pod_of("mailer"))
# Traces are numbered by the seconds before now at which they began.
# Only two are bad, and a plain sample misses both.
TRACES, FAILING, SLOW = range(4, 1800, 4), 316, 320


def at(trace):
    return NOW.timestamp() - trace


def cart_span(trace):
    status = {"status": {"code": 2, "message": "pool exhausted"}} if trace == FAILING else {}
    tags = {"db.statement": "SELECT 1"}
    return span(trace, 2, at(trace), 3 if trace == SLOW else 0.125, parent=1, kind=3, tags=tags, **status)


SENT = (
    sent_by("web", *(span(trace, 1, at(trace), kind=2) for trace in TRACES), namespace=""),
    sent_by("cart", *map(cart_span, TRACES)),
    # Nobody calls it, and only its host name tells whose it is.
    sent_by(
        "Mail Sender",
        span(5000, 1, at(60), kind=2),
        namespace="",
        resource={"host.name": PODS[2]["metadata"]["name"]},
    ),
    sent_by("cart", span(6000, 1, at(61), kind=2), namespace="staging"),
    sent_by("ledger", span(7000, 1, at(62), kind=2), namespace="bank"),
)


@contextmanager
def tempo(*groups):
    with serving(FakeTempo(*groups)) as server:
        yield server.url


@pytest.fixture(scope="module", params=[pytest.param(monitoring.jaeger, marks=pytest.mark.lab), tempo])
def spans(request):
    with request.param(*SENT) as url:
        config = Config(**{request.param.__name__: Endpoint(url, timeout_seconds=60)})
        found = live_source(config, *PODS).traces("shop", WINDOW, ONSET)
    assert found.completeness is Completeness.COMPLETE, found.reason
    return found.value


def test_the_sample_is_of_whole_traces_from_long_before_the_onset_until_now(spans):
    roots = [one for one in spans if one.service == "web" and not one.outlier]
    minutes = {(NOW.timestamp() - one.start) // 60 for one in roots}

    assert all(minutes & set(range(*period)) for period in pairwise((0, 3, 6, 9, 12, 15, 24, 30)))
    assert len(roots) < len(TRACES) / 2
    children = {(one.trace_id, one.parent_id) for one in spans if one.service == "cart"}
    assert all((one.trace_id, one.span_id) in children and not one.parent_id for one in roots)


def test_the_failing_and_the_slow_trace_are_in_it_and_marked(spans):
    failing, slow = [one for one in spans if one.outlier and one.service == "cart"][::-1]

    assert (failing.failed, failing.error, failing.kind) == (True, "pool exhausted", SpanKind.CLIENT)
    assert (failing.start, failing.attributes) == (at(FAILING), {"db.statement": "SELECT 1"})
    assert (slow.failed, slow.duration) == (False, 3)


def test_only_the_namespaces_traces_are_in_it_under_their_workloads_names(spans):
    assert {(one.namespace, one.service) for one in spans} == {
        ("shop", "web"),
        ("shop", "cart"),
        ("shop", "mailer"),
    }


def test_a_search_that_fails_makes_the_sample_partial():
    fake = FakeTempo(sent_by("web", span(1, 1, at(60), kind=2)))

    def answer(request):
        return Reply("too many spans", 500) if "error" in request.query.get("q", "") else fake(request)

    with serving(answer) as server:
        found = live_source(Config(tempo=Endpoint(server.url)), *PODS).traces("shop", WINDOW, ONSET)
    assert (len(found.value), found.reason) == (1, "Tempo answered 500 too many spans")


def test_tempo_is_told_when_to_look_and_a_trace_that_has_gone_spoils_no_other():
    fake, periods = FakeTempo(sent_by("web", *(span(n, 1, at(60), kind=2) for n in (1, 2, 3)))), []

    def answer(request):
        if request.path.startswith("/api/traces/"):
            periods.append((int(request.query["start"]), int(request.query["end"])))
        return Reply("", 404) if request.path == "/api/traces/2" else fake(request)

    with serving(answer) as server:
        source = live_source(Config(tempo=Endpoint(server.url)), *PODS)
        found, instant = (source.traces("shop", window, ONSET) for window in (WINDOW, Window(NOW, NOW)))
    assert (len(found.value), found.reason, instant.reason) == (2, "", "")
    assert all(start < at(60) < end for start, end in periods)


def test_with_no_trace_server_there_are_no_traces():
    found = live_source(Config()).traces("shop", WINDOW, ONSET)
    assert (found.value, found.completeness) == (None, Completeness.NOT_CONFIGURED)
