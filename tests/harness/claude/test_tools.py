"""The tools as the gateway alone guards them: no hook and no model."""

import time

import pytest

from sreagent.contracts.conclusion import Confidence, Role, Status, Verdict
from sreagent.contracts.finding import CheckResult, Finding, Stance
from sreagent.contracts.session import Phase
from sreagent.contracts.target import Subject
from sreagent.contracts.tokens import count_tokens
from sreagent.harness.hosts.claude.toolbox import Unanswered
from sreagent.paths import write_private
from tests.support.cases import PLANTED_PASSWORD, event, workload, write_case
from tests.support.claude_host import candidate

CHECKOUT, CATALOG = Subject.workload("shop", "checkout"), Subject.workload("shop", "catalog")
PODS = {"kind": "pods", "namespace": "shop"}


def logs(name):
    return {"namespace": "shop", "pod": f"{name}-rev2-x", "container": name}


def noted(tools, action, parameters):
    call = tools.call(action, parameters)
    assert not call.failed, call.result
    return tools.run.evidence[call.result.split()[0]]


def found(tools, cause="oom-killed", subject=CHECKOUT):
    return next(e.id for e in tools.run.findings if (e.finding.cause, e.finding.subject) == (cause, subject))


def concluded(tools, verdict, *candidates):
    tools.call("plan.exhaust", {"reason": "a test"})
    return tools.call("plan.conclude", {"verdict": verdict, "candidates": list(candidates)})


def test_a_long_list_shows_the_unhealthy_first_and_is_evidence_only_about_what_it_names(tools_for, tmp_path):
    crowd = [item for number in range(150) for item in workload(f"app{number}")]
    note = noted(tools_for(write_case(tmp_path / "case", extra=crowd)), "k8s.list", PODS)

    heading, first, *_ = note.summary.splitlines()
    assert heading.endswith("152 found, 1 unhealthy")
    assert first == "checkout-rev2-x 0/1 CrashLoopBackOff restarts=5 last=OOMKilled(137) on node-a [checkout]"
    assert count_tokens(note.summary) <= 500
    assert note.subjects[0] == CHECKOUT and 2 < len(note.subjects) < 30
    assert all(f"{subject.name}-rev2-x" in note.summary for subject in note.subjects)


def test_logs_events_and_single_objects_count_as_their_controller(tools_for, tmp_path):
    gone = event("BackOff", "Pod", "catalog-rev1-gone", "Back-off restarting", severity="Warning")
    tools = tools_for(write_case(tmp_path / "case", extra=[gone]))

    assert noted(tools, "k8s.logs", logs("catalog")).subjects == (CATALOG,)
    assert noted(tools, "k8s.list", {"kind": "events", "namespace": "shop"}).subjects == (CATALOG,)
    one = noted(tools, "k8s.list", {"kind": "deployments", "namespace": "shop", "name": "checkout"})
    assert one.subjects == (CHECKOUT,) and "resources.limits.memory: 64Mi" in one.summary
    assert noted(tools, "k8s.list", {"kind": "nodes"}).subjects == (Subject.node("node-a"),)
    assert noted(tools, "k8s.list", {**PODS, "name": "invented"}).subjects == ()


def test_a_secret_is_evidence_about_its_users_and_empty_endpoints_are_unhealthy(tools_for, tmp_path):
    billing = workload("billing")
    billing[0]["spec"]["template"]["spec"]["volumes"] = [{"name": "keys", "secret": {"secretName": "db"}}]
    endpoints = {"kind": "Endpoints", "metadata": {"name": "checkout", "namespace": "shop"}}
    tools = tools_for(write_case(tmp_path / "case", extra=[*billing, endpoints]))

    secrets = noted(tools, "k8s.list", {"kind": "secrets", "namespace": "shop"})
    assert secrets.subjects == (Subject.workload("shop", "billing"),)
    assert "keys password" in secrets.summary and PLANTED_PASSWORD not in secrets.summary
    served = noted(tools, "k8s.list", {"kind": "endpoints", "namespace": "shop"}).summary
    assert "1 unhealthy\ncheckout 0/0 addresses ready" in served


