import json
import os
import pty
import re
import signal
import sqlite3
import subprocess
import sys
import zlib
from contextlib import suppress

import pytest

from tests.support.cases import PLANTED_PASSWORD, SREAGENT, sreagent, write_case
from tests.support.fake_services import FakeSlack, serving

OOM = {"cause": "oom-killed", "object": {"scope": "workload", "name": "checkout"}}
JSON = ("--output-format", "json")
KILLED_MIDWAY = """
import os, sys
from sreagent.app.triage import TriageRequest, triage
from sreagent.workspace import open_workspace

def listen(event):
    if event.kind == "check":
        os.kill(os.getpid(), 9)

triage(open_workspace(), TriageRequest(sys.argv[1]), listen)
"""


def diagnosis(process):
    assert process.returncode == 0, process.stderr
    first = json.loads(process.stdout)["candidates"][0]
    return {name: first[name] for name in OOM}


def test_the_json_result_keeps_its_promised_shape(case):
    process = sreagent("triage", case, *JSON)
    result = json.loads(process.stdout)

    assert diagnosis(process) == OOM and process.stderr == ""
    wanted = {"host": "rules", "phase": "B", "outcome": "success", "verdict": "fault", "operations": []}
    assert {name: result[name] for name in wanted} == wanted
    assert result["status"] == "root_cause_candidate" and result["incident"].startswith("inc-")
    assert set(result["candidates"][0]["evidence"]) <= {found["id"] for found in result["evidence"]}
    assert result["report"].endswith("report.md") and all(isinstance(gap, str) for gap in result["gaps"])
    assert 0 < result["usage"]["largest_fork_tokens"] <= 500 < result["usage"]["raw_tokens"]


def test_a_stream_ends_with_the_result(case):
    lines = sreagent("triage", case, "--output-format", "stream-json").stdout.splitlines()
    *events, result = map(json.loads, lines)
    assert {"started", "check", "phase", "concluded"} <= {event["event"] for event in events}
    assert result["verdict"] == "fault"


