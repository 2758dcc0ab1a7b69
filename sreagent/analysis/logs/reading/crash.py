"""A failing container's log, and the line in it that says why."""

import re
from collections.abc import Sequence

from sreagent.analysis.kube.containers import Container
from sreagent.analysis.kube.inventory import Workload, name_of
from sreagent.analysis.logs.reading.entries import root_cause, statements_of
from sreagent.analysis.logs.reading.lines import (
    MAX_LINE_CHARACTERS,
    Level,
    message_of,
    parse_line,
    without_colour,
    without_stamp,
)
from sreagent.analysis.logs.reading.scan import meaning_of
from sreagent.analysis.logs.reading.templates import TemplateMiner
from sreagent.analysis.view import View
from sreagent.contracts.log_pattern import LogPattern

TAIL_LINES = 400
# An error that this many entries have followed did not end the run.
LAST_ENTRIES = 30
# A line that is no error, but speaks of a problem, counts only this near the end.
LAST_DOUBTS = 3

# A line of these words alone, such as "Fatal error, exiting", only points at the line before it.
_EXIT_WORDS = """
    a abort aborting an app application bye code command crashed critical down due err error errors exit
    exited exiting failed failure fatal goodbye info js main node non now npm process run server service
    shutdown shutting start startup status stopped stopping terminated terminating the to unrecoverable v
    warn with zero
"""


def log_lines(view: View, workload: Workload, container: Container) -> list[str]:
    """The end of the run that failed, where there was one, and otherwise of the present run."""
    previous = container.restarts > 0 and not container.terminated
    own = name_of(container.pod)
    attempts = [(own, previous), (own, not previous)] if container.restarts else [(own, False)]
    for number, (pod, earlier) in enumerate(attempts):
        # Only the first miss is a gap worth stating.
        reader = view.branch() if number else view
        text = reader.logs(workload.namespace, pod, container.name, previous=earlier)
        if text and text.strip():
            view.trail.evidence.update(reader.trail.evidence)
            return tail(text)
    return []


def tail(text: str) -> list[str]:
    lines = without_colour(text).rstrip().rsplit("\n", TAIL_LINES)[-TAIL_LINES:]
    return [kept for line in lines if (kept := without_stamp(line[:MAX_LINE_CHARACTERS]).rstrip())]


def telling_line(lines: list[str], patterns: Sequence[LogPattern] = ()) -> str:
    """The last of the gravest entries near the end, or its root cause. Empty if none is an error."""
    entries = TemplateMiner().read("\n".join(lines))
    found = []
    for entry, template in enumerate(entries.templates):
        age = len(entries.starts) - entry
        if template.level < Level.ERROR and age > LAST_DOUBTS:
            continue
        own = entries.lines_of(entry)
        line = parse_line(root_cause(statements_of(own)))
        pattern = meaning_of(line.message, patterns)[0]
        if (template.level >= Level.ERROR or line.signs) and not (pattern and pattern.noise):
            gravity = Level.FATAL if len(own) > 1 and template.level >= Level.ERROR else template.level
            found.append((age <= LAST_ENTRIES, _says_why(line.message), gravity, entry, line.message))
    return max(found)[-1] if found and (max(found)[1] or not _says_why(last_line(lines))) else ""


def last_line(lines: list[str]) -> str:
    """The last that says more than that the program is ending."""
    said = statements_of(lines) or [""]
    return next(filter(_says_why, map(message_of, reversed(said))), message_of(said[-1]))


def last_matching(lines: list[str], pattern: re.Pattern[str]) -> str:
    return next((line.strip() for line in reversed(lines) if pattern.search(line)), "")


def _says_why(line: str) -> bool:
    return not set(_EXIT_WORDS.split()).issuperset(re.findall(r"[^\W\d_]+", line.lower()))
