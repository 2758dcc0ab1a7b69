import pytest

from sreagent.analysis.ranking import judge
from sreagent.analysis.recovery.checks import check_criterion
from sreagent.contracts.alert import NO_ALERT, Alert
from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.finding import Finding, Spark, Stance
from sreagent.contracts.recovery import CriterionKind, CriterionResult, Recovery, RecoveryCriterion
from sreagent.contracts.session import Phase
from sreagent.contracts.target import Subject
from tests.support.cases import workload
from tests.support.objects import thing
from tests.support.signals import ago
from tests.support.views import NOW, view_with

CHECKOUT = Subject.workload("shop", "checkout")
FAILED = "POST /pay/8812 answered 503 to the gateway in 12 ms"


def holds(kind, detail="", objects=None, limit=0, **data):
    view = view_with(*(workload("checkout") if objects is None else objects), **data)
    return check_criterion(view, RecoveryCriterion(kind, "", CHECKOUT, detail, limit=limit)).holds


def log(*lines):
    return {"checkout-rev2-x": "".join(f"{ago(minutes)} {text}\n" for minutes, text in lines)}


@pytest.mark.parametrize(
    ("lines", "stopped"),
    [
        pytest.param([(0.1, FAILED.replace("8812", "17"))], False, id="another id is the same line"),
        pytest.param([(3, FAILED), (0.1, FAILED.replace("503", "200"))], True, id="a success is not"),
        pytest.param([(9, FAILED), (6, FAILED), (3, FAILED)], False, id="a rare line takes longer"),
    ],
)
def test_whether_a_log_line_has_stopped(lines, stopped):
    assert holds(CriterionKind.LOG, FAILED, logs=log(*lines)) is stopped


def test_a_slow_line_counts_only_while_it_is_slow():
    slow, fast = (f"vendor answered in {took} ms" for took in (1700, 90))
    assert holds(CriterionKind.LOG, slow, limit=850, logs=log((3, slow), (0.1, fast))) is True
    assert holds(CriterionKind.LOG, slow, limit=850, logs=log((3, fast), (0.1, slow))) is False


@pytest.mark.parametrize(("slow_at", "over"), [((0.3,), True), ((0.6, 0.3), False)])
def test_one_slow_answer_among_fast_ones_is_no_relapse(slow_at, over):
    times = [
        (tenths / 10, 1700 if tenths > 30 or tenths / 10 in slow_at else 90) for tenths in range(40, -1, -1)
    ]
    logs = log(*((minutes, f"vendor answered in {took} ms") for minutes, took in times))
    assert holds(CriterionKind.LOG, "vendor answered in 1700 ms", limit=850, logs=logs) is over


def test_what_cannot_be_read_does_not_hold():
    assert holds(CriterionKind.LOG, FAILED) is None
    assert holds(CriterionKind.PODS, "Job", objects=[], unseen=("jobs",)) is None


@pytest.mark.parametrize(
    ("ended", "running", "over"), [(30, True, False), (0.2, True, True), (30, False, True)]
)
def test_an_old_success_does_not_vouch_for_a_run_that_has_not_ended(ended, running, over):
    owner = {"ownerReferences": [{"kind": "CronJob", "name": "checkout"}]}
    runs = [thing("Job", "checkout-1", metadata=owner, status={"completionTime": ago(ended)})]
    runs += [thing("Job", "checkout-2", metadata=owner, age=5)] * running
    assert holds(CriterionKind.PODS, "CronJob", objects=[thing("CronJob", "checkout"), *runs]) is over


def test_pods_must_be_ready_and_a_deleted_deployment_is_no_recovery():
    assert holds(CriterionKind.PODS) is True
    assert holds(CriterionKind.PODS, objects=workload("checkout", oom=True)) is False
    assert holds(CriterionKind.PODS, "Deployment", objects=[]) is False


def test_pods_that_were_ready_all_along_show_no_recovery():
    alert = RecoveryCriterion(CriterionKind.ALERT, "", before="firing")
    pods = CriterionResult(RecoveryCriterion(CriterionKind.PODS, ""), True, "")
    states = [
        Recovery(NOW, (CriterionResult(alert, result, "", skipped=result is None), pods)).state
        for result in (None, False, True)
    ]
    assert states == ["unknown", "not_recovered", "recovered"]


@pytest.mark.parametrize(("last", "verdict"), [(0.0, "no_fault"), (0.4, "fault")])
def test_failed_requests_fail_a_sweep_only_while_they_go_on(last, verdict):
    series = Spark("checkout share of failed requests", (0.0, 0.5, last), NOW, NOW)
    ready = Finding(Subject.of_namespace("shop"), Stance.HEALTHY, "Ready.", facts={"about": "pods"})
    found = {
        "symptoms": ready,
        "request-errors": Finding(CHECKOUT, Stance.SYMPTOM, "Requests fail.", spark=series),
        "failing-workload": Finding(CHECKOUT, Stance.FOR, "A span fails first.", "application-errors"),
    }
    evidence = [
        Evidence(
            EvidenceKind.DERIVED, check, one.summary, Phase.DECIDE, NOW, NOW, f"ev-{number}", finding=one
        )
        for number, (check, one) in enumerate(found.items(), 1)
    ]
    view = view_with(*workload("checkout"), alert=Alert("", annotations={"summary": NO_ALERT}))
    assert judge(view, evidence).verdict == verdict
