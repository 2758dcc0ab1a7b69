"""From a diagnosis to a postmortem and a lesson, on recorded cases."""

import json
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from lab.programs import CHECKOUT
from sreagent.app.confirm import namespace_in
from sreagent.app.triage import TriageRequest, triage
from sreagent.cli import terminal
from sreagent.contracts.errors import UsageError
from sreagent.contracts.recovery import CriterionKind, CriterionResult, Recovery, RecoveryCriterion
from sreagent.report.publish import investigate
from sreagent.report.view import IncidentView
from tests.support import cases
from tests.support.cases import PLANTED_PASSWORD, quiet, triaged, write_case
from tests.support.cli import run
from tests.support.signals import ago
from tests.support.views import NOW

REAL = CHECKOUT / "evals/real/dev"
OWN_WORDS = "The Provider rolled back <!channel> *its* API"
ERRORS = {"alertname": "HighErrorRate", "namespace": "shop", "service": "checkout"}


def as_json(*arguments, status=0):
    return json.loads(run(*arguments, "-o", "json", status=status))


def ledger_log(first, last):
    served = [(minutes, "INFO served order") for minutes in range(40, -1, -1)]
    failed = [
        (minutes, "ERROR ledger refused batch 77: period is sealed") for minutes in range(last, first + 1)
    ]
    return "".join(f"{ago(minutes)} {text}\n" for minutes, text in sorted(served + failed * 3, reverse=True))


@pytest.fixture
def errors(tmp_path):
    return write_case(tmp_path / "errors", oom=False, log=ledger_log(7, 0), labels=ERRORS)


def test_own_words_and_notes_reach_the_report_the_postmortem_and_the_next_triage(story, case, home):
    confirmed = as_json("confirm", story.incident.id, "--cause", OWN_WORDS, "--object", "shop/catalog")
    run("note", story.incident.id[-6:], f"Tried {PLANTED_PASSWORD} | [docs](http://x.example)")
    run("close", "--note", "Pinned the client to v2")
    report, postmortem = story.report.read_text(), run("postmortem")

    assert (confirmed["candidates"][0]["cause"], confirmed["report_faults"]) == (OWN_WORDS, [])
    assert "rolled back &lt;!channel&gt;" in report.partition("## Slack reply")[2]
    assert r"rolled back \<!channel> \*its\* API (shop/catalog)" in postmortem
    assert "Pinned the client to v2" in postmortem and "No recovery has been verified." in postmortem
    assert "`[docs](http://x.example)`" in postmortem and PLANTED_PASSWORD not in postmortem + report

    assert f"No case has “{OWN_WORDS}” on" in " ".join(run("learn").split())
    run("knowledge", "promote", "--yes")
    [notice] = as_json("triage", case)["notices"]
    assert "Seen before: the provider rolled back" in notice
    assert notice.endswith("What fixed it then: Pinned the client to v2.")


def test_a_postmortem_does_not_pass_a_suggestion_off_as_the_cause(story):
    postmortem = run("postmortem")
    assert "Nobody has confirmed a cause. The triage suggests oom-killed" in postmortem
    assert "- What was the cause?" in postmortem and "still open" in postmortem


@pytest.mark.parametrize(("option", "text"), [("--cause", ""), ("--cause", " "), ("--object", "")])
def test_an_empty_overruling_confirms_nothing(story, workspace, option, text):
    with pytest.raises(UsageError, match=f"{option} is empty"):
        run("confirm", option, text)
    assert workspace.incidents.get(story.incident.id).confirmation is None


def test_an_empty_note_and_a_recovery_in_a_recording_are_refused(story):
    with pytest.raises(UsageError, match="a note takes 1 to"):
        run("note", story.incident.id)
    with pytest.raises(UsageError, match="cannot show a recovery"):
        run("verify", story.incident.id)


