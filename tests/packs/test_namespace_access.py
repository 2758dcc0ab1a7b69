"""shop/basket crashes because payments/ledger runs out of memory. `hr` has nothing to do with either."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from sreagent.app import grants
from sreagent.app.confirm import confirm
from sreagent.app.incidents import close
from sreagent.app.learn import learn
from sreagent.app.promotion import Trial, promote
from sreagent.app.snapshot import snapshot_incident
from sreagent.contracts.clock import utc_now
from sreagent.contracts.conclusion import Outcome, Status
from sreagent.contracts.errors import Refused, UsageError
from sreagent.contracts.evidence import EvidenceKind
from sreagent.contracts.session import Phase
from sreagent.evaluation.cases import find_cases
from sreagent.evaluation.replay import replay
from sreagent.harness.hosts.claude.toolbox import triage_toolbox
from sreagent.harness.runner import running
from sreagent.library.knowledge.index import search
from sreagent.paths import bundled
from sreagent.policy.catalog import load_catalog
from sreagent.policy.identity import system_identity
from tests.support.cases import quiet, sreagent, triaged, write_case
from tests.support.objects import app, calls, container, crashing, pod_name, service
from tests.support.packs import gaps_of, install, starter

CATALOG = """
apps:
  checkout: {{namespaces: [shop], depends_on: [{depends}]}}
  ledger: {{namespaces: [payments], approvers: [{approver}], share_summaries: {shares}}}
  people: {{namespaces: [hr], approvers: [{approver}], share_summaries: true}}
