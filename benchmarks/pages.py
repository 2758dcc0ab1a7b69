"""Eight pages on the real node, each from the alert to a lesson that the next triage uses.

    .venv/bin/python -m benchmarks.pages FOLDER [SCENARIO ...]     # as root; about 15 minutes

Each page has a shop and a home of its own. `sreagent` runs on a pseudo-terminal, where its prompts are
answered and its "Next" is followed. FOLDER gets the homes and a transcript for each page.
"""

import argparse
import json
import os
import pty
import re
import shlex
import subprocess
import sys
import termios
import threading
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lab import shop
from lab.node.cluster import Node
from lab.programs import MissingProgram, wait_for
from lab.record import await_page
from lab.scenarios import SCENARIOS, run

BASELINE_SECONDS, REACTION_SECONDS = 120, 20
STEPS = ("diagnosis", "verify fails", "verify passes", "sweep", "postmortem", "lesson", "next triage")


@dataclass(frozen=True)
class Plan:
    # The closing note, and the commands that are run by hand. With none, the proposal is approved.
    note: str
    fix: str = ""
    # The log line to teach, and its meaning. With none, the lesson is that of `learn`.
    log: str = ""
    means: str = ""


PLANS = {
    "consumer-left-at-zero": Plan("Brought the consumer back"),
    "release-without-its-migration": Plan("Went back to the earlier release"),
    "statefulset-stuck-after-undo": Plan("Deleted the stuck pod", "kubectl delete pod queue-0 --wait=false"),
    "column-renamed-too-early": Plan(
        "Gave the column its old name",
        "sql 'ALTER TABLE products RENAME brand_name TO brand'",
        "column*brand*does not exist",
        "The data team has run its rename early.",
    ),
    "vendor-is-slow": Plan("The card provider failed over", "outside set env deployment/vendor DELAY=0.09"),
    "label-volume-full": Plan(
        "Deleted the reprint",
        "kubectl exec deploy/fulfilment -- rm /labels/reprint.pdf",
        "No space left on device",
        "A reprint has been left on the label volume.",
    ),
    "one-off-import-failed": Plan(
        "Deleted the failed import",
        "kubectl delete pod price-import",
        "No host supplied",
        "The import was started without BUCKET.",
    ),
    "queue-turned-into-a-replica": Plan(
        "Made the queue a primary again",
        "kubectl exec queue-0 -c redis -- redis-cli replicaof no one",
        "against a read only replica",
        "The failover drill has left the queue as a replica.",
    ),
}

_CONTROL = re.compile(r"(\x1b\[[0-?]*[@-~]|\n)")
# One shop starts at a time, or the others would slow down enough to page.
_installing = threading.Lock()


@dataclass(frozen=True)
class Screen:
    status: int
    text: str

    def shows(self, *phrases: str) -> bool:
        return all(phrase in " ".join(self.text.split()) for phrase in phrases)

    @property
    def next(self) -> str:
        return "".join(re.findall(r"(?m)^Next +sreagent (.*)", self.text)[-1:])


class Terminal:
    def __init__(self, env: dict[str, str], transcript: Path) -> None:
        self.env, self.transcript = env | {"TERM": "xterm"}, transcript

    def record(self, text: str) -> None:
        with self.transcript.open("a") as file:
            print(text, file=file)

    def sreagent(self, words: str, answer: str = "y") -> Screen:
        self.record(f"\n{time.strftime('%T', time.gmtime())} $ sreagent {words}")
        keyboard, device = pty.openpty()
        termios.tcsetwinsize(device, (50, 120))
        argv = ["timeout", "--foreground", "600", "sreagent", *shlex.split(words)]
        child = subprocess.Popen(
            argv, env=self.env, stdin=device, stdout=device, stderr=device, start_new_session=True
        )
        os.close(device)
        printed, answered = b"", 0
        # Reading fails once the other end has closed.
        with suppress(OSError), os.fdopen(keyboard, "r+b", buffering=0) as line:
            while chunk := line.read(65536):
                printed += chunk
                if printed.count(b"[y/N]") > answered:
                    answered += 1
                    line.write(f"{answer}\n".encode())
        screen = Screen(child.wait(), _as_left_on_screen(printed.decode()))
        self.record(f"{screen.text}[exit {screen.status}]")
        return screen


def _as_left_on_screen(printed: str) -> str:
    lines = [""]
    for part in _CONTROL.split(printed.replace("\r", "")):
        if part == "\n":
            lines.append("")
        elif part == "\x1b[1A":
            lines.pop()
        elif part == "\x1b[2K":
            lines[-1] = ""
        elif not part.startswith("\x1b"):
            lines[-1] += part
    return "\n".join(lines)


