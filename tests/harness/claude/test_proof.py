"""A model's claim counts as far as its quotes carry it."""

from dataclasses import replace

import pytest

from sreagent import paths
from sreagent.contracts.clock import parse_time
from sreagent.contracts.conclusion import Candidate, Confidence, Reasoning, Role, Status, Verdict
from sreagent.contracts.finding import CheckResult, Finding, Stance
from sreagent.contracts.target import Subject
from sreagent.harness.citations import overclaim
from sreagent.harness.hosts.claude.proof import _follows_a_change, missing_proof
from sreagent.harness.hosts.claude.quotes import _names, find_quote
from tests.support.cases import workload, write_case
from tests.support.claude_host import proven
from tests.support.signals import ago

FAILURE = "ERROR tax table 2031 is empty at rates.vendor.example"
LOG = f"{ago(300)} ERROR redis went away\n{ago(9)} INFO redis pool is warm\n{ago(1)} {FAILURE}\n"
CHECKOUT = Subject.workload("shop", "checkout")


@pytest.fixture
def conclude(tools_for, tmp_path):
    """`conclude(claim)` has read checkout's log, where the checks blame what `blamed` says, or nothing."""

    def start(*blamed, oom=False):
        tools = tools_for(write_case(tmp_path / f"case-{oom}", oom=oom, log=LOG))
        tools.call("plan.exhaust", {"reason": "a test"})
        tools.run.retire(["error-logs"])
        tools.run._store(CheckResult("planted", blamed, (), conclusive=True))
        read = tools.call("logs.read", {"namespace": "shop", "workload": "checkout", "words": [" "]})

        def submit(text=None, /, **changes):
            outer = ("refutation", "explanation", "verdict")
            rest = {name: changes.pop(name) for name in outer if name in changes}
            claims = [proven(read.result.split()[0], text) | changes] if text else []
            call = tools.call(
                "plan.conclude", {"verdict": "fault" if text else "unknown", "candidates": claims, **rest}
            )
            return call.result if call.failed else tools.run.judgement

        submit.tools, submit.read = tools, read.result.split()[0]
        return submit

    return start


def test_a_quoted_failure_is_a_fault_although_the_pods_are_healthy(conclude):
    submit = conclude()
    assert submit.tools.run.weigh().verdict is Verdict.NO_FAULT
    judgement = submit("tax table 2031 is empty", outside="rates.vendor.example")

    first = judgement.candidates[0]
    assert (judgement.verdict, first.confidence) == (Verdict.FAULT, Confidence.MEDIUM)
    assert (first.cause, first.place) == ("empty-tax-table", "rates.vendor.example (called by shop/checkout)")
    assert judgement.headline == "The tax table is empty."
    assert FAILURE in submit.tools.run.evidence[first.evidence[0]].summary


def test_an_invented_cause_is_sent_back_or_stays_a_guess(conclude):
    submit = conclude()
    redis = {"cause": "redis-down", "summary": "Redis refuses connections."}
    for text, changes, why in [
        ("redis connection refused", redis, "has no line with"),
        ("redis", redis, "shorter than 8"),
        ("redis pool is warm", redis, "shows an error"),
        ("redis went away", redis, "too early"),
        (FAILURE, redis, "shares no word"),
        (FAILURE, redis | {"summary": "Redis is down, so requests fail with an error."}, "shares no word"),
        (f"{FAILURE}\nredis connection refused", {}, "has no line with"),
        (FAILURE, {"object": "shop/catalog"}, "no quote is from shop/catalog"),
        (FAILURE, {"object": "shop/table"}, "shows that shop/table exists"),
        (FAILURE, {"outside": "redis.example"}, "no quoted line names"),
        (FAILURE, {"explanation": "See ev-999."}, "there is no evidence ev-999"),
        ("workload=checkout", redis, "has no line with"),
    ]:
        assert why in submit(text, **changes), why

    guess = submit(FAILURE, quotes=[], evidence=[submit.read], **redis)
    assert (guess.verdict, guess.candidates[0].confidence) == (Verdict.UNKNOWN, Confidence.LOW)
    assert guess.headline.startswith("The model's guess")