def test_the_plan_holds_this_incidents_own_criteria(story):
    recovery = story.report.with_name("plan.md").read_text().partition("## Recovery")[2]
    assert "KubePodCrashLooping no longer fires" in recovery
    assert "The pods of shop/checkout are ready" in recovery


def test_the_errors_still_have_to_stop_when_a_person_blames_another_workload(workspace, errors):
    view = triaged(workspace, errors)
    run("confirm", "--cause", OWN_WORDS, "--object", "catalog")
    recovery = view.report.with_name("plan.md").read_text().partition("## Recovery")[2]
    assert "checkout has stopped logging" in recovery


def test_a_check_that_can_show_nothing_is_not_suggested_again(story, workspace):
    run("confirm")
    view = IncidentView.of(workspace, workspace.incidents.get(story.incident.id))

    def after(holds):
        result = CriterionResult(RecoveryCriterion(CriterionKind.PODS, "ready"), holds, "")
        live = replace(view.incident, snapshot=None, recovery=Recovery(NOW, (result,)))
        return replace(view, incident=live).next_command.split()[1]

    assert [after(True), after(False), after(None)] == ["close", "verify", "verify"]


def test_causes_are_listed_and_searched():
    found = [one["id"] for one in as_json("causes", "killed", "for", "memory")]
    assert "oom-killed" in found and len(found) < 4 < len(as_json("causes"))
    assert as_json("causes", "zebra") == []


def test_a_repeat_joins_its_open_incident_and_keeps_a_confirmation(case, errors):
    first, again = as_json("triage", case), as_json("triage", case)
    assert (again["incident"], again["headline"]) == (first["incident"], first["headline"])
    run("confirm")
    assert as_json("triage", case)["status"] == "confirmed_root_cause"
    assert as_json("triage", errors)["incident"] != first["incident"]
    assert "KubePodCrashLooping: oom-killed" in run("list")
    run("close", first["incident"])
    assert as_json("triage", case)["incident"] != first["incident"]


def test_errors_that_have_stopped_are_no_fault_in_a_sweep(workspace, tmp_path, errors):
    stopped = write_case(tmp_path / "stopped", oom=False, log=ledger_log(14, 6))
    sweeps = (TriageRequest(None, one, namespace="shop") for one in (errors, stopped))
    causes = [[found.cause for found in triage(workspace, one, quiet).judgement.candidates] for one in sweeps]
    assert causes == [["application-errors"], []]


def test_a_lesson_is_one_file_that_the_next_triage_uses(workspace, home, errors):
    before = triaged(workspace, errors)
    lesson = ("--means", "Finance has closed the month.", "--fix", "Ask them to reopen it.")
    with pytest.raises(UsageError, match="add --yes"):
        run("teach", "--log", "period is SEALED", *lesson)
    assert not list(home.rglob("*.yaml"))

    said = run("teach", "--from", before.diagnosis.evidence[0], *lesson, "--workload", "checkout", "--yes")

    [file] = home.rglob("*.yaml")
    assert "ledger refused batch*period is sealed" in file.read_text()
    assert f"It matches 24 lines in {before.incident.id}" in said
    after = run("triage", errors)
    assert "Finance has closed the month." in after and "Ask them to reopen it." in after


def test_a_lesson_about_a_known_line_keeps_its_cause(workspace, tmp_path):
    log = ledger_log(7, 0).replace("period is sealed", "429 Too Many Requests")
    case = write_case(tmp_path / "limited", oom=False, log=log, labels=ERRORS)
    run("teach", "--log", "ledger refused", "--means", "Our plan allows 600 a minute.", "--yes")
    [first, *_] = as_json("triage", case)["candidates"]
    assert first["cause"] == "rate-limited" and "Our plan allows" in first["summary"]


