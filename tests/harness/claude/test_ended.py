"""A model may say that a fault is over, and only code can make that an all-clear."""

from dataclasses import replace
from datetime import timedelta

import pytest

from sreagent import paths
from sreagent.analysis.metrics.alert_rules import AlertRule, still_firing
from sreagent.contracts.conclusion import Verdict
from sreagent.contracts.errors import HostUnavailable
from sreagent.contracts.reading import Series
from sreagent.contracts.session import HostName
from sreagent.harness.conclude import conclude
from sreagent.harness.hosts.claude import ended, host
from sreagent.harness.hosts.claude.quotes import find_quote


@pytest.fixture
def claim_ended(tools_for):
    """The check that would see a recovery by itself is left out."""

    def start(name, workload):
        tools = tools_for(paths.bundled("evals", "real", *name.split("/")))
        tools.call("plan.exhaust", {"reason": "a test"})
        tools.run.retire(["alert-expression"])
        namespace = tools.run.incident.target.namespaces[0]

        def quote(text):
            read = tools.call("logs.read", {"namespace": namespace, "workload": workload, "words": [text]})
            return [{"evidence": read.result.split()[0], "text": text}]

        def submit(before, after):
            was = {"cause": "outage", "object": f"{namespace}/{workload}", "summary": "It has recovered."}
            claim = {"verdict": "ended", "candidates": [was | {"quotes": quote(before)}]}
            return tools.call("plan.conclude", claim | {"recovery": quote(after) if after else []}).result

        submit.run, submit.quote = (
            tools.run,
            lambda text: find_quote(tools.run, quote(text)[0]["evidence"], text),
        )
        return submit

    return start


def test_errors_that_stopped_with_later_health_are_no_fault(claim_ended):
    submit = claim_ended("dev/vendor-came-back", "payments")
    assert submit.run.weigh().verdict is not Verdict.NO_FAULT
    for after in ("", "vendor answered 503"):
        assert "`recovery` must quote" in submit("503 Server Error", after)
    failure, health = submit.quote("503 Server Error"), submit.quote("vendor answered 201")
    too_early = replace(health, at=failure.at - timedelta(seconds=1))
    assert list(ended.missing_recovery(submit.run, failure.subjects[0], [failure], [too_early]))
    assert "payments still logs" in submit("vendor answered 201", "vendor answered 201")

    assert submit("503 Server Error", "vendor answered 201").startswith("Accepted: no_fault")
    judgement = submit.run.judgement
    before, after = (submit.run.evidence[one].summary for one in judgement.observations[:2])
    assert "503 Server Error" in before and "answered 201" in after and judgement.candidates == ()
    assert judgement.reasoning.explanation == "It has recovered." not in judgement.headline


@pytest.mark.parametrize("opinion", ["a second opinion disagrees", HostUnavailable("it is down")])
def test_without_a_second_opinion_it_is_no_all_clear(claim_ended, monkeypatch, opinion):
    def second_opinion(_run):
        if isinstance(opinion, Exception):
            raise opinion
        return opinion

    submit = claim_ended("dev/vendor-came-back", "payments")
    submit("503 Server Error", "vendor answered 201")
    submit.run.update(host=HostName.CLAUDE, skills={})
    monkeypatch.setattr(host, "doubt_health", second_opinion)
    judgement = conclude(submit.run, "").judgement
    assert judgement.verdict is Verdict.UNKNOWN
    assert judgement.headline.startswith("The model says that it has ended, but")


@pytest.mark.parametrize(
    ("name", "workload", "why"),
    [
        ("dev/poison-message", "fulfilment", "fulfilment still logs"),
        ("dev/statefulset-stuck-after-undo", "orders", "holds now"),
        ("unseen/database-set-read-only", "orders", "the checks see database-read-only"),
    ],
)
def test_a_fault_that_goes_on_is_refused_even_if_its_alert_clears(
    claim_ended, monkeypatch, name, workload, why
):
    submit = claim_ended(name, workload)
    assert "the alert's expression is still true" in submit("anything", "")
    monkeypatch.setattr(ended, "still_firing", lambda _view: None)
    assert "missing data is not health" in submit("anything", "")
    monkeypatch.setattr(ended, "_alert_doubts", lambda *_: ())
    assert why in submit("anything", "") and submit.run.judgement is None


@pytest.mark.parametrize(
    ("measured", "values", "calm"),
    [
        ("latency", [0, 0, 5, 5, 0, 0, 0], True),
        ("latency", [0, 0, 5, 5, 0, 0], False),
        ("latency", [0, 5, 0, 0, 0, 5, 0, 0, 0, 0], False),
        ("latency", [0, 5, 0, 5, 0, 0, 0], True),
        ("latency", [5, 5, 5], False),
        ("increase(restarts[2m])", [0, 5, 5, 0], True),
    ],
)
def test_a_lull_is_no_recovery(measured, values, calm):
    rule = AlertRule(measured, comparison=">", threshold=1)
    assert ended._is_calm(rule, Series({}, list(enumerate(values)))) is calm


def test_a_job_that_succeeded_on_a_retry_no_longer_fires(claim_ended):
    assert still_firing(claim_ended("unseen/report-failed-once", "sales-report").run.view) is False