def test_a_status_line_shows_that_it_fails_and_proves_no_cause(tools_for):
    tools = tools_for(paths.bundled("evals", "real", "apps-3", "kennel-bookings-leak-their-pool"))
    tools.call("plan.exhaust", {"reason": "a test"})

    def submit(name, text, cause, summary):
        read = tools.call("logs.read", {"namespace": "kennels", "workload": name}).result.split()[0]
        claim = proven(read, text) | {"cause": cause, "object": name, "summary": summary}
        return tools.call("plan.conclude", {"verdict": "fault", "candidates": [claim]}).result

    status, pool = "Completed 500 Internal Server Error", "could not obtain a connection from the pool"
    for name, text, summary in [
        ("bookings", status, f"Redis is down, so bookings logs {status}."),
        ("www", 'stays HTTP/1.1" 500', "Redis is down, so POST /dogs/6681/stays answers 500."),
        ("bookings", pool, "Redis accepts no connection."),
    ]:
        assert "that it fails, not why" in submit(name, text, "redis down", summary), summary
    assert submit("bookings", pool, "connection leak", "It leaks connections.").startswith("Accepted: fault")
    assert submit("bookings", pool, "leak", "No connection returns to the pool.").startswith(
        "Accepted: fault"
    )


@pytest.mark.parametrize(
    ("case", "place", "text", "true", "invented"),
    [
        (
            "allotment-invoices-use-the-test-mailer",
            "plot-rents/postroom",
            "by the array mailer",
            "array mailer configured",
            "mailer is down",
        ),
        (
            "tide-gauge-import-hangs",
            "tide-gauges/harvester",
            "requesting readings",
            "hung readings request",
            "redis is down",
        ),
    ],
)
def test_a_fault_that_logs_no_error_rests_on_what_its_line_says(tools_for, case, place, text, true, invented):
    tools = tools_for(paths.bundled("evals", "real", "apps-6", case))
    tools.call("plan.exhaust", {"reason": "a test"})
    namespace, name = place.split("/")
    read = tools.call("logs.read", {"namespace": namespace, "workload": name}).result.split()[0]

    def lacks(cause):
        claim = Candidate(cause, Subject.workload(namespace, name), f"{cause}.", Confidence.LOW, ())
        return missing_proof(tools.run, claim, [find_quote(tools.run, read, text)])

    assert lacks(true) == ""
    assert "name the cause in the words" in lacks(invented)


def test_every_bad_quote_is_named_at_once(conclude):
    submit = conclude()
    quotes = [{"evidence": submit.read, "text": text} for text in ("no tax rates", FAILURE, "cache is cold")]
    said = submit(FAILURE, quotes=quotes)
    assert "'no tax rates'" in said and "'cache is cold'" in said


def test_a_host_outside_the_cluster_may_be_the_object_or_a_url(conclude):
    submit, host = conclude(), "rates.vendor.example"
    for given in ({"object": host}, {"object": f"external/{host}"}, {"outside": f"https://{host}/v1"}):
        assert submit(FAILURE, **given).candidates[0].place == f"{host} (called by shop/checkout)", given
    assert "no quoted line names" in submit(FAILURE, object="redis.vendor.example")
    for inside in ("catalog.shop.svc.cluster.local", "vendor.example", f"node {host}"):
        assert submit(FAILURE, object=inside).startswith("Sent back"), inside
    assert submit(FAILURE, object="checkout.shop.svc:80").candidates[0].place == "shop/checkout"


def test_a_long_line_is_cut_around_a_quote_that_is_spaced_otherwise(conclude):
    run = conclude().tools.run
    line = f"ERROR {'a = b , ' * 200}tax table [2031]: empty {'c = d , ' * 99}"
    read = run.note("logs.read", f"heading\n{line}", [CHECKOUT], [])
    assert "tax table [2031]: empty" in find_quote(run, read.id, "table[2031] :empty").line


@pytest.mark.parametrize(
    "text",
    [
        "`error  TAX table\n2031 is empty.`",
        "“ERROR tax [...] is empty”",
        "ERROR tax table … at 'rates.vendor.example'",
        "redis pool is warm\ntax table 2031 is empty",
    ],
)
def test_a_quote_may_differ_in_typography_or_span_lines(conclude, text):
    submit = conclude()
    quoted = [submit.tools.run.evidence[one].summary for one in submit(text).candidates[0].evidence]
    assert FAILURE in quoted[-1]