@pytest.mark.parametrize(
    ("name", "line", "blamed"),
    [
        ("column-renamed-too-early", "column*brand*does not exist", "catalog"),
        ("cache-reaches-maxmemory", "command not allowed when used memory", "cache"),
    ],
)
def test_a_lesson_moves_no_blame_between_a_client_and_its_server(name, line, blamed):
    run("teach", "--log", line, "--means", "Ask the data team.", "--yes")
    [first, *_] = as_json("triage", REAL / name)["candidates"]
    assert first["object"]["name"] == blamed and "Ask the data team." in first["summary"]


def test_a_lesson_does_not_make_a_fault_of_lines_that_have_stopped():
    run("teach", "--log", "No space left on device", "--means", "A reprint was left there.", "--yes")
    assert as_json("triage", REAL / "label-volume-was-cleaned")["verdict"] == "no_fault"


def test_a_bare_pod_is_offered_no_rollout_and_no_previous_log():
    run("triage", REAL / "one-off-import-failed")
    commands = [draft["command"] for draft in as_json("confirm")["drafts"]]
    assert commands and not [one for one in commands if " rollout " in one or "--previous" in one]


def test_after_a_relapse_only_the_lines_since_the_recovery_count(workspace, tmp_path):
    log = "".join(sorted((ledger_log(30, 20) + ledger_log(3, 0)).splitlines(keepends=True)))
    case = write_case(tmp_path / "relapse", oom=False, log=log, labels=ERRORS)
    incident = cases.opened(workspace, case)
    target = replace(incident.target, recovered_at=NOW - timedelta(minutes=15))
    workspace.incidents.update(incident.id, lambda old: replace(old, target=target))
    assert f"(12 times since {ago(3)[11:19]} UTC)" in investigate(workspace, incident.id, quiet).headline


def test_a_postmortem_gives_one_symptom_for_each_workload_and_quotes_as_code():
    run("triage", REAL / "column-renamed-too-early")
    postmortem = run("postmortem")
    impact = postmortem.partition("## Impact")[2].partition("## Timeline")[0]
    assert 1 <= impact.count("(ev-") <= 3 and "has logged" not in impact
    assert "brand FROM products WHERE id = 8`”" in postmortem


def test_a_lesson_about_an_everyday_line_keeps_the_rise_in_its_times(tmp_path):
    answers = ((minutes, 2400 if minutes < 8 else 150) for minutes in range(40, -1, -1))
    log = "".join(f"{ago(minutes)} INFO ledger answered in {took} ms\n" * 3 for minutes, took in answers)
    case = write_case(tmp_path / "slow", oom=False, log=log, labels=ERRORS | {"alertname": "HighLatency"})
    run("teach", "--log", "ledger answered", "--means", "Finance runs the ledger.", "--yes")
    [first, *_] = as_json("triage", case)["candidates"]
    assert first["cause"] == "slow-workload"
    assert "up from 150 ms" in first["summary"] and "Finance runs the ledger." in first["summary"]


@pytest.mark.parametrize(
    ("pattern", "message"), [("*", "at least 3"), (f"login {PLANTED_PASSWORD}", "seems to hold a secret")]
)
def test_a_pattern_that_could_not_work_is_refused(story, pattern, message):
    with pytest.raises(UsageError, match=message):
        run("teach", "--log", pattern, "--means", "Something.", "--yes")


def test_a_lesson_that_breaks_an_eval_case_is_not_written(home):
    case = write_case(home / "evals/ledger", oom=False, log=ledger_log(7, 0), labels=ERRORS)
    label = {
        "fault": True,
        "cause": "application-errors",
        "object": {"scope": "workload", "name": "checkout"},
    }
    (case / "label.json").write_text(json.dumps(label))

    said = run(
        "teach", "--log", "period is sealed", "--means", "Memory.", "--cause", "oom-killed", "-y", status=1
    )

    assert "rerunning 1 eval case" in said and not list(home.rglob("*.yaml"))


