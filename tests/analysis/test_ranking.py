from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sreagent.analysis.ranking import judge
from sreagent.contracts.alert import Alert
from sreagent.contracts.finding import Finding, Stance, Strength
from sreagent.contracts.target import Subject
from tests.support.diagnosis import as_evidence, diagnose
from tests.support.objects import app, crashing, exited, running
from tests.support.views import NOW, view_with

WEB, API, DB, MAIL = (Subject.workload("shop", name) for name in ("web", "api", "db", "mail"))
LEDGER, STRANGER = Subject.workload("bank", "ledger"), Subject.workload("bank", "stranger")
NODE = Subject.node("node-1")
CLUSTER = [item for name in ("web", "api", "db", "mail") for item in app(name)] + app(
    "ledger", namespace="bank"
)
CALLS = {"shop": {"web": ["api"], "api": ["db", "ledger.bank"]}}
HINT = Strength.CORROBORATING


def cause(name, subject, **fields):
    return Finding(subject, Stance.FOR, f"{name} on {subject.name}, {fields}", name, **fields)


def symptom(subject):
    return Finding(subject, Stance.SYMPTOM, f"{subject.name} is down.")


def against(name, subject, strength):
    return Finding(subject, Stance.AGAINST, "It is not so.", name, strength)


def judged(*findings, focus=(), observed_at=NOW, topology=CALLS, **options):
    view = view_with(*CLUSTER, focus=focus, related=["bank"], topology=topology, **options)
    return judge(view, as_evidence(findings, observed_at))


def ranked(*findings, **options):
    return [(item.cause, item.subject.name, item.role) for item in judged(*findings, **options).candidates]


@pytest.mark.parametrize(
    ("findings", "confidence", "status"),
    [
        ([cause("oom-killed", WEB), symptom(WEB)], "high", "root_cause_candidate"),
        ([cause("oom-killed", WEB), cause("oom-killed", WEB, strength=HINT)], "high", "root_cause_candidate"),
        (
            [cause("oom-killed", WEB), cause("oom-killed", WEB), symptom(MAIL)],
            "medium",
            "root_cause_candidate",
        ),
        ([cause("oom-killed", WEB, strength=HINT), symptom(WEB)], "medium", "root_cause_candidate"),
        ([cause("oom-killed", WEB, strength=HINT)], "low", "hypothesis"),
        ([cause("container-crashing", WEB), symptom(WEB)], "medium", "root_cause_candidate"),
        (
            [cause("oom-killed", WEB), symptom(WEB), against("oom-killed", WEB, HINT)],
            "medium",
            "root_cause_candidate",
        ),
        (
            [cause("oom-killed", WEB), symptom(WEB), against("oom-killed", WEB, Strength.DIRECT)],
            "low",
            "conflicting_evidence",
        ),
    ],
)
def test_confidence_comes_from_the_evidence(findings, confidence, status):
    judgement = judged(*findings)
    assert (judgement.candidates[0].confidence, judgement.status) == (confidence, status)
    assert judgement.verdict == ("unknown" if confidence == "low" else "fault")


def test_a_refuted_hint_is_dropped():
    assert ranked(cause("oom-killed", WEB, strength=HINT), against("oom-killed", WEB, Strength.DIRECT)) == []


def test_old_evidence_gives_no_verdict():
    judgement = judged(cause("oom-killed", WEB), symptom(WEB), observed_at=NOW - timedelta(hours=2))
    assert (judgement.verdict, judgement.status) == ("unknown", "stale")


CHAIN = [
    cause("container-crashing", WEB),
    symptom(WEB),
    cause("container-crashing", API),
    symptom(API),
    cause("oom-killed", DB),
    symptom(DB),
]


@given(st.permutations(CHAIN))
def test_the_callee_ranks_above_its_callers_in_any_order(findings):
    found = ranked(*findings, focus=[WEB])
    assert found[0] == ("oom-killed", "db", "cause")
    assert {role for _, _, role in found[1:]} == {"consequence"}


def test_a_callee_does_not_explain_a_wrong_image():
    found = ranked(cause("oom-killed", DB), symptom(DB), cause("image-not-found", WEB), focus=[WEB])
    assert found == [("image-not-found", "web", "cause"), ("oom-killed", "db", "cause")]


def test_the_node_ranks_above_its_pods():
    found = ranked(cause("oom-killed", WEB), symptom(WEB), cause("node-pressure", NODE, explains=(WEB,)))
    assert found == [("node-pressure", "node-1", "cause"), ("oom-killed", "web", "consequence")]