def test_an_object_may_be_spelled_as_for_kubectl(conclude):
    submit = conclude()
    pod = submit.tools.call("k8s.list", {"kind": "Pod", "namespace": "shop", "selector": "app=checkout"})
    pod = pod.result.splitlines()[1].split()[0]
    for name in ("checkout", "deploy/checkout", "Deployment shop/checkout", "shop/deployment/checkout", pod):
        assert submit(FAILURE, object=name).candidates[0].subject == CHECKOUT, name
    assert "no quote is from other/checkout" in submit(FAILURE, object="other/checkout")
    assert "no quote is from node checkout" in submit(FAILURE, object="node/checkout")


def test_a_model_that_is_unsure_reports_no_fault_of_its_own(conclude):
    judgement = conclude()(FAILURE, verdict="unknown")
    assert (judgement.verdict, judgement.candidates[0].cause) == (Verdict.UNKNOWN, "empty-tax-table")
    assert judgement.headline.startswith("The model is not sure")


def test_an_error_that_has_stopped_is_no_fault_once_the_alert_has_cleared(tools_for):
    tools = tools_for(paths.bundled("evals", "real", "dev", "flag-was-put-back"))
    tools.call("plan.exhaust", {"reason": "a test"})
    [catalog] = tools.run.incident.target.focus
    read = tools.call("logs.read", {"namespace": catalog.namespace, "workload": catalog.name}).result
    claim = proven(read.split()[0], "invalid literal for int()")
    claim |= {"object": str(catalog), "summary": "A flag is an invalid literal."}
    assert "conclude ended" in tools.call("plan.conclude", {"verdict": "fault", "candidates": [claim]}).result


def test_a_share_of_all_requests_is_no_claim_of_certainty():
    assert (
        overclaim("Its disk is 100% full, and db cannot be resolved.") == "" != overclaim("I am 100% sure.")
    )


def test_a_host_counts_inside_a_url_and_a_step_of_its_path_does_not():
    line = "503 for url: https://pay.vendor.example/orders"
    assert _names(line, "pay.vendor.example") and not _names(line, "orders")


def test_a_forks_own_words_are_no_quote(tools_for, case):
    def fork(_question, own):
        own.call("logs.read", {"namespace": "shop", "workload": "checkout"})
        return "checkout says:\nERROR tax table 2031 is empty"

    tools = tools_for(case, fork)
    tools.call("plan.exhaust", {"reason": "a test"})
    answer = tools.call("fork.ask", {"question": "why?"}).result.split()[0]
    claim = proven(answer, "tax table 2031 is empty")
    assert "has no line" in tools.call("plan.conclude", {"verdict": "fault", "candidates": [claim]}).result


def test_a_check_that_only_locates_it_is_no_rival(conclude):
    located = Finding(CHECKOUT, Stance.FOR, "checkout logs errors.", "application-errors")
    judgement = conclude(located)(FAILURE)

    assert (judgement.status, judgement.reasoning) == (Status.ROOT_CAUSE_CANDIDATE, None)
    ranked = [(one.cause, one.role) for one in judgement.candidates]
    assert ranked == [("empty-tax-table", Role.CAUSE), ("application-errors", Role.CONSEQUENCE)]


def test_a_refutation_of_a_check_that_only_locates_it_is_no_disagreement(conclude):
    submit = conclude(Finding(CHECKOUT, Stance.FOR, "checkout logs errors.", "application-errors"))
    refutation = {"why": "That says only where.", "quotes": [{"evidence": submit.read, "text": FAILURE}]}
    judgement = submit(FAILURE, refutation=refutation)
    assert (judgement.status, judgement.headline) == (Status.ROOT_CAUSE_CANDIDATE, "The tax table is empty.")


def test_a_checks_cause_in_other_words_is_one_answer(tools_for):
    tools = tools_for(paths.bundled("evals", "real", "apps-2", "wiki-runs-as-another-user"))
    tools.call("plan.exhaust", {"reason": "a test"})
    read = tools.call("logs.read", {"namespace": "wiki", "workload": "pages"}).result.split()[0]
    theirs = tools.run.weigh().candidates[0]
    said = "pages now runs as a user that is denied its journal."
    claim = proven(read, "Permission denied: '/data/store/journal'") | {"object": "pages", "summary": said}

    def submit(cause):
        given = {"verdict": "fault", "candidates": [claim | {"cause": cause}], "explanation": "A new uid."}
        return tools.call("plan.conclude", given).result

    for cause in ("wrong runAsUser", "bad-rollout"):
        assert submit(cause) == f"Accepted: fault, root_cause_candidate. {said}"
        first, *others = tools.run.judgement.candidates
        assert (first.cause, first.confidence) == ("volume-permission-denied", Confidence.HIGH)
        assert theirs.evidence[0] in first.evidence[:3] and all(one.role is not Role.CAUSE for one in others)
        assert tools.run.judgement.reasoning == Reasoning("A new uid.")
    assert "the checks are sure" in submit("oom-killed")