class Night:
    """One page, from the healthy shop to the second time that it breaks."""

    def __init__(self, node: Node, folder: Path, name: str, namespace: str) -> None:
        self.node, self.namespace, self.home = node, namespace, folder / name
        self.scenario, self.plan = SCENARIOS[name], PLANS[name]
        self.terminal = Terminal(node.env | {"SREAGENT_HOME": str(self.home)}, folder / f"{name}.txt")

    def steps(self) -> Iterator[bool]:
        """Whether each of STEPS went as it should."""
        sreagent, plan = self.terminal.sreagent, self.plan
        self._set_up()
        triage, incident, right = self._break_and_triage()
        yield right and triage.next == f"confirm {incident}"

        own = f" --cause {self.scenario.cause} --object {self.scenario.culprit}" * (not right)
        confirmed = sreagent(f"confirm {incident}{own}")
        before = sreagent(f"verify {incident}")
        yield before.status == 1 and not before.next.startswith("close")

        if plan.fix:
            self._by_hand(plan.fix)
        elif not confirmed.next.startswith("approve") or sreagent(confirmed.next).status:
            raise RuntimeError("no proposal was approved")
        after = sreagent(f"verify {incident} --wait --timeout 5m")
        yield after.status == 0 and after.next.startswith(f"close {incident}")

        # The namespace's other alerts lag the fix too, and a sweep rightly reports them.
        with suppress(TimeoutError):
            wait_for(self._is_calm, "the other alerts", timeout=90)
        sweep = sreagent(f"triage -n {self.namespace}", answer="n")
        yield sweep.status == 0 and sweep.shows("NO FAULT FOUND")

        closed = sreagent(f"close {incident} --note {shlex.quote(plan.note)}")
        postmortem = sreagent(f"postmortem {incident}")
        told = postmortem.shows("Recovery was verified at", f"/{self.scenario.culprit}", "confirmed by")
        yield closed.next == f"postmortem {incident}" and told and postmortem.shows(plan.note)

        if plan.log:
            taught = sreagent(shlex.join(["teach", "--log", plan.log, "--means", plan.means]))
            yield taught.status == 0 and taught.shows(f"in {incident}", "Wrote ")
        else:
            yield sreagent(sreagent(f"learn {incident}").next).shows("Promoted to")

        again, second, right = self._break_and_triage()
        lesson = plan.means or f"What fixed it then: {plan.note}"
        holds = bool(plan.log) or (again.shows("It holds again") and again.text.count("Seen before") == 1)
        yield right and second != incident and again.shows(lesson) and not triage.shows(lesson) and holds

    def _set_up(self) -> None:
        self.node.configure_sreagent(self.home)
        with _installing:
            shop.deploy(self.node, self.namespace)
        run(self.scenario.prepare, self.namespace, self.node.env)
        time.sleep(BASELINE_SECONDS)

    def _is_calm(self) -> bool:
        time.sleep(3)
        query = f'namespace="{self.namespace}"'
        return not self.node.monitoring.get("alertmanager", "/api/v2/alerts", filter=query)

    def _by_hand(self, commands: str) -> None:
        self.terminal.record(f"\n{time.strftime('%T', time.gmtime())} $ {commands.strip()}")
        run(commands, self.namespace, self.node.env)

    def _break_and_triage(self) -> tuple[Screen, str, bool]:
        """The screen, the incident, and whether it names the culprit with the cause or the decisive line."""
        scenario, began = self.scenario, time.time()
        self._by_hand(scenario.inject)
        page = self.home / f"page-{began:.0f}.json"
        page.write_text(json.dumps(await_page(self.node, self.namespace, scenario.page, began)))
        time.sleep(REACTION_SECONDS)
        screen = self.terminal.sreagent(f"triage {page}", answer="n")
        incident = re.findall(r"(?m)^(inc-\S+) · ", screen.text)[0]
        shown = self.node.sreagent("show", incident, "-o", "json", env=self.terminal.env)
        result = json.loads(shown.stdout)
        if result["verdict"] != "fault":
            return screen, incident, False
        first = result["candidates"][0]
        cited = [one for one in result["evidence"] if one["id"] in first["evidence"]]
        lines = [first["summary"], *(line for one in cited for line in (one["summary"], *one["proof"]))]
        decisive = bool(scenario.says and re.search(scenario.says, "\n".join(lines)))
        explained = first["cause"] == scenario.cause or decisive
        return screen, incident, first["object"]["name"] == scenario.culprit and explained


def _passed(node: Node, folder: Path, name: str, number: int) -> list[str]:
    night, passed = Night(node, folder, name, f"shop-{number + 1}"), []
    try:
        for step, good in zip(STEPS, night.steps(), strict=True):
            print(f"{name:32}{step:15}{'ok' if good else 'FAILED'}", flush=True)
            passed += [step] * good
    except Exception as error:
        night.terminal.record(traceback.format_exc())
        print(f"{name:32}STOPPED: {error}", flush=True)
    finally:
        namespaces = (night.namespace, f"{night.namespace}-outside")
        node.kubectl("delete", "namespace", *namespaces, "--ignore-not-found", "--wait=false")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a new folder")
    parser.add_argument("names", nargs="*", metavar="SCENARIO", help="by default, all eight")
    options = parser.parse_args()
    names = list(dict.fromkeys(options.names or PLANS))
    if unknown := [name for name in names if name not in PLANS]:
        parser.error(f"{unknown[0]} is not one of {', '.join(PLANS)}")
    try:
        options.folder.mkdir(parents=True)
        with Node(monitored=True) as node, ThreadPoolExecutor(len(names)) as pool:
            results = list(
                pool.map(partial(_passed, node, options.folder.resolve()), names, range(len(names)))
            )
    except (MissingProgram, FileExistsError) as error:
        parser.error(str(error))
    print()
    for step in STEPS:
        print(f"{step:15}{sum(step in passed for passed in results)} of {len(names)}")
    whole = sum(len(passed) == len(STEPS) for passed in results)
    print(f"{'every step':15}{whole} of {len(names)}")
    return 0 if whole == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())
