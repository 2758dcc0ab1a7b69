"""What comes after a diagnosis: the second opinion, the red team, drafts and questions."""

import json
from dataclasses import replace

import pytest

from sreagent.app import confirm, incidents
from sreagent.app.cluster_question import is_question
from sreagent.contracts.conclusion import Status, Verdict
from sreagent.contracts.errors import Refused
from sreagent.contracts.session import HostName
from sreagent.harness.hosts.claude import fixes, model_objections, reviews
from tests.support.cases import PLANTED_PASSWORD, quiet, sreagent, triaged, write_case
from tests.support.claude_host import diagnose, proven, tool, triage
from tests.support.hooks import hook_json, run_hook
from tests.support.scripted_model import play
from tests.support.signals import ago


@pytest.fixture
def diagnosed(workspace, case):
    incident = triaged(workspace, case).incident
    return workspace.incidents.update(incident.id, lambda old: replace(old, host=HostName.CLAUDE))


@pytest.mark.parametrize(
    ("opinion", "verdict"), [("CLEAR", Verdict.NO_FAULT), ("KEEP: it may flap.", Verdict.UNKNOWN)]
)
def test_no_fault_gets_a_second_opinion_that_is_blind_to_it(workspace, tmp_path, scripted, opinion, verdict):
    done = [tool("plan_exhaust", reason="MY-REASONING"), tool("plan_conclude", verdict="no_fault")]
    model = scripted(lambda request: done if request.tools else opinion)
    story = triage(workspace, write_case(tmp_path / "case", oom=False))

    _, second = model.requests
    assert second.tools == [] and "KubePodCrashLooping" in second.prompt and "Not seen" in second.prompt
    assert "ev-1" in second.prompt
    assert not any(word in second.prompt for word in ("MY-REASONING", "no_fault", "No fault"))
    assert story.judgement.verdict is verdict
    assert (story.judgement.status is Status.CONFLICTING_EVIDENCE) == (
        "it may flap" in story.judgement.headline
    )


@pytest.mark.parametrize(
    ("said", "objections"),
    [
        ("None.", []),
        ("Approved!\n1. **OBJECTION:** ev-2 is old", ["A second model objects: ev-2 is old"]),
        ("Approved, go ahead.", ["The second model's review could not be read, so count it as not done."]),
    ],
)
def test_a_review_is_objections_or_nothing(workspace, monkeypatch, said, objections):
    monkeypatch.setattr(reviews, "ask_once", lambda *_: said)
    assert model_objections(workspace, "", "") == objections


def test_the_review_hook_shows_objections_and_never_approves(diagnosed, scripted):
    model = scripted(["OBJECTION: the limit was never compared with use."])
    done = run_hook("review-plan.sh", hook_json("Bash", command=f"sreagent confirm {diagnosed.id}"))

    assert done.returncode == 0 and "permissionDecision" not in done.stdout
    assert "the limit was never compared with use" in json.loads(done.stdout)["systemMessage"]
    (request,) = model.requests
    assert (request.tools, request.turn) == ([], 0) and "oom-killed on shop/checkout" in request.prompt


def test_without_a_model_the_hook_has_fixed_checks_and_blocks_when_it_breaks(workspace, tmp_path):
    case = write_case(tmp_path / "case")
    incident = triaged(workspace, case).incident
    planned = run_hook("review-plan.sh", hook_json("ExitPlanMode", plan="x"), SREAGENT_INCIDENT=incident.id)
    assert "oom-killed on shop/checkout" in json.loads(planned.stdout)["systemMessage"]

    unrelated = run_hook("review-plan.sh", hook_json("Bash", command="ls"), SREAGENT_INCIDENT=incident.id)
    assert (unrelated.returncode, unrelated.stdout) == (0, "")
    unknown = run_hook("review-plan.sh", hook_json("Bash", command="sreagent confirm inc-none"))
    assert unknown.returncode == 2 and "no incident 'inc-none'" in unknown.stderr
    assert run_hook("review-plan.sh", "{").returncode == 2


def test_drafts_open_with_confirm_and_carry_the_gates_word(workspace, diagnosed, scripted, tmp_path):
    command = f"kubectl --context prod-1 -n shop rollout undo deploy/checkout; touch {tmp_path}/ran"
    draft = tool("command_draft", intent="Go back", command=command)
    model = scripted([draft, "Done."])
    story = confirm.confirm(workspace, diagnosed, "", "", quiet)

    (own,) = [item for item in story.incident.drafts if item.origin == "the model"]
    assert own.command == command and own.note and own.note[:40] in model.requests[1].results[0].text
    assert not (tmp_path / "ran").exists() and "mcp__sre__plan_conclude" not in model.requests[0].tools


