"""A restricted application's logs reach the rules and the person, and no model."""

import json
import re
from dataclasses import replace

import pytest

from sreagent.app import confirm, incidents, operations
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import UsageError
from sreagent.contracts.finding import CheckResult
from sreagent.contracts.operation import Handover, State
from sreagent.contracts.reading import Reading
from sreagent.contracts.session import Environment, HostName
from sreagent.contracts.span import Span
from sreagent.contracts.tokens import CUT
from sreagent.harness.briefing import briefing
from sreagent.harness.hosts.claude import ClaudeHost
from sreagent.harness.hosts.claude.toolbox import triage_toolbox
from sreagent.harness.investigation import Investigation
from sreagent.policy.catalog import load_catalog
from sreagent.policy.registry import Caller
from sreagent.report.view import IncidentView
from sreagent.server import job_queue, job_runner
from sreagent.server.inbox import receive
from sreagent.server.mcp_tools import Bounds, McpTools
from sreagent.sources.snapshot import SnapshotSource
from sreagent.store.groups import Groups
from sreagent.workspace import Workspace
from tests.support.cases import quiet, write_case
from tests.support.claude_host import CHECKOUT, candidate, tool, triage
from tests.support.cli import run
from tests.support.operations import stored
from tests.support.scripted_model import Failure, play
from tests.support.signals import ago
from tests.support.team import alert, webhook

PLANTED = "Ottoline"
LINE = f"FATAL cannot load the account of {PLANTED} Varga: no such ledger"
LOG = {"namespace": "shop", "pod": "checkout-rev2-x", "container": "checkout"}
STREAM = '{namespace="shop"}'
# Every tool that reads what an application wrote.
READS = {
    "k8s_logs": LOG,
    "logs_read": {"namespace": "shop", "workload": "checkout", "words": ["ledger"]},
    "logs_search": {"expression": STREAM},
    "traces_sample": {"namespace": "shop"},
    "k8s_get": {"kind": "pods", "namespace": "shop", "name": "checkout-rev2-x", "path": "status"},
    "k8s_list": {"kind": "pods", "columns": ["status.containerStatuses.lastState.terminated.message"]},
}


def restrict(home, level="restricted", shop="normal"):
    apps = {"pay": {"namespaces": ["pay"], "sensitivity": level}, "shop": {"namespaces": ["shop"]}}
    apps["shop"]["sensitivity"] = shop
    (home / "catalog.yaml").write_text(json.dumps({"apps": apps}))


def spans(*namespaces):
    start = utc_now().timestamp()
    return Reading(
        [
            Span("t", name, "", "checkout", name, "GET /", start, 1, failed=True, error=f"{name} {LINE}")
            for name in namespaces
        ]
    )


@pytest.fixture
def case(tmp_path, monkeypatch):
    """checkout crashes, and the line is in its log, its termination message, Loki and a trace."""
    case = write_case(tmp_path / "case", log=f"{ago(2)} {LINE}\n")
    pods = case / "snapshot/shop/pods.json"
    crashed = pods.read_text().replace('"OOMKilled"', f'"Error", "message": "{LINE}"')
    pods.write_text(crashed.replace('"exitCode": 137', '"exitCode": 1'))
    streams = {STREAM: [{"labels": {"namespace": "shop"}, "text": f"{ago(2)} {LINE}"}]}
    (case / "snapshot/log-searches.json").write_text(json.dumps(streams))
    monkeypatch.setattr(SnapshotSource, "traces", lambda *_: spans("shop"))
    monkeypatch.setattr("sreagent.gateway.reads.until", lambda _end, value: value)
    return case


def shown_cause(text):
    return re.search(rf"(ev-\d+) \[for ([\w-]+); {CHECKOUT}\]", text).groups()


