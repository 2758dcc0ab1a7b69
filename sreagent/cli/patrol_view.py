"""A patrol's report, for a terminal or a mail from cron, and as JSON."""

import shlex
from pathlib import Path
from typing import Any

from sreagent.cli import terminal
from sreagent.contracts.clock import short_duration
from sreagent.contracts.patrol import Outlook, PatrolReport, Problem
from sreagent.contracts.text import one_line

_GAPS_SHOWN = 6
_LABELS = {Outlook.BROKEN: "broken  ", Outlook.AHEAD: "ahead   ", Outlook.LEAD: "lead    "}


def show_patrol(report: PatrolReport, snapshot: Path | None) -> None:
    terminal.say(report.headline, "bold")
    sections = (
        ("New", report.new, ""),
        ("Still there", report.still, "first"),
        ("Gone", report.gone, "last"),
        ("Not seen this time, so perhaps still there", report.unseen, "last"),
        ("Unconfirmed, or with no visible impact", report.leads, ""),
    )
    for title, problems, dated in sections:
        if problems:
            terminal.heading(title)
        for problem in problems:
            _show_problem(report, problem, dated)
    if report.gaps:
        terminal.heading("Could not see")
    for gap in report.gaps[:_GAPS_SHOWN]:
        terminal.say(gap, "dim", indent=2, label="- ")
    if len(report.gaps) > _GAPS_SHOWN:
        terminal.say(f"{len(report.gaps) - _GAPS_SHOWN} more in --output-format json", "dim", indent=4)
    if first := next(iter(report.new), None):
        where = ["--snapshot", str(snapshot)] if snapshot else ["--context", report.context]
        terminal.heading("To look into the first")
        words = ["sreagent", "triage", f"look at {first.subject.name}", "-n", first.found_in, *where]
        terminal.say_command(shlex.join(words))


def _show_problem(report: PatrolReport, problem: Problem, dated: str) -> None:
    notes = list(problem.causes[:1])
    if dated:
        seen = problem.first_seen if dated == "first" else problem.last_seen
        notes.append(f"{dated} seen {short_duration(report.at - seen)} ago")
    title = f"{problem.subject}" + (f" ({', '.join(notes)})" if notes else "")
    terminal.say(title, "bold" if not dated else "", indent=2, label=_LABELS[problem.outlook])
    terminal.say(problem.summary, indent=10)
    for line in () if dated else problem.proof[:1]:
        terminal.say(one_line(line, 200), "dim", indent=10, label="> ")


def patrol_json(report: PatrolReport) -> dict[str, Any]:
    groups = {"new": report.new, "still": report.still, "gone": report.gone, "unseen": report.unseen}
    groups["leads"] = report.leads
    return {
        "context": report.context,
        "at": report.at,
        "namespaces": report.namespaces,
        "headline": report.headline,
        "complete": not report.hindered,
        **{name: [_problem_json(problem) for problem in problems] for name, problems in groups.items()},
        "gaps": [str(gap) for gap in report.gaps],
    }


def _problem_json(problem: Problem) -> dict[str, Any]:
    return {
        "outlook": problem.outlook,
        "cause": next(iter(problem.causes), None),
        "object": {"scope": problem.subject.scope, "name": problem.subject.name},
        "namespace": problem.subject.namespace,
        "resource": problem.resource,
        "summary": problem.summary,
        "proof": problem.proof,
        "first_seen": problem.first_seen,
        "last_seen": problem.last_seen,
    }