def test_the_screen_is_plain_in_a_pipe_and_no_secret_is_kept(case, home):
    screen = sreagent("triage", case).stdout

    for part in (
        "FAULT  oom-killed on shop/checkout",
        "Evidence",
        "Ruled out",
        "Not seen",
        "sreagent confirm inc-",
    ):
        assert part in screen
    assert "\x1b" not in screen
    payloads = sqlite3.connect(home / "state.db").execute("select payload from evidence").fetchall()
    kept = [screen.encode(), *(zlib.decompress(payload) for (payload,) in payloads)]
    kept += [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    assert any(b"@db:5432" in data for data in kept)
    assert not any(PLANTED_PASSWORD.encode() in data for data in kept)


def test_every_way_to_name_the_alert_gives_the_same_answer(case):
    alert, snapshot = (case / "alert.json").read_text(), ("--snapshot", case / "snapshot", *JSON)
    assert diagnosis(sreagent("triage", case / "alert.json", *snapshot)) == OOM
    assert diagnosis(sreagent("triage", "-", *snapshot, stdin=alert)) == OOM
    assert diagnosis(sreagent("--print=why is checkout failing in shop?", *snapshot, stdin="\n")) == OOM
    assert diagnosis(sreagent("triage", "checkout", "is", "failing", *snapshot)) == OOM
    assert diagnosis(sreagent(*snapshot, "-p", "triage this", stdin=alert)) == OOM
    assert diagnosis(sreagent("-p", f"triage {case}", *JSON)) == OOM
    assert diagnosis(sreagent("triage", case / "snapshot", "--at", "03:29", "--since", "2h", *JSON)) == OOM


def test_no_verdict_exits_3(tmp_path):
    case = write_case(tmp_path / "case", oom=False, labels={"alertname": "HighLatency", "namespace": "shop"})
    process = sreagent("triage", case, *JSON)
    assert (process.returncode, json.loads(process.stdout)["verdict"]) == (3, "unknown")


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["missing.json"], "", "there is no file or folder missing.json"),
        (["-"], '{"alerts": [', "standard input"),
        ([], "", "name an alert"),
        (["CASE", "--since", "soon"], "", "not a duration"),
        (["CASE", "--at", "teatime"], "", "not a time"),
        (["CASE", "--at", "2999-01-01"], "", "after the capture"),
        (["CASE", "-n", "--kubeconfig=x"], "", "namespace"),
        (["CASE", "--post"], "", "Slack permalink"),
        (["CASE", "--since", "999999w"], "", "longer than"),
        (["json", "--snapshot", "nowhere"], "", "nowhere"),
        (["CASE", "--sinse", "1h"], "", "No such option: --sinse"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(case, arguments, stdin, cause):
    process = sreagent("triage", *(case if word == "CASE" else word for word in arguments), stdin=stdin)
    assert (process.returncode, process.stdout) == (2, "")
    assert cause in process.stderr and len(process.stderr.splitlines()) == 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")  # noqa: PTH110
@pytest.mark.parametrize("output", ["json", "stream-json"])
def test_a_full_output_is_one_line(case, output):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        argv = [SREAGENT, "triage", case, "-o", output]
        done = subprocess.run(argv, stdout=full, stderr=subprocess.PIPE, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and "No space left on device" in line


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_the_imports_is_no_traceback(case, number):
    program = (
        "import os, runpy, sys\n"
        "is_typer = lambda event, arguments: event == 'import' and arguments[0] == 'typer'\n"
        f"sys.addaudithook(lambda *call: is_typer(*call) and os.kill(os.getpid(), {int(number)}))\n"
        "runpy.run_module('sreagent', run_name='__main__')"
    )
    argv = [sys.executable, "-c", program, "triage", case, "-o", "json"]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (128 + number, "")
    assert json.loads(done.stdout)["error"] == f"stopped by {number.name}"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_at_once_and_says_how_to_resume(tmp_path, number):
    kubectl = tmp_path / "kubectl"
    config = {
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1"}}],
    }
    kubectl.write_text(
        f"#!/bin/sh\ncase \"$*\" in *config*) echo '{json.dumps(config)}';; *) exec sleep 600;; esac\n"
    )
    kubectl.chmod(0o755)
    process = subprocess.Popen(
        [SREAGENT, "triage", "slow", "-n", "shop", "--output-format", "stream-json"],
        env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert json.loads(process.stdout.readline())["event"] == "started"
    process.send_signal(number)
    output, errors = process.communicate(timeout=60)
    assert process.returncode == 128 + number
    assert "sreagent resume inc-" in errors and "Traceback" not in errors
    result = json.loads(output.splitlines()[-1])
    assert result["error"] == f"stopped by {number.name}" and result["incident"] in errors


def test_help_imports_nothing_heavy():
    process = sreagent("--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "triage" in process.stdout and "typer" in imported
    assert imported.isdisjoint({"rich", "yaml", "jsonschema", "sqlite_utils", "claude_agent_sdk", "httpx2"})


def test_a_triage_for_a_script_imports_nothing_that_it_does_not_use(case):
    process = sreagent("triage", case, *JSON, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert diagnosis(process) == OOM and "sreagent.report.view" in imported
    unused = {"rich", "sreagent.operations.run", "sreagent.guard.gate", "httpx2", "claude_agent_sdk"}
    assert imported & (unused | {"jsonschema"}) == set()


@pytest.mark.parametrize("option", [["-ojson"], ["--output-format=STREAM-JSON"]])
def test_a_mistyped_option_still_gives_a_script_its_object(option):
    process = sreagent("-p", "slow", "--host", "bogus", *option)
    result = json.loads(process.stdout)
    assert (process.returncode, result["outcome"], result["incident"]) == (2, "failure", None)
    assert "'bogus'" in result["error"] and result["gaps"] == result["evidence"] == result["operations"] == []


def test_a_group_of_commands_answers_with_its_help():
    process = sreagent("knowledge")
    assert process.returncode == 2 and "\nCommands:\n" in process.stderr


def test_closed_streams_change_neither_the_triage_nor_its_status(case, home):
    reader, writer = os.pipe()
    os.close(reader)
    command = ["sh", "-c", 'exec "$@" <&- 2>&-', "sh", SREAGENT, "-p", case, "-o", "stream-json"]
    status = subprocess.call(command, stdout=writer)
    os.close(writer)
    [report] = home.rglob("report.md")
    assert status == 0 and "oom-killed" in report.read_text()


def test_a_reply_that_slack_refuses_does_not_cost_the_result(case, home):
    slack = FakeSlack([{"ts": "1700000000.000100", "text": "checkout fails in shop"}], may_post=False)
    with serving(slack) as server:
        home.mkdir(exist_ok=True)
        (home / "config.yaml").write_text(f"slack: {{url: '{server.url}', token_env: CHAT}}")
        process = sreagent("triage", slack.permalink, "--snapshot", case, "--post", *JSON, CHAT=slack.token)
    result = json.loads(process.stdout)
    assert (process.returncode, result["verdict"]) == (1, "fault") and "chat:write" in result["error"]


@pytest.mark.parametrize(("command", "asks"), [("triage", True), ("-p", False)])
def test_a_narrow_terminal_without_colour_and_whether_it_asks(case, command, asks):
    keyboard, terminal = pty.openpty()
    environment = os.environ | {"NO_COLOR": "1", "COLUMNS": "80", "TERM": "xterm"}
    streams = {"stdin": terminal, "stdout": terminal, "stderr": subprocess.DEVNULL}
    os.write(keyboard, b"n\n")
    with subprocess.Popen([SREAGENT, command, case], env=environment, **streams) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(keyboard, 65536):
                shown += chunk
    os.close(keyboard)

    assert (process.returncode, b"[y/N]" in shown) == (0, asks)
    assert set(re.findall(rb"\x1b\[([\d;]*)m", shown)) <= {b"0", b"1", b"2"}
    lines = re.sub(r"\x1b\[[\d;]*m", "", shown.decode()).splitlines()
    # A path stays whole, so that it can be copied.
    assert max(len(line) for line in lines if not line.startswith("Report")) <= 80


def test_resume_finishes_what_a_kill_cut_short(case):
    with subprocess.Popen([sys.executable, "-c", KILLED_MIDWAY, case]) as process:
        assert process.wait() == -signal.SIGKILL
    assert diagnosis(sreagent("resume", *JSON)) == OOM