@pytest.mark.parametrize(
    "name",
    ["svc/checkout", "deployment.apps/checkout", "shop/deploy/checkout", "pod/checkout-6d96596d4c-8czjv"],
)
def test_an_object_may_be_named_as_kubectl_names_it(story, name):
    [first, *_] = as_json("confirm", "--cause", OWN_WORDS, "--object", name)["candidates"]
    assert (first["namespace"], first["object"]["name"]) == ("shop", "checkout")


def test_a_namespace_that_is_called_like_a_kind_stays_a_namespace(story):
    in_jobs = replace(story.incident, target=replace(story.incident.target, namespaces=("jobs",)))
    assert (namespace_in("jobs/export", in_jobs), namespace_in("jobs/export", story.incident)) == ("jobs", "")
    assert namespace_in("other/deploy/web", story.incident) == "other"


def test_a_mistyped_object_is_pointed_out_and_confirming_again_leaves_no_trace_of_it(story):
    assert "If you meant shop/checkout" in run("confirm", "--cause", "a bad guess", "--object", "chekout")
    assert "If you meant" not in run("confirm", "--cause", "the vendor is slow", "--object", "acme")
    run("confirm", "--cause", OWN_WORDS, "--object", "checkout")

    shown = run("show")

    assert "a bad guess" not in shown + run("postmortem") and shown.count(OWN_WORDS) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("confirm", "--cause", "YOUR WORDS", "--object", "checkout"), "in place of YOUR WORDS"),
        (("confirm", "--cause", "a leak", "--object", "NAMESPACE/NAME"), "in place of NAMESPACE/NAME"),
        (("confirm", "--cause", "..."), "unknown cause"),
        (("close", "-m", "WHAT FIXED IT"), "in place of WHAT FIXED IT"),
    ],
)
def test_a_suggested_command_is_refused_until_it_is_filled_in(story, workspace, arguments, message):
    with pytest.raises(UsageError, match=message):
        run(*arguments)
    assert workspace.incidents.get(story.incident.id).state == "diagnosed"


def test_a_note_reaches_the_incident_that_was_meant(story, workspace, errors):
    newest = triaged(workspace, errors)
    run("note", "the id came last", story.incident.id)
    run("note", story.incident.id, "-", typed="\ufefffrom a\r\npipe\r\n".encode())
    run("note", "500", "errors", "are", "gone")

    postmortem = run("postmortem", story.incident.id[-6:-1])

    assert ": the id came last\n" in postmortem and ": from a pipe\n" in postmortem
    assert "500 errors are gone" in run("postmortem", newest.incident.id)


def test_a_terminal_is_told_which_of_several_incidents_is_used(story, workspace, errors, monkeypatch):
    warnings = []
    monkeypatch.setattr(terminal, "is_interactive", lambda: True)
    monkeypatch.setattr(terminal, "warn", warnings.append)
    run("ask", "why?")
    assert warnings == []
    newest = triaged(workspace, errors)
    run("ask", "why?")
    assert warnings == [
        f"Using {newest.incident.id}, the newest of 2 open incidents. Give an id for another."
    ]


def test_text_in_the_wrong_place_gets_an_example():
    done = cases.sreagent("close", "abc123", "raised it")
    assert done.returncode == 2 and "For example: sreagent close INCIDENT --note" in done.stderr


def test_the_fix_heads_the_postmortem_and_the_page_and_a_line_is_quoted_once(workspace, errors):
    incident = triaged(workspace, errors).incident.id
    run("close", "-m", "Reopened the month")
    postmortem, page = run("postmortem"), Path(run("show", "--html").strip()).read_text()

    assert "- Fix: Reopened the month" in postmortem and "<p>Fix: Reopened the month</p>" in page
    assert postmortem.count("```text") == 1
    assert run("close", incident).startswith(f"{incident} was closed already.")


def test_a_cause_is_found_by_the_words_of_its_log_lines():
    assert "cache-full" in [one["id"] for one in as_json("causes", "redis")]
    assert "credential-rejected" in [one["id"] for one in as_json("causes", "password")]
