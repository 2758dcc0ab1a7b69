"""A relay trial: the claude host triages recorded cases, and whoever runs `next` and `reply` is its model.

    python -m benchmarks.relay start DIR CASE...    runs until every case is done
    python -m benchmarks.relay next DIR             waits for a request and prints what is new in it
    python -m benchmarks.relay reply DIR N < FILE   answers request N, then does what `next` does
    python -m benchmarks.relay score DIR...

The model's side is DIR/requests, which holds no label and no case's name. DIR/results gets each case's
screen, JSON and trajectory. A trial measures the harness and its prompts, and no API.
"""

import argparse
import itertools
import json
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from sreagent.evaluation.answer import CaseResult
from tests.support.scripted_model import Request, ScriptedModel, call, clean_environment

PREFIX = "mcp__sre__"
CONFIG = "limits: {seconds: 7200, fork_seconds: 3600, model_seconds: 3600, cost_usd: 100}\n"
HOW = """Reply with tool calls as JSON, or else with plain text, which ends this conversation:
{command} <<'END'
[{{"tool": "NAME", "input": {{...}}}}, ...]
END"""


class Relay:
    def __init__(self, folder: Path) -> None:
        self._requests = folder / "requests"
        self._numbers = itertools.count(1)
        self._printed: set[str] = set()
        self._replies: dict[tuple[str, str], Path] = {}
        self._lock = threading.Lock()

    def answer(self, case: str, request: Request) -> object:
        # After five minutes the CLI sends its request again.
        key = (case, json.dumps(request.body["messages"]))
        with self._lock:
            if key not in self._replies or self._replies[key].exists():
                number = next(self._numbers)
                who = "the main agent" if f"{PREFIX}fork_ask" in request.tools else "a separate agent"
                heading = f"=== request {number}: {case}, {who}, turn {request.turn + 1} ==="
                how = _how(self._requests.parent, number) if request.tools else "Reply with plain text."
                _write(self._requests / f"{number}.txt", "\n\n".join([heading, *self._news(request), how]))
                self._replies[key] = self._requests / f"{number}.reply"
            reply = self._replies[key]
        while not reply.exists():
            time.sleep(0.2)
        return _turn(reply.read_text())

    def _news(self, request: Request) -> list[str]:
        if request.turn:
            last = next(one for one in reversed(request.body["messages"]) if one["role"] == "assistant")
            calls = sum(block["type"] == "tool_use" for block in last["content"])
            results = request.results[len(request.results) - calls :]
            return [f"--- {one.tool.removeprefix(PREFIX)}\n{one.text}" for one in results]
        tools = [
            f"{one['name'].removeprefix(PREFIX)}: {one['description']}\n  {json.dumps(one['input_schema'])}"
            for one in request.body.get("tools", [])
            if one["name"].startswith(PREFIX)
        ]
        instructions = request.body["system"][-1]["text"]
        system = "\n".join(["--- system prompt", instructions, "--- tools", *(tools or ["none"])])
        # One without tools is short, and is easy to take for the triage's own.
        known = bool(tools) and system in self._printed
        self._printed.add(system)
        repeat = f"--- system prompt and tools as before: {instructions[:70]}..."
        return [repeat if known else system, f"--- user\n{request.prompt}"]


def start(folder: Path, cases: list[Path], jobs: int) -> None:
    (folder / "requests").mkdir(parents=True)
    relay = Relay(folder)
    random.shuffle(cases)
    try:
        with ThreadPoolExecutor(jobs) as pool:
            names = (f"incident-{number}" for number in range(1, len(cases) + 1))
            list(pool.map(lambda name, case: _triage(relay, folder, name, case), names, cases))
    finally:
        (folder / "requests" / "done").touch()


def _triage(relay: Relay, folder: Path, name: str, case: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        ScriptedModel(lambda one: relay.answer(name, one)) as model,
    ):
        copy, home, kept = Path(scratch, name), Path(scratch, "home"), folder / "results" / name
        shutil.copytree(case / "snapshot", copy / "snapshot")
        shutil.copy(case / "alert.json", copy)
        _write(home / "config.yaml", CONFIG)
        environment = clean_environment(scratch, model.url) | {"SREAGENT_HOME": str(home), "COLUMNS": "110"}

        def sreagent(*words: str) -> str:
            command = [str(Path(sys.executable).with_name("sreagent")), *words]
            done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
            return (done.stdout or done.stderr).decode()

        _write(kept / "result.json", sreagent("triage", str(copy), "--host", "claude", "-o", "json"))
        _write(kept / "screen.txt", sreagent("show"))
        _write(kept / "case.txt", str(case.resolve()))
        for trajectory in home.rglob("trajectory.json"):
            shutil.copy(trajectory, kept)
        _write(kept / "answer.json", msgspec.json.encode(_answer(home)).decode())


