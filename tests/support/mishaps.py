"""Runs the real command line, and has something befall it: `python -m ... WHEN STATE ARGUMENT...`.

`before STATE` and `after STATE` send it SIGKILL around that transition. `paused write` sends it SIGSTOP
when it has checked its lock and is about to send its change.
"""

import os
import signal
import sys

from sreagent.cli.app import main
from sreagent.operations.journal import Journal
from sreagent.operations.kube import Kube
from sreagent.sources import process
from tests.support.operations import hurry, is_write

when, wanted = sys.argv.pop(1), sys.argv.pop(1)
move, send = Journal.move, Kube.run


def die(*_arguments, **_options):
    os.kill(os.getpid(), signal.SIGKILL)


def moving(journal, operation_id, state, *arguments, **fields):
    if (when, wanted) == ("before", state):
        die()
    moved = move(journal, operation_id, state, *arguments, **fields)
    if (when, wanted) == ("after", state):
        # Whatever it does next comes after the commit.
        process.run = Journal.move = die
    return moved


def sending(kube, command, *more):
    if when == "paused" and is_write(command, more):
        Kube.run = send
        os.kill(os.getpid(), signal.SIGSTOP)
    return send(kube, command, *more)


hurry()
Journal.move, Kube.run = moving, sending
main()
