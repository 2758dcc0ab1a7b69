"""The real CLI against a scripted model. The requests that the server got are what a model saw."""

import json
import threading

import pytest

from sreagent.contracts.conclusion import Confidence, Outcome, Status
from sreagent.contracts.incident import IncidentState
from sreagent.contracts.session import HostName
from sreagent.contracts.tokens import count_tokens
from sreagent.harness.hosts.claude import TRAJECTORY_FILE, ReplayHost, copy_trajectory
from tests.support.cases import PLANTED_PASSWORD, limited, workload, write_case
from tests.support.claude_host import candidate, diagnose, finding, is_fork, proven, size, tool, triage
from tests.support.scripted_model import Failure, play
from tests.support.signals import ago

LOGS = {"namespace": "shop", "pod": "checkout-rev2-x", "container": "checkout"}
PODS = tool("k8s_list", kind="pods", namespace="shop")


def test_raw_data_stays_in_parallel_forks_and_the_run_replays_without_a_model(
    workspace, tmp_path, scripted, monkeypatch
):
    log = "".join(f"RAWLINE {chr(0x4E00 + n)} order {n * 7919} took {n} ms\n" for n in range(2000))
    assert count_tokens(log) > 30_000
    both_running = threading.Barrier(2, timeout=30)

    def script(request):
        if is_fork(request):
            if request.turn == 0:
                both_running.wait()
            return play([tool("k8s_logs", **LOGS), f"checkout says this. {log}"], request)
        if request.turn == 0:
            return [tool("k8s_logs", **LOGS), *(tool("fork_ask", question=q) for q in ("Why?", "When?"))]
        own = candidate(request.results[1].text.split()[0], cause="slow-orders")
        verify, conclude = diagnose(request)
        conclude["input"]["candidates"].append(own)
        return [verify, conclude]

    model = scripted(script)
    case = write_case(tmp_path / "case", log=log)
    story = triage(workspace, case)

    main = [request for request in model.requests if not is_fork(request)]
    assert [count_tokens(result.text) <= 500 for result in main[-1].results] == [True] * 3
    assert main[-1].text.count("RAWLINE") < 60
    fork = next(request for request in model.requests if is_fork(request) and request.results)
    assert 500 < count_tokens(fork.results[0].text) <= 6000
    assert not [name for name in fork.tools if "plan_" in name or "knowledge" in name or "check" in name]
    assert (story.incident.host, story.incident.report_faults) == (HostName.CLAUDE, ())
    assert (story.diagnosis.cause, story.diagnosis.confidence) == ("oom-killed", Confidence.HIGH)
    usage = story.incident.usage
    assert size(main[-1]) <= usage.main_context_tokens < 16_000 and usage.largest_fork_tokens <= 500
    assert usage.model_tokens > 10_000 and usage.cost_usd > 0

    # A second fault shifts the ids of the findings, as a changed check would.
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    asked = len(model.requests)
    changed = write_case(tmp_path / "changed", log=log, extra=workload("basket", oom=True))
    copy_trajectory(workspace, story.incident.id, changed)
    replayed = triage(workspace, changed, stand_in=ReplayHost(changed / TRAJECTORY_FILE))
    assert (replayed.incident.host, len(model.requests)) == (HostName.CLAUDE, asked)
    ours, theirs = story.judgement.candidates[:2], replayed.judgement.candidates[:2]
    assert [item.cause for item in theirs] == [item.cause for item in ours] == ["oom-killed", "slow-orders"]
    assert theirs[1].evidence != ours[1].evidence
    assert replayed.evidence[theirs[1].evidence[0]].origin == "fork.ask"


def test_a_replay_that_reaches_no_conclusion_says_so(workspace, case):
    call = {"action": "plan.conclude", "parameters": {"verdict": "unknown"}}
    (case / TRAJECTORY_FILE).write_text(json.dumps({"calls": [call]}))
    story = triage(workspace, case, stand_in=ReplayHost(case / TRAJECTORY_FILE))
    assert story.incident.host is HostName.RULES and "no valid conclusion" in story.conclusion.notices[0]


def test_a_replay_drops_what_the_checks_no_longer_find(workspace, tmp_path):
    case = write_case(tmp_path / "case", oom=False, log=f"{ago(1)} ERROR tax table 2031 is empty\n")
    cited = {"ev-1": "a-check for a-cause shop/catalog #1", "ev-2": "logs.read shop/checkout #1"}
    verify = {
        "statement": "It fails.",
        "standing": "verified",
        "object": "shop/catalog",
        "evidence": ["ev-1"],
    }
    refutation = {"why": "ev-1 is old.", "quotes": [{"evidence": "ev-1", "text": "catalog logs errors"}]}
    own = proven("ev-2", "tax table 2031 is empty") | {"evidence": ["ev-1"]}
    conclude = {"verdict": "fault", "candidates": [own], "refutation": refutation, "against": "See ev-1."}
    calls = [
        {"action": "plan.verify", "parameters": verify, "cited": cited, "result": "Phase B is open."},
        {"action": "logs.read", "parameters": {"namespace": "shop", "workload": "checkout"}},
        {"action": "plan.conclude", "parameters": conclude, "cited": cited},
    ]
    (case / TRAJECTORY_FILE).write_text(json.dumps({"calls": calls}))
    story = triage(workspace, case, stand_in=ReplayHost(case / TRAJECTORY_FILE))
    assert (story.diagnosis.cause, story.judgement.reasoning.disagreement) == ("empty-tax-table", "")