def test_only_another_object_on_other_grounds_is_a_disagreement(tools_for):
    tools = tools_for(paths.bundled("evals", "real", "apps-2", "payroll-password-was-rotated"))
    tools.call("plan.exhaust", {"reason": "a test"})
    for name, cause, text, disagree in [
        ("payslips", "database-wrong-port", "port 5432 failed", False),
        ("ledger", "rotated password", "password authentication failed", False),
        ("staff-portal", "broken banner", "answered 500", True),
    ]:
        read = tools.call("logs.read", {"namespace": "payroll", "workload": name}).result.split()[0]
        claim = proven(read, text) | {"cause": cause, "object": name, "summary": f"It logs {text}."}
        if disagree:
            claim["quotes"].append({"evidence": read, "text": "env[BANNER].value: none -> year-end"})
        said = tools.call("plan.conclude", {"verdict": "fault", "candidates": [claim]}).result
        own, theirs, *_ = tools.run.judgement.candidates
        assert (own.subject.name, theirs.cause) == (name, "database-auth-failed")
        assert ("conflicting_evidence" in said) == ("The checks blame" in said) == disagree, said


def test_only_a_refutation_displaces_a_cause_that_the_checks_are_sure_of(conclude):
    submit = conclude(oom=True)
    assert "the checks are sure of oom-killed" in submit(FAILURE)

    refutation = {"why": "It fails first.", "quotes": [{"evidence": submit.read, "text": FAILURE}]}
    alone = submit(refutation=refutation)
    assert (alone.verdict, alone.candidates[0].cause) == (Verdict.FAULT, "oom-killed")
    judgement = submit(FAILURE, refutation=refutation)
    own, theirs = judgement.candidates[:2]
    assert (own.cause, theirs.cause, len(theirs.contradicting)) == ("empty-tax-table", "oom-killed", 1)
    assert alone.headline == "The checks blame oom-killed on shop/checkout, but the model disagrees."
    assert (
        judgement.headline == "The tax table is empty. The checks blame oom-killed on shop/checkout instead."
    )
    assert alone.reasoning.objection == judgement.reasoning.objection == "It fails first."


def test_a_refutation_of_what_is_not_claimed_is_ignored_and_displaces_nothing(conclude):
    for oom in (False, True):
        submit = conclude(oom=oom)
        other = submit.tools.call("logs.read", {"namespace": "shop", "workload": "catalog"}).result.split()[0]
        stale = {
            "why": "catalog is fine.",
            "quotes": [{"evidence": other, "text": "loading the price cache"}],
        }
        assert ("must quote it" if oom else "nothing to refute") in submit(refutation=stale)
        result = submit(FAILURE, refutation=stale)
        if oom:
            assert "the checks are sure of oom-killed" in result
        else:
            assert (result.status, result.reasoning) == (Status.ROOT_CAUSE_CANDIDATE, None)


def test_opening_phase_b_shows_the_checks_ranking(tools_for, case):
    opened = tools_for(case).call("plan.exhaust", {"reason": "a test"}).result
    assert opened.splitlines()[1].startswith("The checks now rank: oom-killed on shop/checkout (high)")


def test_an_evidence_id_is_never_a_cause(conclude):
    submit = conclude(Finding(CHECKOUT, Stance.FOR, "checkout logs errors.", "application-errors"))
    finding = submit.tools.run.findings[-1].id
    assert submit(FAILURE, cause=finding).candidates[0].cause == "application-errors"
    for cause in (submit.read, "EV 999", f"see {finding}"):
        assert "with no evidence id" in submit(FAILURE, cause=cause)