"""
THEIRS = "only-payments-knows"


def catalog(workspace, depends="ledger", approver=None, shares=False):
    text = CATALOG.format(depends=depends, approver=approver or system_identity(), shares=shares)
    (workspace.home / "catalog.yaml").write_text(text)


def three_teams(folder, caller=None, **labels):
    sized = container(THEIRS, resources={"limits": {"memory": "64Mi"}})
    ledger = service("ledger")
    ledger["metadata"]["namespace"] = "payments"
    extra = [
        *app("basket", crashing(), containers=caller or calls("ledger.payments.svc")),
        *app("ledger", crashing(137, "OOMKilled"), containers=[sized], namespace="payments"),
        ledger,
        *app("salaries", crashing(), namespace="hr"),
    ]
    labels = labels or {"alertname": "KubePodCrashLooping", "namespace": "shop", "pod": pod_name("basket")}
    return write_case(folder, oom=False, extra=extra, labels=labels)


@pytest.fixture
def case(tmp_path):
    return three_teams(tmp_path / "case")


def diagnosis(story):
    return story.judgement.verdict, story.diagnosis.cause, str(story.diagnosis.subject)


def everything_kept(workspace, story):
    locker = workspace.locker(story.incident.id)
    payloads = [locker.payload(one.id).decode() for one in locker.all(EvidenceKind.READING)]
    return " ".join([*payloads, repr(story.evidence), story.report.read_text()])


def test_with_no_catalog_a_triage_follows_the_call_and_loads_that_teams_pack(workspace, case):
    install(workspace, starter(app="ledger", namespace="payments"))
    story = triaged(workspace, case)
    assert diagnosis(story) == ("fault", "oom-killed", "payments/ledger")
    assert story.incident.skills["ledger/connection-pool"] == "the alert's namespace depends on payments"


def test_without_a_grant_the_evidence_is_insufficient_and_says_what_is_missing(workspace, case):
    catalog(workspace)
    install(workspace, starter(app="ledger", namespace="payments"))

    story = triaged(workspace, case)

    assert (story.conclusion.outcome, story.judgement.status) == (
        Outcome.INSUFFICIENT_EVIDENCE,
        Status.INSUFFICIENT_EVIDENCE,
    )
    assert f"no grant opens it (try: sreagent grant add payments {story.incident.id}" in gaps_of(story)
    kept = everything_kept(workspace, story)
    assert THEIRS not in kept and "salaries" not in kept
    assert story.incident.packs == {} and not story.incident.report_faults


def test_finding_the_object_of_a_vague_alert_keeps_nothing_of_other_teams(workspace, tmp_path):
    catalog(workspace)
    story = triaged(workspace, three_teams(tmp_path / "vague", alertname="Crashing", pod=pod_name("basket")))
    assert story.incident.target.namespaces == ("shop",)
    assert "salaries" not in everything_kept(workspace, story)


def test_a_cause_that_no_callee_can_bring_about_stands_without_a_grant(workspace, tmp_path):
    catalog(workspace)
    story = triaged(workspace, write_case(tmp_path / "own"))
    assert diagnosis(story) == ("fault", "oom-killed", "shop/checkout")
    assert "the dependency payments" in gaps_of(story)


def test_a_grant_widens_the_incident_to_that_namespace_alone(workspace, case):
    catalog(workspace)
    install(workspace, starter(app="ledger", namespace="payments"))
    before, other = triaged(workspace, case).incident, triaged(workspace, case).incident

    done = sreagent("grant", "add", "payments", before.id, "--reason", "basket is down", "-o", "json")

    result = json.loads(done.stdout)
    first = result["candidates"][0]
    assert (done.returncode, first["cause"], first["namespace"]) == (0, "oom-killed", "payments")
    assert not [gap for gap in result["gaps"] if "no grant" in gap] and not result["report_faults"]
    after = workspace.incidents.get(before.id)
    assert list(after.skills) == [*before.skills, "ledger/connection-pool"]
    assert not {one["id"] for one in result["evidence"]} & set(after.retired)
    for incident, opened in ((before, True), (other, False)):
        with running(workspace, incident.id, quiet) as run:
            assert (run.grant.covers("payments"), run.grant.covers("hr")) == (opened, False)


@pytest.mark.parametrize("ending", ["time", "ended", "closed"])
def test_a_grant_stops_at_the_next_read(workspace, case, ending):
    catalog(workspace)
    incident = grants.grant(
        workspace, "payments", triaged(workspace, case).incident.id, "1h", "x", quiet
    ).incident
    with running(workspace, incident.id, quiet) as run:
        asked = ("k8s.list", {"kind": "pods", "namespace": "payments"}, run.grant)
        assert run.gateway.read(*asked).value
        [given] = workspace.grants.active()
        {
            "time": lambda: workspace.grants.add(replace(given, until=utc_now() - timedelta(seconds=1))),
            "ended": lambda: grants.end_grant(workspace, "payments", ""),
            "closed": lambda: close(workspace, incident.id),
        }[ending]()
        assert "no grant opens it" in run.gateway.read(*asked).reason


@pytest.mark.parametrize(
    ("settings", "namespace", "duration", "words"),
    [
        ({"approver": "dana"}, "payments", "1h", "only dana may grant"),
        ({}, "hr", "1h", "no dependency of shop on hr"),
        ({}, "unheard-of", "1h", "names no owner"),
        ({}, "payments", "25h", "at most 24h"),
        ({}, "shop", "1h", "may already read"),
    ],
)
def test_a_grant_needs_the_dependency_an_approver_and_an_end(
    workspace, case, settings, namespace, duration, words
):
    catalog(workspace, **settings)
    incident = triaged(workspace, case).incident
    with pytest.raises((Refused, UsageError), match=words):
        grants.grant(workspace, namespace, incident.id, duration, "x", quiet)
    assert workspace.grants.active() == []


def test_an_incident_that_had_a_grant_replays_to_its_verdict(workspace, case, tmp_path):
    catalog(workspace)
    closed = triaged(workspace, case).incident
    snapshot_incident(workspace, closed.id, tmp_path / "cases/closed")
    grants.grant(workspace, "payments", closed.id, "1h", "it calls the ledger", quiet)
    snapshot_incident(workspace, closed.id, tmp_path / "cases/granted")

    closed, granted = replay(find_cases(tmp_path / "cases"), workspace.home, jobs=1)

    assert (closed.answer.status, granted.got) == (Status.INSUFFICIENT_EVIDENCE, "oom-killed on ledger")


def test_a_case_learned_under_a_grant_is_closed_to_an_incident_without_one(workspace, case):
    catalog(workspace)
    first = grants.grant(workspace, "payments", triaged(workspace, case).incident.id, "1h", "why", quiet)
    confirm(workspace, first.incident, "bad-rollout", "basket", quiet)
    draft = learn(workspace, first.incident.id, THEIRS)[1][0].draft
    promote(workspace, draft, Trial())

    def seen_by(incident):
        with running(workspace, incident.id, quiet) as run:
            library = run.workspace.library
            hits = search(library, THEIRS, Phase.DECIDE, 50)
            return draft.path in [hit.path for hit in hits], bool(library.read(draft.path))

    assert seen_by(first.incident) == (True, True)
    assert seen_by(triaged(workspace, case).incident) == (False, False)


def test_the_owners_summary_brings_the_cause_and_none_of_the_data(workspace, case):
    catalog(workspace)
    incident = triaged(workspace, case).incident
    with pytest.raises(Refused, match="share_summaries"):
        grants.summarize(workspace, "payments", incident.id, quiet)
    catalog(workspace, shares=True)

    story = grants.summarize(workspace, "payments", incident.id, quiet)

    assert diagnosis(story) == ("fault", "oom-killed", "payments/ledger")
    assert THEIRS not in everything_kept(workspace, story) and not story.incident.report_faults
    assert "payments" not in story.incident.target.related_namespaces
    assert story.conclusion.ruled_out[0].startswith("In shop: ")


def test_a_summary_that_saw_nothing_settles_nothing(workspace, case):
    catalog(workspace, shares=True)
    (case / "snapshot/payments/pods.json").unlink()
    story = grants.summarize(workspace, "payments", triaged(workspace, case).incident.id, quiet)
    assert story.judgement.status is Status.INSUFFICIENT_EVIDENCE and "could not list the pods" in gaps_of(
        story
    )


def test_a_packs_topology_is_only_a_hint(workspace, tmp_path):
    case = three_teams(tmp_path / "hidden", caller=[container()])
    assert diagnosis(triaged(workspace, case))[2] == "shop/basket"
    install(workspace, starter(("topology/calls.yaml", "shop: {basket: [ledger.payments]}")))
    assert diagnosis(triaged(workspace, case))[2] == "payments/ledger"

    catalog(workspace, depends="")
    story = triaged(workspace, case)

    assert "the catalog lists no dependency of shop on payments" in gaps_of(story)
    assert THEIRS not in everything_kept(workspace, story)


def test_a_models_tools_cannot_reach_past_the_catalog(workspace, case):
    catalog(workspace)
    with running(workspace, triaged(workspace, case).incident.id, quiet) as run:
        tools = triage_toolbox(run, None)
        refused = [
            tools.call("k8s.list", {"kind": "pods", "namespace": "payments"}),
            tools.call("metrics.query", {"expression": 'sum(up{namespace="payments"})'}),
            tools.call("metrics.query", {"expression": 'sum(up{namespace!="shop"})'}),
            tools.call("logs.search", {"expression": '{app="ledger"}'}),
        ]
        everywhere = tools.call("k8s.list", {"kind": "pods"}).result
    assert all("denied by policy" in call.result for call in refused)
    assert "basket" in everywhere and "ledger" not in everywhere and "salaries" not in everywhere


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("apps: {a: {namespaces: [shop], depends_on: [b]}}", "depends on an unknown b"),
        ("apps: {a: {namespaces: [shop]}, b: {namespaces: [shop]}}", "both a and b own shop"),
        ("", "apps is missing"),
    ],
)
def test_a_catalog_that_makes_no_sense_stops_the_triage(workspace, case, text, words):
    (workspace.home / "catalog.yaml").write_text(text)
    with pytest.raises(UsageError, match=words):
        triaged(workspace, case)


def test_the_pages_catalog_is_read(home):
    (home / "catalog.yaml").write_text(
        bundled("docs/catalog.md").read_text().split("```yaml")[1].split("```")[0]
    )
    assert load_catalog(home).identity("payments", "prod-1") == "prod-1-payments"