def test_conclusions_are_sent_back_until_their_evidence_carries_them(workspace, case, scripted):
    def conclude(*evidence):
        return tool("plan_conclude", verdict="fault", candidates=[candidate(*evidence)])

    def script(request):
        if request.turn == 0:
            return [
                diagnose(request)[0],
                tool("k8s_logs", **{**LOGS, "pod": "catalog-rev2-x", "container": "catalog"}),
            ]
        if request.turn == 1:
            return [conclude("ev-999"), conclude(request.results[1].text.split()[0])]
        return conclude(finding(request, "for oom-killed"))

    model = scripted(script)
    story = triage(workspace, case)

    missing, foreign = model.requests[2].results[2:]
    assert missing.is_error and "ev-999, which does not exist" in missing.text
    assert foreign.is_error and "no evidence about shop/checkout, only about shop/catalog" in foreign.text
    assert len(model.requests) == 3 and story.judgement.status is Status.ROOT_CAUSE_CANDIDATE
    assert not any(PLANTED_PASSWORD in request.text for request in model.requests)


def test_the_context_stays_bounded_and_a_fresh_one_remembers(workspace, tmp_path, scripted):
    crowd = [item for number in range(80) for item in workload(f"app{number}", oom=True)]
    idea = tool("plan_verify", statement="The zebra cache grows", standing="open")

    def script(request):
        if len(model.requests) == 1:
            return [idea, PODS, PODS]
        if len(model.requests) == 2:
            return ["I wonder. " * 10_000, PODS]
        return [PODS] * 6 if len(model.requests) < 6 else diagnose(request)

    model = scripted(script)
    story = triage(limited(workspace, context_tokens=16_000), write_case(tmp_path / "case", extra=crowd))

    assert 8000 < max(map(size, model.requests)) <= story.incident.usage.main_context_tokens < 16_000
    fresh = [request for request in model.requests if request.turn == 0][1:]
    assert len(fresh) >= 2 and story.incident.host is HostName.CLAUDE
    for request in fresh:
        assert "[open] The zebra cache grows" in request.prompt and "82 found" in request.prompt
        assert 0 < request.text.count("I wonder") < 100


def test_a_model_that_never_concludes_is_asked_again_and_then_the_rules_finish(workspace, case, scripted):
    model = scripted(["It is surely DNS."])
    story = triage(workspace, case)

    assert len(model.requests) == 3 and "You stopped without a conclusion" in model.requests[1].prompt
    assert (story.incident.host, story.diagnosis.cause) == (HostName.RULES, "oom-killed")
    assert "no conclusion that its evidence carries" in story.conclusion.notices[0]


@pytest.mark.parametrize(
    ("limits", "words"),
    [({"steps": 7}, "7 steps"), ({"tokens": 5000}, "5000 tokens"), ({"cost_usd": 0.001}, "$0.001")],
)
def test_a_limit_ends_the_run_with_the_evidence_so_far(workspace, case, scripted, limits, words):
    model = scripted(lambda request: tool("alerts_silences"))
    story = triage(limited(workspace, **limits), case)

    assert 1 <= len(model.requests) <= 6
    assert story.conclusion.notices == (f"Stopped early: the limit of {words} was reached.",)
    assert (story.conclusion.outcome, story.diagnosis.cause) == (Outcome.PARTIAL, "oom-killed")
    assert story.incident.state is IncidentState.INVESTIGATING


def test_revoke_ends_a_run_that_is_waiting_for_the_model(workspace, case, scripted):
    over = threading.Event()

    def script(request):
        if request.turn:
            workspace.revocations.add("all", "oncall", "")
            over.wait(60)
        return PODS

    model = scripted(script)
    story = triage(workspace, case)
    over.set()
    assert story.conclusion.notices == ("Stopped early: oncall revoked this run.",)
    assert len(model.requests) == 2 and story.incident.usage.cost_usd > 0


def test_a_fork_that_hangs_or_fails_costs_a_gap_and_not_the_run(workspace, case, scripted):
    over = threading.Event()

    def script(request):
        if is_fork(request):
            return Failure(400, "invalid_request_error") if "Fail?" in request.prompt else str(over.wait(60))
        return (
            diagnose(request) if request.turn else [tool("fork_ask", question=q) for q in ("Hang?", "Fail?")]
        )

    model = scripted(script)
    story = triage(limited(workspace, fork_seconds=5), case)
    over.set()

    gaps = {gap.what: gap.why for gap in story.conclusion.gaps}
    assert "missed its deadline" in gaps["the question 'Hang?'"] and "the question 'Fail?'" in gaps
    assert [result.is_error for result in model.requests[-1].results] == [True, True]
    assert (story.incident.host, story.conclusion.outcome) == (HostName.CLAUDE, Outcome.PARTIAL)


def test_a_fresh_context_gets_every_result_that_the_last_one_never_saw(workspace, tmp_path, scripted):
    log = "".join(f"{word} {'waits for a long time ' * 9}\n" for word in [f"mark{n}x" for n in range(8)] * 4)
    reads = [tool("logs_read", namespace="shop", workload="checkout", words=[f"mark{n}x"]) for n in range(8)]
    model = scripted(
        lambda request: ["Hm. " * 9000, *reads] if len(model.requests) == 1 else diagnose(request)
    )
    triage(limited(workspace, context_tokens=16_000), write_case(tmp_path / "case", log=log))

    fresh = model.requests[1]
    assert fresh.turn == 0 and [fresh.prompt.count(f"mark{n}x waits") for n in range(8)] == [4] * 8