@pytest.mark.parametrize(
    ("changed", "minutes_ago", "backlog", "symptom_minutes_ago", "carried"),
    [
        ("checkout", 9, "checkout", 8, True),
        ("checkout", 90, "checkout", 8, False),
        ("checkout", 2, "checkout", 1, False),
        ("checkout", 9, "checkout", 25, False),
        ("checkout", 9, "catalog", 8, False),
        ("catalog", 9, "checkout", 8, False),
    ],
)
def test_a_change_carries_a_claim_with_a_later_symptom_on_the_alerts_path(
    conclude, changed, minutes_ago, backlog, symptom_minutes_ago, carried
):
    subject, rollout = Subject.workload("shop", changed), {"change": "rollout"}
    change = Finding(subject, Stance.CONTEXT, "QUEUE_URL was changed.", since=parse_time(ago(minutes_ago)))
    symptom = Finding(Subject.workload("shop", backlog), Stance.SYMPTOM, "The backlog grew.")
    symptom = replace(symptom, since=parse_time(ago(symptom_minutes_ago)))
    run = conclude(replace(change, facts=rollout), symptom).tools.run
    quotes = [find_quote(run, found.id, found.summary) for found in run.findings[-2:]]
    claim = Candidate(
        "wrong-queue", subject, "QUEUE_URL is wrong, so there is a backlog.", Confidence.LOW, ()
    )

    assert _follows_a_change(run, claim, quotes) is carried
    assert missing_proof(run, claim, quotes[:1])


def test_a_silent_consumer_is_blamed_by_its_change_and_not_by_a_stray_metric(tools_for):
    tools = tools_for(paths.bundled("evals", "real", "fresh", "consumer-reads-another-database"))
    tools.call("plan.exhaust", {"reason": "a test"})
    cpu = tools.call("metrics.signal", {"name": "service:cpu_cores", "namespace": "shop-cz1"}).result.split()[
        0
    ]

    def lacks(summary, *texts):
        claim = Candidate(
            "wrong-database", Subject.workload("shop-cz1", "fulfilment"), summary, Confidence.LOW, ()
        )
        return missing_proof(tools.run, claim, [find_quote(tools.run, cpu, text) for text in texts])

    said = "QUEUE_URL names another database, so OrdersNotShipping went to 47."
    assert lacks(said, "redis://queue:6379 -> redis://queue:6379/1", "went from 0 to 47") == ""
    assert "shows an error" in lacks("Its CPU has a peak.", "service=fulfilment: from 0.00206")

    moved = tools.run.evidence[cpu]
    line = "- service=fulfilment: from 0.1 to 0.9 (9x the baseline), stepped to 0.9"
    tools.run.note(moved.origin, f"heading\n{line}", moved.subjects, moved.based_on)
    assert "shares no word" in lacks("It is far from the baseline.", line)
    assert lacks("It uses nine times the CPU.", line) == ""


def test_a_servers_line_leads_by_address_to_the_client_that_is_at_fault(tools_for, tmp_path):
    job = workload("export")
    job[-1]["status"]["podIP"] = "10.1.0.7"
    lines = ["ERROR canceling statement due to lock timeout", "LOG lock is held by client 10.1.0.7"]
    lines.append("LOG export has connected")
    log = "".join(f"{ago(1)} {line}\n" for line in lines)
    tools = tools_for(write_case(tmp_path / "case", oom=False, extra=job, log=log))
    tools.call("plan.exhaust", {"reason": "a test"})
    tools.run.retire(["error-logs"])
    waits = (
        Finding(CHECKOUT, Stance.FOR, f"{n} statements wait.", "database-lock-contention") for n in (2, 3)
    )
    tools.run._store(CheckResult("planted", tuple(waits), (), conclusive=True))
    assert tools.run.weigh().candidates[0].confidence is Confidence.HIGH
    read = tools.call("logs.read", {"namespace": "shop", "workload": "checkout"}).result
    assert "10.1.0.7 [10.1.0.7 is export]" in read

    def submit(*texts):
        claim = {
            "cause": "open transaction",
            "object": "shop/export",
            "summary": "Its lock causes a timeout.",
        }
        quotes = [{"evidence": read.split()[0], "text": text} for text in texts]
        return tools.call("plan.conclude", {"verdict": "fault", "candidates": [claim | {"quotes": quotes}]})

    assert "no quote is from shop/export" in submit("lock timeout").result
    assert "the checks are sure" in submit("lock timeout", "export has connected").result
    assert submit("lock timeout", "held by client").result.startswith("Accepted: fault, root_cause_candidate")
    ranked = [(one.subject.name, one.role) for one in tools.run.judgement.candidates]
    assert ranked == [("export", Role.CAUSE), ("checkout", Role.CONSEQUENCE)]
