import re
from pathlib import Path

import pytest
import yaml

from tests.support.log_scenarios import triage_scenario

SCENARIOS = yaml.safe_load(Path(__file__).with_name("quiet.yaml").read_text())


@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
def test_what_clearly_stands_out_is_a_verdict_and_the_rest_a_lead_at_most(workspace, tmp_path, scenario):
    result = triage_scenario(workspace, tmp_path, scenario)
    judgement = result.judgement
    assert not [gap for gap in result.conclusion.gaps if gap.what.startswith("check ")]
    assert (judgement.verdict == "fault") is ("blames" in scenario), judgement.headline
    assert re.search(scenario.get("headline") or scenario.get("lead", ""), judgement.headline)
    if "blames" in scenario:
        first = judgement.candidates[0]
        assert (first.subject.name, first.confidence) == (scenario["blames"], "medium")


def test_a_question_turns_the_same_sign_into_a_lead(workspace, tmp_path):
    scenario = SCENARIOS["sms-sender-switches-to-a-stub"] | {
        "page": "is anything wrong with reminder-sender?"
    }
    judgement = triage_scenario(workspace, tmp_path, scenario).judgement
    assert judgement.verdict == "unknown" and "transport=noop" in judgement.headline
