"""What the screen, the report and the Slack reply say as an incident goes on."""

import json
import resource
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from lab import images
from lab.manifests import deployment, http_probe
from sreagent.cli import operation_view, screen, terminal
from sreagent.cli.streams import folded
from sreagent.contracts.conclusion import Verdict
from sreagent.contracts.operation import State
from sreagent.contracts.reading import Gap
from sreagent.harness.gaps import condense
from sreagent.report.slack import slack_reply
from sreagent.report.view import IncidentView
from sreagent.store.operations import Operations
from sreagent.workspace import open_workspace
from tests.support.cases import SREAGENT, sreagent
from tests.support.cli import run


@pytest.fixture
def drawn(capsys):
    def draw(show, subject):
        terminal.console.cache_clear()
        show(subject)
        return capsys.readouterr().out.splitlines()

    yield draw
    terminal.console.cache_clear()


def test_an_incident_with_no_context_shows_none(story, drawn):
    incident = replace(story.incident, snapshot=None, target=replace(story.incident.target, context=""))
    story = replace(story, incident=incident)

    assert drawn(screen.show_incident, story)[0] == f"{incident.id} · {incident.page.title} · shop"
    assert slack_reply(story).splitlines()[0].endswith("*")


def test_next_is_the_grant_when_a_closed_namespace_is_what_is_missing(story, drawn):
    grant = f"sreagent grant add payments {story.incident.id}"
    judgement = replace(story.judgement, verdict=Verdict.UNKNOWN, candidates=())
    gaps = (Gap("nodes", "forbidden", "kubectl get nodes"), Gap("payments", "no grant opens it", grant))
    story = replace(story, conclusion=replace(story.conclusion, judgement=judgement, gaps=gaps))

    assert drawn(screen.show_incident, story)[-1] == f"Next    {grant}"


def test_many_metrics_with_one_reason_are_counted():
    gaps = [Gap(f"metric m{number}", "failed: Prometheus is unreachable") for number in range(5)]
    assert [gap.what for gap in condense(gaps, names=3)] == ["5 metrics"]
    assert "metric m4" in condense(gaps, names=30)[0].what


def test_a_triage_that_fills_the_disk_says_how_to_go_on(case, home):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    sreagent("list")
    full = subprocess.run([SREAGENT, "triage", case], capture_output=True, text=True, preexec_fn=little_room)

    [line] = full.stderr.splitlines()
    assert full.returncode == 1 and str(home) in line
    assert "oom-killed" in sreagent(*line.partition("once that is fixed: sreagent")[2].split()).stdout


@pytest.mark.lab
def test_two_faults_and_a_change_that_is_turned_down(lab, home, drawn):
    namespace = lab.namespace()
    probed = deployment("web", livenessProbe=http_probe(9090))
    lab.create(namespace, probed, deployment("mailer", images.WEB_MISSING))
    lab.wait_reason(namespace, "CrashLoopBackOff")
    lab.wait_reason(namespace, "ImagePullBackOff")

    triaged = lab.sreagent("triage", "web restarts", "--context", "dev-1", "-n", namespace).stdout
    assert f"liveness-probe-wrong-port on {namespace}/web" in triaged
    assert f"Other   sreagent triage mailer --context dev-1 -n {namespace}" in triaged

    report = Path(json.loads(lab.sreagent("confirm", "-o", "json").stdout)["report"])
    assert "awaits approval" in report.read_text()
    assert lab.sreagent(*shlex.split("reject --reason 'not tonight'")).returncode == 0
    for told in (lab.sreagent("show").stdout, report.read_text()):
        # The timeline rightly keeps the moment at which it was proposed.
        now = "\n".join(line for line in told.splitlines() if not line.startswith("- 2"))
        assert "REJECTED" in now and "not tonight" in now
        assert not any(word in now for word in ("PENDING", "awaits approval", "sreagent approve"))

    workspace = open_workspace(home)
    story = IncidentView.of(workspace, workspace.incidents.newest_first()[0])
    made = replace(story.operations[0], state=State.SUCCEEDED, alert_cleared=False)
    reply = slack_reply(replace(story, operations=(made,)))
    assert f"{made.id} was made (pods ready, alert still firing)" in reply and "only reads" not in reply
    for cleared, steps in ((False, ["verify"]), (True, ["close", "learn"])):
        lines = drawn(operation_view.show_next, replace(made, alert_cleared=cleared))
        assert [line.split()[2] for line in lines if line] == steps

    Operations(workspace.db).update(made.id, lambda old: replace(old, state=State.VERIFYING))
    closed = lab.sreagent("close")
    assert (closed.returncode, closed.stdout) == (0, f"Closed {story.incident.id}.\n")
    assert f"{made.id} has not finished" in closed.stderr and f"sreagent verify {made.id}" in closed.stderr


def test_an_error_breaks_between_words_but_never_in_a_command(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    error = "sreagent: inc-1231-32800e has no conclusion yet; `sreagent resume inc-1231-32800e` continues it"
    assert folded(error).split("\n  ") == [
        "sreagent: inc-1231-32800e has no",
        "conclusion yet;",
        "`sreagent resume inc-1231-32800e`",
        "continues it",
    ]


def test_the_demo_puts_the_next_step_under_the_headline_and_quotes_a_line_once():
    verdict, _, evidence = run("demo").partition("\nEvidence\n")
    assert verdict.split("\n")[-2].startswith("Next step: Raise maxmemory")
    assert evidence.count("OutOfMemoryError") == 1 and "Next step" not in evidence