def test_a_question_is_answered_with_fresh_reads(workspace, diagnosed, scripted):
    read = tool("k8s_history", kind="replicasets", namespace="shop", name="checkout-rev1")
    model = scripted(lambda request: play([read, "It was 512Mi."], request))

    assert incidents.ask(workspace, diagnosed.id, "What was the limit?", None, quiet) == "It was 512Mi."
    assert "What was the limit?" in model.requests[0].prompt and "512Mi" in model.requests[1].results[0].text


def test_the_engineer_hears_the_model_on_the_screen_in_the_report_and_later(workspace, tmp_path, scripted):
    failure = "ERROR tax table 2031 is empty"

    def script(request):
        if "plan_conclude" not in request.text:
            return "NONE" if not request.tools else "As I said, by ev-1 and ev-999."
        if request.turn == 0:
            return [tool("logs_read", namespace="shop", workload="checkout"), diagnose(request)[0]]
        own = proven(request.results[0].text.split()[0], "tax table 2031 is empty")
        said = {"explanation": "It retries for ever.", "against": "One pod only.", "next_steps": ["Load it."]}
        refutation = {"why": "Memory only follows.", "quotes": own["quotes"]}
        return tool("plan_conclude", verdict="fault", candidates=[own], refutation=refutation, **said)

    model = scripted(script)
    view = triage(workspace, write_case(tmp_path / "case", log=f"{ago(1)} {failure}\n"))

    first, second = model.requests
    assert (first.body["system"][1:], first.body["tools"]) == (
        second.body["system"][1:],
        second.body["tools"],
    )
    assert "cache_control" in second.text and "ruled out" not in first.prompt.lower()
    assert (view.incident.report_faults, view.conclusion.ruled_out) == ((), ())
    screen = " ".join(sreagent("show").stdout.split())
    assert "FAULT empty-tax-table on shop/checkout medium confidence" in screen
    for shown in (screen, view.report.read_text()):
        for words in (
            failure,
            "The checks blame",
            "cause: Memory only follows.",
            "The model says",
            "It retries for ever.",
            "One pod only.",
            "Load it.",
        ):
            assert words in shown
    assert "Memory only follows." in confirm.objections(workspace, view.incident, quiet)[0]
    answer = incidents.ask(workspace, view.incident.id, "Why?", None, quiet)
    assert "It retries for ever." in model.requests[-1].prompt and "no evidence ev-999." in answer


def test_a_model_may_pick_a_workflow_and_leave_placeholders(tools_for, case):
    run = tools_for(case).run
    target = {"intent": "More memory", "workflow": "set-resources", "kind": "Deployment", "name": "checkout"}
    picked = fixes.choose_workflow(run, target | {"parameters": {"memory_limit": "1Gi"}})
    assert picked.workflow == ("set-resources", "Deployment/checkout", "memory_limit=1Gi")
    for wrong in (
        {"workflow": "delete"},
        {"parameters": {"memory_limit": "1"}},
        {"parameters": {"namespace": "x"}},
    ):
        with pytest.raises(Refused):
            fixes.choose_workflow(run, target | wrong)

    command = "kubectl create secret generic db --from-literal=password={} --from-literal=token={}"
    draft = fixes.draft_command(
        run, {"intent": "x", "command": command.format("NEW_PASSWORD", PLANTED_PASSWORD)}
    )
    assert draft.command == command.format("NEW_PASSWORD", "[REDACTED]")


def test_a_question_about_the_cluster_gets_an_answer_and_leaves_no_incident(workspace, case, scripted):
    def script(request):
        if request.turn == 0:
            return tool("k8s_list", kind="pods", columns=["spec.containers.resources.limits.memory"])
        return f"None: both have 64Mi ({request.results[0].text.split()[0]})."

    model, question = scripted(script), "which pods have no memory limit?"
    done = sreagent("-p", question, "--snapshot", str(case / "snapshot"), "--host", "claude")

    assert done.returncode == 0 and done.stdout.startswith("None: both have 64Mi (ev-1).")
    assert "ev-1  k8s.list kind=pods" in done.stdout and "64Mi" in model.requests[1].results[0].text
    assert workspace.incidents.newest_first() == []


def test_a_question_asks_for_a_fact_and_names_no_problem():
    facts = ["which pods have no limit", "does checkout have an HPA?", "list all ingresses", "who owns web?"]
    pages = ["what is wrong with checkout?", "why?", "which pods keep crashing?", "is checkout ok?"]
    assert all(map(is_question, facts))
    assert not any(map(is_question, [*pages, "does checkout have a problem?", "list page is blank"]))