def test_a_planted_line_reaches_no_request_by_any_route(workspace, case, scripted):
    restrict(workspace.home, shop="restricted")
    reads = [tool(name, **parameters) for name, parameters in READS.items()]

    def script(request):
        if not request.tools:
            return "NONE"
        cited, cause = shown_cause(model.requests[0].text)
        reopen = [
            tool("evidence_excerpt", evidence=cited),
            tool("evidence_excerpt", evidence=cited, words=["ledger"]),
        ]
        if "The question: Why?" in request.prompt:
            return play([[*reads, *reopen], "Nothing more."], request)
        if "mcp__sre__plan_conclude" not in request.tools:
            return "Nothing more."
        verify = tool("plan_verify", statement="Down", standing="verified", object=CHECKOUT, evidence=[cited])
        quoting = candidate(cited, cause=cause) | {"quotes": [{"evidence": cited, "text": "no such ledger"}]}
        turns = [
            [tool("fork_ask", question="Why?"), verify],
            [
                tool("changes_list"),
                tool("plan_conclude", verdict="no_fault"),
                tool("plan_conclude", verdict="fault", candidates=[quoting]),
            ],
            [tool("plan_conclude", verdict="fault", candidates=[candidate(cited, cause=cause)])],
        ]
        return play(turns, request)

    model = scripted(script)
    story = triage(workspace, case)
    incident = story.incident
    assert "Nothing more." in incidents.ask(workspace, incident.id, "why?", None, quiet)
    confirm.objections(workspace, incident, quiet)
    confirm.confirm(workspace, incident, "", "", quiet)
    handover = Handover(story.diagnosis.summary, (), (LINE,), utc_now())
    waiting = stored(workspace, State.PENDING_APPROVAL, incident.id, handover=handover)
    operations.second_opinion(workspace, operations.pick(workspace, waiting))

    assert [request for request in model.requests if PLANTED in request.text] == []
    assert sum(not request.tools for request in model.requests) == 2
    assert sum(bool(request.tools) and request.turn == 0 for request in model.requests) == 4
    trajectory = (workspace.incidents.folder(incident.id) / "trajectory.json").read_text()
    assert PLANTED not in trajectory and "has no line with 'no such ledger'" in trajectory
    assert incident.host is HostName.CLAUDE and PLANTED in story.report.read_text()
    assert PLANTED in run("show", incident.id)
    assert PLANTED in incidents.ask(workspace, incident.id, "ledger", HostName.RULES, quiet)


@pytest.mark.parametrize("level", ["sensitive", "restricted"])
def test_each_tool_of_the_mcp_server_gives_the_line_unless_it_is_restricted(workspace, case, level):
    restrict(workspace.home, shop=level)
    server = McpTools(workspace, Bounds(snapshot=case))
    account, _ = server.call("triage", {"alert": (case / "alert.json").read_text()})
    view = IncidentView.of(workspace, workspace.incidents.newest_first()[0])
    [quoting, *_] = (one for one in view.evidence.values() if PLANTED in str(one.finding))
    calls = [
        *READS.items(),
        ("evidence_excerpt", {"evidence": quoting.id}),
        ("evidence_excerpt", {"evidence": quoting.id, "words": ["ledger"]}),
        ("check_run", {"name": quoting.origin}),
    ]
    told = {"triage": account} | {f"{name} {given}": server.call(name, given)[0] for name, given in calls}

    leaking = [name for name, text in told.items() if PLANTED in text]
    assert leaking == ([] if level == "restricted" else list(told))
    assert view.diagnosis.cause in account


def test_a_neighbour_keeps_its_own_logs_and_gets_none_of_a_restricted_callee(
    workspace, case, tools_for, monkeypatch
):
    restrict(workspace.home)
    tools = tools_for(case)
    assert PLANTED in briefing(tools.run) and PLANTED in tools.call("k8s.logs", LOG).result

    # A laptop has no catalog, and so no fence; the incident's copy says what is restricted.
    (workspace.home / "catalog.yaml").unlink()
    monkeypatch.setattr(SnapshotSource, "traces", lambda *_: spans("shop", "pay", ""))
    copy = Investigation(workspace, tools.run.incident, SnapshotSource(case), quiet)
    grant = copy.grant.child(Caller.FORK)
    traced = copy.gateway.read("traces.sample", {"namespace": "shop"}, grant)
    assert [span.namespace for span in traced.value] == ["shop"]
    for expression, why in (('{app="ledger"}', "every selector"), ('{namespace="pay"}', "is restricted")):
        assert why in copy.gateway.read("logs.search", {"expression": expression}, grant).reason
    assert PLANTED not in briefing(copy)