def test_an_excerpt_is_bounded_redacted_and_about_the_lines_that_it_shows(tools_for, tmp_path):
    tools = tools_for(write_case(tmp_path / "case", log="".join(f"错误 {n}\n" for n in range(3000))))
    log, pods = noted(tools, "k8s.logs", logs("checkout")), noted(tools, "k8s.list", PODS)

    many = tools.call("evidence.excerpt", {"evidence": log.id, "words": ["错误"]}).result
    assert "3000 lines" in many and "错误 2999" in many and count_tokens(many) <= 500
    address = noted(tools, "evidence.excerpt", {"evidence": log.id, "words": ["postgres"]}).summary
    assert "@db:5432" in address and PLANTED_PASSWORD not in address
    oom = noted(tools, "evidence.excerpt", {"evidence": pods.id, "words": ["OOMKilled"]})
    assert (set(pods.subjects), oom.subjects) == ({CHECKOUT, CATALOG}, (CHECKOUT,))


def test_reads_stay_within_the_incidents_namespaces(tools_for, tmp_path):
    foreign = workload("ledger")
    for item in foreign:
        item["metadata"]["namespace"] = "bank"
    tools = tools_for(write_case(tmp_path / "case", extra=foreign))

    assert "outside this incident's scope" in tools.call("k8s.list", {**PODS, "namespace": "bank"}).result
    everywhere = tools.call("k8s.list", {"kind": "pods"}).result
    assert "checkout" in everywhere and "ledger" not in everywhere
    by_a_check = tools.run.gateway.read("k8s.list", {"kind": "pods"}, tools.run.grant)
    note = tools.run.note("a-check", "all pods", [], [by_a_check.evidence_id])
    assert tools.call("evidence.excerpt", {"evidence": note.id, "words": ["ledger"]}).failed
    assert not tools.call("evidence.excerpt", {"evidence": note.id, "words": ["catalog"]}).failed


def test_phase_a_sees_only_the_signature_of_a_past_case(tools_for, case, home):
    text = "---\ntitle: Zebra outage\nsignature: zebra pods restart\n---\nThe quagga flag was to blame.\n"
    write_private(home / "knowledge/cases/quagga-flag.md", text)
    tools = tools_for(case)

    hit = tools.call("knowledge.search", {"text": "zebra"}).result
    assert "zebra pods restart" in hit and "quagga" not in hit
    assert tools.call("knowledge.search", {"text": "quagga"}).result == "Nothing matches."
    tools.call("plan.exhaust", {"reason": "a test"})
    assert "cases/quagga-flag.md" in tools.call("knowledge.search", {"text": "quagga"}).result
    assert "to blame" in tools.call("knowledge.read", {"path": "cases/quagga-flag.md"}).result


def test_a_long_file_is_read_in_pages(tools_for, case, home):
    write_private(home / "knowledge/patterns/long.md", "".join(f"line {n} of it\n" for n in range(1, 300)))
    tools = tools_for(case)
    first = tools.call("knowledge.read", {"path": "patterns/long.md"}).result
    following = int(first.split()[-3])
    assert f"line {following - 1} of it\n[goes on" in first
    second = tools.call("knowledge.read", {"path": "patterns/long.md", "line": following}).result
    assert second.startswith(f"line {following} of it")


def test_only_evidence_about_the_object_opens_phase_b(tools_for, case):
    tools = tools_for(case)
    claim = {"statement": "checkout crashes", "standing": "verified", "object": "shop/checkout"}

    for evidence, why in [
        ([], "cite the evidence"),
        (["ev-999"], "there is no evidence ev-999"),
        ([noted(tools, "k8s.logs", logs("catalog")).id], "not about shop/checkout, but about shop/catalog"),
    ]:
        assert why in tools.call("plan.verify", {**claim, "evidence": evidence}).result
    assert tools.call("plan.verify", {**claim, "standing": "open"}).result == "Recorded."
    assert tools.run.incident.phase is Phase.INVESTIGATE

    assert tools.call("plan.verify", {**claim, "evidence": [found(tools)]}).result.startswith(
        "Phase B is open"
    )
    assert tools.run.incident.phase is Phase.DECIDE and not tools.run.testable()
    assert "revision 1" in tools.call("k8s.history", {"kind": "replicasets", "namespace": "shop"}).result


def test_a_cause_that_a_check_backs_has_the_checks_confidence_and_words(tools_for, case):
    tools = tools_for(case)
    concluded(tools, "fault", candidate(found(tools), name="checkout", summary="Definitely memory."))
    assert tools.run.judgement == tools.run.weigh()


def test_a_models_own_cause_is_a_low_hypothesis_and_cannot_displace_a_sure_one(tools_for, case):
    tools = tools_for(case)
    concluded(tools, "fault", candidate(noted(tools, "k8s.logs", logs("checkout")).id, cause="cache-too-big"))

    ranked = [(item.cause, item.confidence) for item in tools.run.judgement.candidates]
    assert ranked[:2] == [("oom-killed", Confidence.HIGH), ("cache-too-big", Confidence.LOW)]