def test_a_hinted_cause_ranks_above_the_crash_and_the_rollout():
    causes = [
        cause("container-crashing", WEB),
        cause("bad-rollout", WEB),
        cause("pod-dns-broken", WEB, strength=HINT),
    ]
    assert [name for name, _, _ in ranked(*causes, symptom(WEB))] == [
        "pod-dns-broken",
        "bad-rollout",
        "container-crashing",
    ]


def test_a_cycle_of_calls_still_has_a_cause():
    crashes = [cause("container-crashing", WEB), symptom(WEB), cause("container-crashing", API), symptom(API)]
    found = ranked(*crashes, focus=[WEB], topology={"shop": {"web": ["api"], "api": ["web"]}})
    assert found[0] == ("container-crashing", "web", "cause")


@pytest.mark.parametrize("focus", [(), (WEB, MAIL)])
def test_two_unrelated_faults_are_two(focus):
    found = ranked(cause("image-not-found", MAIL), cause("secret-missing", WEB), symptom(WEB), focus=focus)
    assert found == [("secret-missing", "web", "cause"), ("image-not-found", "mail", "separate")]


def test_a_fault_with_no_path_to_the_alert_is_not_its_cause():
    judgement = judged(cause("image-not-found", MAIL), symptom(MAIL), symptom(WEB), focus=[WEB])
    assert (judgement.verdict, judgement.headline) == ("unknown", "No cause found. Symptom: web is down.")
    assert [(item.role, item.confidence) for item in judgement.candidates] == [("separate", "low")]


@pytest.mark.parametrize("focus", [(), (WEB,)])
def test_another_namespace_counts_only_along_a_dependency(focus):
    assert judged(cause("oom-killed", LEDGER), focus=focus).verdict == "fault"
    assert judged(cause("oom-killed", STRANGER), focus=focus).verdict == "unknown"


def test_a_fault_from_last_week_ranks_below_a_fresh_one():
    old = [cause("image-not-found", MAIL, since=NOW - timedelta(days=7)), symptom(MAIL)]
    assert ranked(*old, cause("oom-killed", DB, since=NOW))[0] == ("oom-killed", "db", "cause")


@pytest.mark.parametrize(
    ("alert", "verdict"),
    [
        (Alert("KubePodCrashLooping"), "no_fault"),
        (Alert("", annotations={"summary": "web keeps restarting"}), "no_fault"),
        (Alert("HighLatency"), "unknown"),
        (Alert("Checkout", annotations={"summary": "errors after a restart"}), "unknown"),
        (Alert("KubeQuotaAlmostFull"), "unknown"),
    ],
)
def test_ready_pods_refute_only_an_alert_about_pods(alert, verdict):
    assert diagnose(*app("web"), about="web", alert=alert).judgement.verdict == verdict


@pytest.mark.parametrize(
    ("objects", "unseen"),
    [
        (app("web"), ["pods"]),
        ([], []),
        (app("web", running(age=100, restarts=1, last=exited(age=101))), []),
        (app("web", running(ready=False, age=5), age=8), []),
    ],
    ids=["forbidden", "gone", "restarted just now", "starting"],
)
def test_what_is_not_shown_well_is_not_healthy(objects, unseen):
    found = diagnose(*objects, unseen=unseen, about="web", alert=Alert("KubePodCrashLooping"))
    assert found.judgement.verdict == "unknown"


@pytest.mark.parametrize(
    ("name", "facts", "verdict"),
    [
        ("HighLatency", {}, "no_fault"),
        ("KubePersistentVolumeFillingUp", {}, "unknown"),
        ("KubePersistentVolumeFillingUp", {"about": "volume"}, "no_fault"),
        ("QueueDepthHigh", {}, "unknown"),
        ("QueueDepthHigh", {"kind": "Alert"}, "no_fault"),
    ],
)
def test_a_measurement_refutes_only_what_it_measures(name, facts, verdict):
    well = Finding(WEB, Stance.HEALTHY, "web is well.", facts=facts)
    assert judged(well, focus=[WEB], alert=Alert(name)).verdict == verdict
    assert judged(well, symptom(API), focus=[WEB], alert=Alert(name)).verdict == "unknown"


def test_many_replicas_that_fail_alike_make_one_finding():
    found = diagnose(*app("web", crashing(), nodes=["node-1"] * 200, replicas=200))
    summaries = [finding.summary for finding in found.findings.values() if finding.stance is Stance.FOR]
    assert summaries == ["web exits with code 1 and has restarted 4 times, and its log is empty or gone."]