def test_what_was_stored_before_the_restriction_is_withheld_too(workspace, case, tools_for):
    earlier = tools_for(case)
    note = earlier.call("k8s.logs", LOG).result.split()[0]
    (workspace.home / "knowledge/cases").mkdir(parents=True)
    (workspace.home / "knowledge/cases/old.md").write_text(f"---\nobject: {CHECKOUT}\n---\n# {LINE}")
    (workspace.home / "knowledge/log-patterns").mkdir()
    (workspace.home / "knowledge/log-patterns/a.yaml").write_text(
        json.dumps([{"pattern": LINE, "means": "x"}])
    )
    earlier.run.open_phase_b("verified")
    calls = [
        ("evidence.excerpt", {"evidence": note}),
        ("knowledge.read", {"path": "cases/old.md"}),
        ("knowledge.search", {"text": "account ledger Varga"}),
        ("knowledge.read", {"path": "log-patterns/a.yaml"}),
    ]

    def told():
        fresh = Workspace.open(workspace.home)
        tools = triage_toolbox(Investigation(fresh, earlier.run.incident, SnapshotSource(case), quiet), None)
        return [PLANTED in tools.call(*call).result for call in calls]

    assert told() == [True] * 4
    restrict(workspace.home, shop="restricted")
    assert told() == [False] * 4


@pytest.mark.parametrize("level", ["sensitive", "restricted"])
@pytest.mark.parametrize("work", [ClaudeHost.step, lambda host, run: host.answer(run, "why?")])
def test_an_earlier_runs_calls_and_hypotheses_are_withheld_too(
    workspace, case, tools_for, scripted, level, work
):
    earlier = tools_for(case)
    earlier.call("k8s.logs", LOG)
    earlier.call("plan.verify", {"statement": LINE, "standing": "open"})
    restrict(workspace.home, shop=level)
    model = scripted(lambda _request: "Nothing more.")

    fresh = Investigation(Workspace.open(workspace.home), earlier.run.incident, SnapshotSource(case), quiet)
    work(ClaudeHost(), fresh)

    text = model.requests[0].text
    assert ["Your hypotheses" in text, PLANTED in text] == [level == "sensitive"] * 2


def test_a_worker_with_no_catalog_is_told_by_the_job(workspace, case, tmp_path, monkeypatch, scripted):
    restrict(workspace.home, shop="restricted")
    monkeypatch.setattr("sreagent.harness.runner.source_of", lambda *_: SnapshotSource(case / "snapshot"))
    monkeypatch.setattr(job_runner, "cluster_of", lambda *_: ("prod-1", Environment.PROD))
    [receipt] = receive(
        workspace, json.dumps(webhook(alert(deployment="checkout", namespace="shop"))).encode()
    )
    (workspace.home / "config.yaml").write_text("service: {temporal: 'http://127.0.0.1:7233'}")
    job = job_queue.job_for(Workspace.open(workspace.home), Groups(workspace.db).get(receipt.incident))
    for folder in ("worker", "scratch"):
        (tmp_path / folder).mkdir()
    (tmp_path / "worker/config.yaml").write_text("host: claude")
    model = scripted(lambda _request: Failure(400))

    findings = job_runner.carry_out(tmp_path / "worker", tmp_path / "scratch", job)

    assert PLANTED in str(findings.evidence) and "Restricted: pay, shop." in model.requests[0].text
    assert PLANTED not in model.requests[0].text


def test_a_misspelt_sensitivity_is_an_error(home):
    restrict(home, "restriced")
    with pytest.raises(UsageError, match="restriced"):
        load_catalog(home)


def test_neither_whole_findings_nor_an_ended_claim_tell_the_line(workspace, case, tools_for):
    restrict(workspace.home, shop="restricted")
    tools = tools_for(case)
    many = (replace(tools.run.findings[0].finding, summary=f"{n} {LINE}") for n in range(30))
    tools.run.keep(CheckResult("planted", tuple(many), (), conclusive=True))
    assert tools.run.summary_of("planted").endswith(CUT)
    tools.call("plan.exhaust", {"reason": "a test"})

    assert PLANTED not in briefing(tools.run, finding_tokens=20_000)
    assert "only the checks can show" in tools.call("plan.conclude", {"verdict": "ended"}).result