def test_a_hypothesis_leads_where_the_checks_have_no_cause_and_separate_faults_stay(tools_for, tmp_path):
    labels = {"alertname": "CatalogSlow", "namespace": "shop", "deployment": "catalog"}
    tools = tools_for(write_case(tmp_path / "case", labels=labels))
    log = noted(tools, "k8s.logs", logs("catalog"))
    concluded(tools, "fault", candidate(log.id, cause="cold-cache", name="shop/catalog"))

    judgement = tools.run.judgement
    assert (judgement.verdict, judgement.status) == (Verdict.UNKNOWN, Status.HYPOTHESIS)
    ranked = [(item.cause, item.confidence, item.role) for item in judgement.candidates]
    assert ranked[0] == ("cold-cache", Confidence.LOW, Role.CAUSE)
    assert ("oom-killed", Confidence.LOW, Role.SEPARATE) in ranked


def test_evidence_against_cannot_be_left_out(tools_for, case):
    tools = tools_for(case)
    against = Finding(CHECKOUT, Stance.AGAINST, "It never came near its limit.", "oom-killed")
    tools.run._store(CheckResult("planted", (against,), (), conclusive=True))
    concluded(tools, "fault", candidate(found(tools)))

    (claimed,) = [item for item in tools.run.judgement.candidates if item.cause == "oom-killed"]
    assert claimed.confidence is Confidence.LOW
    assert [tools.run.evidence[one].finding for one in claimed.contradicting] == [against]


def test_nor_can_evidence_against_a_cause_that_no_check_proposed(tools_for, tmp_path):
    tools = tools_for(write_case(tmp_path / "case", oom=False))
    against = Finding(CHECKOUT, Stance.AGAINST, "Its memory is flat.", "memory-leak")
    tools.run._store(CheckResult("planted", (against,), (), conclusive=True))
    concluded(tools, "fault", candidate(noted(tools, "k8s.logs", logs("checkout")).id, cause="memory-leak"))

    judgement = tools.run.judgement
    assert (judgement.verdict, judgement.status) == (Verdict.UNKNOWN, Status.CONFLICTING_EVIDENCE)
    assert judgement.headline.endswith("Against that: Its memory is flat.")


def test_a_model_cannot_talk_a_fault_away_or_overclaim(tools_for, case):
    tools = tools_for(case)
    own = candidate(found(tools), cause="leak", summary="The root cause is a leak.")

    assert "no_fault needs checks that show health" in concluded(tools, "no_fault").result
    assert "a fault needs a candidate" in concluded(tools, "fault").result
    assert "may not say 'root cause is'" in concluded(tools, "fault", own).result
    assert (
        "bad parameters" in concluded(tools, "fault", candidate(found(tools)) | {"confidence": "high"}).result
    )
    assert tools.run.judgement is None
    concluded(tools, "unknown")
    assert tools.run.judgement.candidates[0].cause == "oom-killed"


def test_a_forks_answer_is_evidence_only_about_what_it_read_and_named(tools_for, case):
    def fork(_question, own):
        assert "not an action that a fork may call" in own.call("fork.ask", {"question": "again"}).result
        assert own.call("plan.exhaust", {"reason": "mine"}).failed
        own.call("k8s.logs", logs("checkout"))
        own.call("k8s.list", {"kind": "nodes"})
        return "checkout loads a cache, and catalog is to blame"

    note = noted(tools_for(case, fork), "fork.ask", {"question": "why?"})
    assert note.subjects == (CHECKOUT,) and len(note.based_on) == 2


@pytest.mark.parametrize("late", [True, False])
def test_a_late_or_failed_fork_is_a_gap(tools_for, case, workspace, monkeypatch, late):
    def fork(_question, own):
        own.call("k8s.list", PODS)
        if not late:
            raise Unanswered("it broke")
        later = own.grant.deadline + 1
        monkeypatch.setattr(time, "monotonic", lambda: later)
        return "checkout is fine after all"

    tools = tools_for(case, fork)
    call = tools.call("fork.ask", {"question": "why?"})

    assert call.failed and "k8s.list kind=pods" in call.result
    assert ("missed its deadline" if late else "it broke") in tools.run.gaps[0].why
    assert not any("fine after all" in found.summary for found in tools.run.evidence.values())
    assert any(record.event == "fork.late" for record in workspace.audit.records()) is late
