"""An engineer with a home of their own, who works on operations in the lab."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from lab.manifests import deployment
from lab.programs import find
from sreagent.contracts.operation import LOCAL
from sreagent.desk import operations as desk
from sreagent.desk.workspace import open_workspace
from sreagent.operations.kube import Kube
from sreagent.operations.parameters import actions
from sreagent.operations.run import Run

DEV = "clusters: {dev-1: {env: dev}}"


def hurry(set_attribute=setattr, set_item=dict.__setitem__):
    """The lab's pods show at once how they will fare, so no goal needs to hold for long."""
    set_attribute(Run, "poll_seconds", 0.05)
    for action in actions().values():
        set_item(action.limits, "steady_seconds", 0)


class Engineer:
    def __init__(self, lab, home, namespace, config=DEV):
        self.lab, self.home, self.namespace = lab, home, namespace
        home.mkdir(exist_ok=True)
        self.configure(config)

    def configure(self, config):
        (self.home / "config.yaml").write_text(config)
        self.workspace = open_workspace(self.home)

    def propose(self, line, context="dev-1", person=LOCAL):
        workflow, target, *words = shlex.split(line)
        if target == "web" and workflow in ("scale", "set-image", "set-resources"):
            # Spares two look-ups. Other workflows leave the kind to be found.
            target = "deployment/web"
        proposal = desk.Proposal(workflow, target, tuple(words), context, self.namespace)
        return desk.propose(self.workspace, proposal, person)

    def approve(self, operation, **options):
        return desk.approve(self.workspace, operation.id, operation.review.digest, **options)

    def do(self, line):
        return self.approve(self.propose(line))

    def now(self, operation):
        return desk.pick(self.workspace, operation.id)

    def act(self, verb, operation):
        return getattr(desk, verb)(self.workspace, operation.id)

    @contextmanager
    def executor(self, operation, *mishap):
        """`sreagent approve` in a process of its own; see tests/support/mishaps.py."""
        argv = [sys.executable, "-m", "tests.support.mishaps", *mishap]
        argv += ["approve", operation.id, "--digest", operation.review.digest]
        environment = self.lab.env | {"SREAGENT_HOME": str(self.home), "PATH": os.environ["PATH"]}
        with subprocess.Popen(argv, env=environment, cwd=Path(__file__).parents[2]) as process:
            try:
                yield process
            finally:
                process.kill()

    def web(self, **fields):
        self.lab.create(self.namespace, deployment("web", **fields))
        return self.lab.wait_ready(self.namespace, "web")

    def spec(self):
        return self.lab.api.get("deployments", "web", self.namespace)["spec"]

    def edit(self, **spec):
        """Someone else's change."""
        self.lab.api.patch("deployments", "web", self.namespace, {"spec": spec})

    def pod(self):
        return self.lab.pods(self.namespace)[0]["metadata"]["name"]

    def leases(self):
        return self.lab.api.items("leases", self.namespace)

    def changes(self):
        """Each write to a Deployment's spec that took effect, by the API server's audit log."""
        return [
            [edit.get("value") for edit in event["requestObject"] if edit["path"].startswith("/spec")]
            for event in self.lab.audit(self.namespace, writes=True)
            if event["objectRef"]["resource"] == "deployments" and isinstance(event["requestObject"], list)
        ]


def is_write(command, more=()):
    """A step's own request, as against a dry run, a stamp or a Lease's upkeep."""
    text = " ".join([*command.argv, command.stdin, *more])
    return "resourceVersion" in text and "/leases/" not in text


def on_write(monkeypatch, handler):
    """`handler(send)` stands in for each step's request, and returns its result."""
    real = Kube.run

    def run(kube, command, *more):
        if is_write(command, more):
            return handler(lambda: real(kube, command, *more))
        return real(kube, command, *more)

    monkeypatch.setattr(Kube, "run", run)


def states(operation):
    return list(dict.fromkeys(step.state.value for step in operation.history))


class Container:
    """The lab runs no containers, so this kubectl answers `exec` itself and passes on all the rest."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        script = f"""#!/bin/sh
cd {shlex.quote(str(folder))}
case " $* " in
*" exec "*" pkill "*) echo "$*" >> calls; rm hang ;;
*" exec "*)
    echo "$*" >> calls
    if [ -e hang ]; then
        while [ -e hang ]; do sleep 0.05; done
        echo "command terminated with exit code 143" >&2; exit 143
    fi
    cat output ;;
*) exec {shlex.quote(str(find("kubectl")))} "$@" ;;
esac
"""
        (folder / "kubectl").write_text(script)
        (folder / "kubectl").chmod(0o700)
        (folder / "calls").touch()
        self.answer("PID RSS STAT COMMAND\n 1 204800 S java\n 9 0 Z sh\n")

    def answer(self, text):
        (self.folder / "output").write_text(text)

    def hang(self):
        (self.folder / "hang").touch()

    @property
    def calls(self):
        return (self.folder / "calls").read_text().splitlines()


def alert_file(folder, **labels):
    path = folder / "alert.json"
    path.write_text(json.dumps({"version": "4", "alerts": [{"status": "firing", "labels": labels}]}))
    return path