def show_next(folder: Path, seconds: float) -> None:
    """The oldest that waits: forks and cases run side by side."""
    requests, deadline = folder / "requests", time.monotonic() + seconds
    while time.monotonic() < deadline:
        if (requests / "done").exists():
            return print("The trial is over.")
        waiting = [path for path in requests.glob("*.txt") if not path.with_suffix(".reply").exists()]
        if waiting:
            return print(min(waiting, key=lambda path: int(path.stem)).read_text())
        time.sleep(0.2)
    return print("No request yet; run `next` again.")


def reply(folder: Path, number: int, text: str) -> None:
    request = folder / "requests" / f"{number}.txt"
    if not request.exists() or request.with_suffix(".reply").exists():
        sys.exit(f"request {number} is not waiting")
    try:
        _turn(text)
    except (ValueError, LookupError, TypeError) as error:
        sys.exit(f"nothing was sent: {error!r}. {_how(folder, number)}")
    _write(request.with_suffix(".reply"), text)


def score(folders: list[Path]) -> None:
    """Each run as it ended, by the scoring of `sreagent eval`, beside the rules."""
    from sreagent.contracts.session import HostName
    from sreagent.evaluation.cases import find_cases
    from sreagent.evaluation.replay import replay
    from sreagent.evaluation.scoring import Row

    kept = [path.parent for folder in folders for path in sorted(folder.glob("results/*/answer.json"))]
    if not kept:
        sys.exit("no case has finished")
    cases = [find_cases(Path((one / "case.txt").read_text()))[0] for one in kept]
    with tempfile.TemporaryDirectory() as home:
        rules = replay(cases, Path(home), host=HostName.RULES)
    answers = (msgspec.json.decode((one / "answer.json").read_text(), type=CaseResult) for one in kept)
    relayed = list(map(Row, cases, answers))
    for pair in zip(rules, relayed, strict=True):
        marks = (f"{row.answer.host} {'right' if row.correct else 'WRONG'} ({row.got})" for row in pair)
        print(f"{pair[0].name}: {', '.join(marks)}")
    before, after = (sum(row.correct for row in rows) for rows in (rules, relayed))
    print(f"rules {before}, relay {after}, of {len(cases)}")


def _answer(home: Path) -> CaseResult:
    """A run that failed counts as a miss."""
    from sreagent.evaluation.case_triage import answer_of
    from sreagent.report.view import IncidentView
    from sreagent.workspace import Workspace

    workspace = Workspace.open(home)
    for incident in workspace.incidents.newest_first():
        if incident.conclusion:
            return answer_of(IncidentView.of(workspace, incident))
    return CaseResult(error="the triage did not finish")


def _how(folder: Path, number: int) -> str:
    words = [sys.executable, "-m", "benchmarks.relay", "reply", str(folder.resolve()), str(number)]
    return HOW.format(command=shlex.join(words))


def _turn(text: str) -> object:
    text = text.strip().removeprefix("```json").strip("`\n ")
    if not text.startswith(("[", "{")):
        if not text or '"tool"' in text:
            raise ValueError("give either plain text or JSON alone")
        return text
    calls = json.loads(text)
    calls = calls if isinstance(calls, list) else [calls]
    return [call(PREFIX + one["tool"].removeprefix(PREFIX), **one.get("input", {})) for one in calls]


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".part").write_text(text)
    path.with_suffix(".part").replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=["start", "next", "reply", "score"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("words", nargs="*", help="the cases to start, the request's number, or more folders")
    parser.add_argument("--jobs", type=int, default=1, help="cases at once, with their requests mixed")
    parser.add_argument("--wait", type=float, default=100, help="seconds to wait for a request")
    given = parser.parse_intermixed_args()
    if given.command == "start":
        start(given.folder, [Path(word) for word in given.words], given.jobs)
    elif given.command == "score":
        score([given.folder, *map(Path, given.words)])
    else:
        if given.command == "reply":
            reply(given.folder, int(given.words[0]), sys.stdin.read())
        show_next(given.folder, given.wait)


if __name__ == "__main__":
    main()
