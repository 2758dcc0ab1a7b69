"""Runs the real command line in a process of its own, which is killed or paused on cue.

`before STATE` and `after STATE` send it SIGKILL around that transition. `paused write` freezes it when it
has checked its lock and is about to send its change. Each process is forked from one that has imported the
product, which saves most of a second.
"""

import functools
import multiprocessing
import os
import signal
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from urllib.parse import urlencode

from lab.api import Api, ApiError, path_of
from sreagent.cli.app import build_app, main
from sreagent.operations import diagnostic, kube, leases
from sreagent.operations.journal import Journal
from sreagent.operations.kube import Kube
from sreagent.operations.parameters import actions
from sreagent.operations.run import Run
from sreagent.sources import process

_PATIENCE = 300
_SELECTORS = {"--selector": "labelSelector", "--field-selector": "fieldSelector"}
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__, "sreagent.app.operations", "sreagent.cli.operation_view", "pytest"])
build_app()
actions()


def shorten_waits(set_attribute=setattr, set_item=dict.__setitem__):
    """Short waits, and limits that no slow machine reaches. The lab's pods show at once how they fare."""
    wait_out, read_kubeconfig = Run.wait_out, functools.cache(kube.read_kubeconfig)

    def wait_briefly(run, since, seconds):
        run.journal.note(run.id, "waited out")
        wait_out(run, since, 0.1)

    set_attribute(Run, "poll_seconds", 0.05)
    set_attribute(Run, "wait_out", wait_briefly)
    set_attribute(leases, "LEASE_SECONDS", _PATIENCE)
    set_attribute(diagnostic, "_SLACK_SECONDS", _PATIENCE)
    set_attribute(kube, "read_kubeconfig", read_kubeconfig)
    for action in actions().values():
        set_item(action.limits, "steady_seconds", 0)
    # A third of kubectl's short life goes into collecting garbage.
    allowed = process.allowed_environment
    set_attribute(process, "allowed_environment", lambda patterns: allowed(patterns) | {"GOGC": "off"})


def read_directly(api, set_attribute=setattr):
    """Spares a kubectl process for each look at the cluster. Every write and lock still goes through one."""
    real_items = Kube.items

    def get(_cluster, ref):
        try:
            return api.request("GET", kube.api_path(ref))
        except ApiError as error:
            if error.status != 404:
                raise

    def items(cluster, kinds, namespace, *selectors):
        if "." in kinds:
            return real_items(cluster, kinds, namespace, *selectors)
        query = urlencode({_SELECTORS[flag]: text for flag, text in (one.split("=", 1) for one in selectors)})
        lists = [
            api.request("GET", f"{path_of(plural, '', namespace)}?{query}") for plural in kinds.split(",")
        ]
        return [item | {"kind": one["kind"].removesuffix("List")} for one in lists for item in one["items"]]

    set_attribute(Kube, "get", get)
    set_attribute(Kube, "items", items)


def is_write(command, more=()):
    """A step's own request, as against a dry run, a stamp or a Lease's upkeep."""
    text = " ".join([*command.argv, command.stdin, *more])
    creates_job = '"kind":"Job"' in text and not more
    return command.program == "helm" or creates_job or ("resourceVersion" in text and "/leases/" not in text)


@dataclass(frozen=True)
class CommandProcess:
    process: multiprocessing.Process
    line: Connection

    def wait_until_frozen(self):
        assert self.line.poll(_PATIENCE) and self.line.recv() == "frozen"

    def thaw(self):
        self.line.send("go on")

    def wait(self):
        self.process.join(_PATIENCE)
        return self.process.exitcode


@contextmanager
def command_process(when, state, arguments, environment, lab=None, terminal=""):
    login = lab and (lab.plane.port, lab.plane.credentials.certificate, lab.plane.credentials.tokens["lab"])
    ours, theirs = _forks.Pipe()
    child = _forks.Process(
        target=_run_command, args=(when, state, arguments, environment, login, terminal, theirs)
    )
    child.start()
    theirs.close()
    try:
        yield CommandProcess(child, ours)
    finally:
        child.kill()
        child.join()
        ours.close()


def _run_command(when, wanted, arguments, environment, login, terminal, line):
    move, send, shown, due = Journal.move, Kube.run, Journal._shown, []

    def moving(journal, operation_id, state, *more, **fields):
        if (when, wanted) == ("before", state):
            os.kill(os.getpid(), signal.SIGKILL)
        due.extend([state] * ((when, wanted) == ("after", state)))
        return move(journal, operation_id, state, *more, **fields)

    def showing(journal, operation):
        if due and not journal._unseen:
            # The transition has just been committed.
            os.kill(os.getpid(), signal.SIGKILL)
        return shown(journal, operation)

    def sending(cluster, command, *more):
        if when == "paused" and is_write(command, more):
            Kube.run = send
            line.send("frozen")
            line.recv()
        return send(cluster, command, *more)

    os.environ.clear()
    os.environ.update(environment)
    if terminal:
        os.login_tty(os.open(terminal, os.O_RDWR))
        sys.stdin, sys.stdout = open(0, closefd=False), open(1, "w", closefd=False)  # noqa: SIM115
    shorten_waits()
    if login:
        read_directly(Api(*login))
    Journal.move, Journal._shown, Kube.run = moving, showing, sending
    sys.argv[1:] = arguments
    main()
