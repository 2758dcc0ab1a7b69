"""An engineer with a home of their own, who works on operations in the lab."""

import json
import os
import shlex
import subprocess
from contextlib import contextmanager
from dataclasses import replace

from lab.manifests import deployment, http_probe, quota, resource
from lab.programs import find
from sreagent.app import confirm, operations
from sreagent.app.triage import TriageRequest, triage
from sreagent.contracts.clock import utc_now
from sreagent.contracts.operation import LOCAL, Operation, Ref, Review, Route
from sreagent.contracts.session import Environment
from sreagent.operations.kube import Kube
from sreagent.store.operations import Operations
from sreagent.workspace import open_workspace
from tests.support.cases import alert_file, quiet
from tests.support.crashes import command_process, is_write
from tests.support.lab import require_program

DEV = "clusters: {dev-1: {env: dev}}"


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
        if target == "web" and workflow in ("scale", "restart", "set-image", "set-resources"):
            # Spares two look-ups. Other workflows leave the kind to be found.
            target = "deployment/web"
        proposal = operations.Proposal(workflow, target, tuple(words), context, self.namespace)
        return operations.propose(self.workspace, proposal, person)

    def approve(self, operation, **options):
        return operations.approve(self.workspace, operation.id, operation.review.digest, **options)

    def do(self, line):
        return self.approve(self.propose(line))

    def diagnose(self, alertname, **labels):
        alert = alert_file(self.home.parent, alertname=alertname, namespace=self.namespace, **labels)
        return triage(self.workspace, TriageRequest(str(alert), context="dev-1"), quiet).incident

    def confirm(self, incident, cause="", subject=""):
        return confirm.confirm(self.workspace, incident, cause, subject, quiet)

    def confirmed(self, alertname, **labels):
        """The operation that `confirm` proposes after a triage of that alert."""
        story = self.confirm(self.diagnose(alertname, **labels))
        assert story.operations, story.no_operation
        return story.operations[0]

    def now(self, operation):
        return operations.pick(self.workspace, operation.id)

    def act(self, verb, operation):
        return getattr(operations, verb)(self.workspace, operation.id)

    def executor(self, operation, when, state, verb="approve"):
        """The command in a process of its own; see tests/support/crashes.py."""
        arguments = [verb, operation.id, *["--digest", operation.review.digest] * (verb == "approve")]
        return command_process(when, state, arguments, self.environment, self.lab)

    @property
    def environment(self):
        return self.lab.env | {"SREAGENT_HOME": str(self.home), "PATH": os.environ["PATH"]}

    @contextmanager
    def paused(self, operation):
        """Its executor has passed the last check, and its change is as good as sent."""
        with self.executor(operation, "paused", "write") as process:
            process.wait_until_frozen()
            yield process

    def web(self, **fields):
        self.lab.create(self.namespace, deployment("web", **fields))
        return self.lab.wait_ready(self.namespace, "web")

    def limit_pods(self, most):
        self.lab.create(self.namespace, quota("pods", {"pods": str(most)}))
        self.lab.wait(lambda: self.lab.api.get("resourcequotas", "pods", self.namespace)["status"])

    def release(self, *images):
        """The Helm release `shop`, with one revision of `web` for each image."""
        chart = self.home.with_name("chart")
        (chart / "templates").mkdir(parents=True, exist_ok=True)
        (chart / "Chart.yaml").write_text("{apiVersion: v2, name: web, version: 1.0.0}")
        web = deployment("web", "{{ .Values.image }}", readinessProbe=http_probe())
        secret = resource("v1", "Secret", "db", stringData={"url": "hunter{{ .Release.Revision }}"})
        (chart / "templates/web.yaml").write_text(f"{json.dumps(web)}\n---\n{json.dumps(secret)}")
        for image in images:
            self.helm("upgrade", "--install", "shop", chart, f"--set=image={image}")
            # A controller that is behind would skip this revision.
            self.lab.wait_observed(self.namespace, "web")

    def helm(self, *arguments):
        argv = [require_program("helm"), "-n", self.namespace, *arguments]
        return subprocess.run(
            argv, env=self.lab.env | {"GOGC": "off"}, check=True, capture_output=True
        ).stdout

    def revisions(self):
        return len(self.lab.api.items("secrets", self.namespace)) - 1

    def spec(self):
        return self.lab.api.get("deployments", "web", self.namespace)["spec"]

    def edit(self, **spec):
        """Someone else's change."""
        self.lab.api.patch("deployments", "web", self.namespace, {"spec": spec})

    def pod(self):
        return self.lab.pods(self.namespace)[0]["metadata"]["name"]

    def leases(self):
        return self.lab.api.items("leases", self.namespace)

    def let_lapse(self):
        [lease] = self.leases()
        writes = [write | {"time": "2020-01-01T00:00:00Z"} for write in lease["metadata"]["managedFields"]]
        # The API server drops a write that changes nothing but these times.
        lapsed = {"metadata": {"managedFields": writes, "annotations": {"lapsed": "true"}}}
        self.lab.api.patch("leases", lease["metadata"]["name"], self.namespace, lapsed)

    def changes(self):
        """Each write to a Deployment's spec that took effect, by the API server's audit log."""
        return [
            [edit.get("value") for edit in event["requestObject"] if edit["path"].startswith("/spec")]
            for event in self.lab.audit(self.namespace, writes=True)
            if event["objectRef"]["resource"] == "deployments" and isinstance(event["requestObject"], list)
        ]


