import re
from pathlib import Path

import pytest
import yaml

from sreagent.analysis.logs.reading.templates import TemplateMiner
from tests.support.log_scenarios import said_by_first, triage_scenario

SCENARIOS = yaml.safe_load(Path(__file__).with_name("scenarios.yaml").read_text())
LOOKALIKES = yaml.safe_load(Path(__file__).with_name("lookalikes.yaml").read_text())


@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
def test_a_fault_is_found_with_its_line_and_a_lookalike_is_none(workspace, tmp_path, scenario):
    _assert_blame(triage_scenario(workspace, tmp_path, scenario), scenario)


def _assert_blame(result, scenario):
    judgement = result.judgement
    assert not [gap for gap in result.conclusion.gaps if gap.what.startswith("check ")]
    assert (judgement.verdict == "fault") is ("blames" in scenario), judgement.headline
    if "blames" in scenario:
        first = judgement.candidates[0]
        expected = (scenario["blames"], scenario.get("cause", "application-errors"))
        assert (first.subject.name, first.cause) == expected, judgement.headline
        assert re.search(scenario["headline"], judgement.headline)
        assert re.search(scenario.get("cites", ""), said_by_first(result))


@pytest.mark.parametrize("scenario", LOOKALIKES.values(), ids=LOOKALIKES)
def test_an_all_clear_takes_proof_that_the_errors_cost_nothing(workspace, tmp_path, scenario):
    result = triage_scenario(workspace, tmp_path, scenario)
    _assert_blame(result, scenario)
    assert (result.judgement.verdict == "no_fault") is ("clear" in scenario), result.judgement.headline


SERVED = "*/100 GET /items/<n> 200"


@pytest.mark.parametrize(
    ("page", "line", "clear"),
    [
        ("is anything wrong with web?", "*/3 GET /favicon.ico 404", True),
        ("Is the web service healthy?", "*/3 INFO cache refreshed", True),
        ("any problems in shop?", "*/3 INFO cache refreshed", True),
        ("is anything wrong with web?", "*/50 GET /cart 403", False),
        ("is anything wrong with web?", "9 WARN replica 2 is 9000 entries behind", False),
        ("is anything wrong with web?", "*/9 INFO queue is full, dropping events", False),
        ("is anything wrong with web?", "*/9 INFO page built in 8200 ms", False),
        ("is anything wrong with web?", "*/9 INFO memory 120Mi/512Mi", True),
        ("is anything wrong with web?", "*/9 INFO memory 1990Mi/2048Mi", False),
        ("is anything wrong with web?", "*/9 INFO job finished success=false", False),
        ("is anything wrong with web?", "*/9 INFO Verbindung zur Datenbank fehlgeschlagen", False),
        ("is anything wrong with web?", "9 INFO circuit breaker opened for stock", False),
        ("is anything wrong with web?", "60-59/9 INFO disk usage at 97%", False),
        ("is anything wrong with web? The totals are off", "*/3 INFO cache refreshed", False),
        ("what is wrong with web?", "*/3 INFO cache refreshed", False),
        ("web keeps restarting", "*/3 INFO cache refreshed", True),
        ("I was told that web crashed an hour ago, is that real?", "*/3 INFO cache refreshed", True),
        ("since the restart web shows the wrong prices", "*/3 INFO cache refreshed", False),
        ("orders stay pending in web", "*/3 INFO cache refreshed", False),
        ("the replicas of web disagree about stock", "*/3 INFO cache refreshed", False),
    ],
)
def test_only_a_quiet_log_answers_that_all_is_well(workspace, tmp_path, page, line, clear):
    result = triage_scenario(workspace, tmp_path, {"page": page, "apps": {"web": [SERVED, line]}})
    assert (result.judgement.verdict == "no_fault") is clear, result.judgement.headline


def test_a_callee_that_logs_a_warning_withholds_the_all_clear(workspace, tmp_path):
    web = {"log": [SERVED], "env": {"STOCK_URL": "http://stock:8080"}}
    apps = {"web": web, "stock": [SERVED, "9 WARN replica 2 is 9000 entries behind"]}
    result = triage_scenario(workspace, tmp_path, {"page": "is web ok?", "apps": apps})
    assert result.judgement.verdict == "unknown"


def test_a_workload_that_the_words_hint_at_is_a_lead_beside_the_one_they_plainly_name(workspace, tmp_path):
    apps = {"orders": [SERVED], "shipping-worker": ["*/50 ERROR carrier account suspended"]}
    page = "why has the orders service not shipped?"
    result = triage_scenario(workspace, tmp_path, {"page": page, "apps": apps})
    assert [(one.subject.name, one.confidence) for one in result.judgement.candidates] == [
        ("shipping-worker", "low")
    ]


def test_a_setting_that_a_log_reports_changed_is_a_lead(workspace, tmp_path):
    apps = {"pricing": [SERVED, "14 INFO configuration reloaded: discount changed from 0.1 to 10"]}
    judgement = triage_scenario(workspace, tmp_path, {"page": "pricing is wrong", "apps": apps}).judgement
    assert judgement.verdict == "unknown" and "from 0.1 to 10" in judgement.headline


def test_what_trails_an_exception_is_part_of_its_entry():
    text = (
        'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    run()\n'
        "sqlalchemy.exc.ProgrammingError: no brand\n\n[SQL: SELECT brand\nFROM products]\n"
        "[parameters: (7,)]\n(Background on this error at: https://sqlalche.me/e/20/f405)\nINFO served"
    )
    assert TemplateMiner().read(text).starts == [0, 9]