def on_write(monkeypatch, handler):
    """`handler(send)` stands in for each step's request, and returns its result."""
    real = Kube.run

    def run(kube, command, *more):
        if is_write(command, more):
            return handler(lambda: real(kube, command, *more))
        return real(kube, command, *more)

    monkeypatch.setattr(Kube, "run", run)


def at(state, act):
    """A watcher that acts once, when the operation reaches that state."""
    waiting = [act]
    return lambda operation: waiting.pop()(operation) if waiting and operation.state is state else None


def states(operation):
    return list(dict.fromkeys(step.state.value for step in operation.history))


class Container:
    """The lab runs no containers, so this kubectl answers `exec` and reads of usage by itself."""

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
*/metrics.k8s.io/*) [ -e metrics ] && sed "s/NOW/$(date -u +%FT%TZ)/" metrics ;;
*/stats/summary*) [ -e summary ] && sed "s/NOW/$(date -u +%FT%TZ)/" summary ;;
*) exec {shlex.quote(str(find("kubectl")))} "$@" ;;
esac
"""
        (folder / "kubectl").write_text(script)
        (folder / "kubectl").chmod(0o700)
        (folder / "calls").touch()
        self.answer("PID RSS STAT COMMAND\n 1 204800 S java\n 9 0 Z sh\n")
        self.use(memory="32Mi")

    def use(self, at="NOW", **usage):
        """What metrics-server says of `web`."""
        metrics = {"timestamp": at, "containers": [{"name": "web", "usage": usage}]}
        (self.folder / "metrics").write_text(json.dumps(metrics))

    def answer(self, text):
        (self.folder / "output").write_text(text)

    def hang(self):
        (self.folder / "hang").touch()

    @property
    def calls(self):
        return (self.folder / "calls").read_text().splitlines()


def stored(workspace, state, incident="", **fields):
    """An operation in that state, with no cluster behind it."""
    review = Review("d", "", "", Environment.DEV, 1, "", "", "", 1, Route.SREAGENT, (), (), "", (), "", "")
    operation = Operation(
        f"op-{state.lower()}", utc_now(), "restart", Ref("Deployment", "web"), {}, "dev-1", review
    )
    operation = replace(operation, state=state, incident=incident, **fields)
    Operations(workspace.db).add(operation)
    return operation.id
