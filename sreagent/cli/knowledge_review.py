"""The dialogues in which a person promotes drafts, checks edits and teaches a log pattern."""

from collections.abc import Sequence
from pathlib import Path

import typer

from sreagent.analysis.findings import count
from sreagent.app import teach as lessons
from sreagent.app.knowledge import waiting
from sreagent.app.knowledge_check import check_knowledge
from sreagent.app.promotion import Trial, promote, try_draft
from sreagent.cli import terminal
from sreagent.cli.knowledge_view import show_diff
from sreagent.contracts.errors import UsageError
from sreagent.contracts.text import one_line
from sreagent.library.knowledge.drafts import Drafts
from sreagent.workspace import Workspace

_MATCHES_SHOWN = 4


def review(workspace: Workspace, names: Sequence[str], *, yes: bool, despite_evals: bool) -> bool:
    """Whether every draft went in."""
    drafts = waiting(workspace.library, names)
    if not drafts:
        raise UsageError("no draft is waiting; `sreagent learn` makes them from a confirmed incident")
    if not yes and not terminal.is_interactive():
        for draft in drafts:
            show_diff(draft)
        raise UsageError("there is no terminal to ask on; add --yes to promote what this diff shows")
    promoted = 0
    for draft in drafts:
        show_diff(draft)
        if not draft.diff:
            continue
        terminal.say()
        trial = try_draft(workspace, draft, terminal.say)
        _show_trial(trial)
        if trial.broken and not despite_evals:
            terminal.say("Not promoted. Correct the draft, or add --despite-evals.", "bold red")
        elif yes or typer.confirm("Promote it?", default=False):
            said = terminal.text(f"Promoted to {promote(workspace, draft, trial)}", "bold green")
            terminal.console().print(said, soft_wrap=True)
            promoted += 1
    return promoted == len(drafts)


def check(workspace: Workspace, against: Path | None, *, despite_evals: bool) -> bool:
    result = check_knowledge(workspace, against, terminal.say, despite_evals=despite_evals)
    for fault in result.faults:
        terminal.say(fault, "red", indent=2, label="- ")
    if result.faults:
        terminal.say(f"Failed: {count(len(result.faults), 'file')} cannot be used.", "bold red")
    elif not result.changed:
        terminal.say("Passed: no skill, table or catalog of yours has changed.", "bold green")
    else:
        _show_trial(result.trial)
        changed = one_line(", ".join(result.changed), 300)
        if result.passed:
            terminal.say(f"{'Accepted' if result.trial.broken else 'Passed'}: {changed}", "bold green")
        else:
            terminal.say(f"Failed: {changed}. Correct the change, or add --despite-evals.", "bold red")
    return result.passed


def _show_trial(trial: Trial) -> None:
    if not trial.meaning:
        terminal.say("It changes no threshold, criterion or route, so no eval is rerun.")
    elif not trial.rerun:
        terminal.say(f"It changes {trial.meaning}. No eval case depends on that, so it is untried.", "yellow")
    else:
        terminal.say(
            f"{trial.right} of {trial.rerun} are right with it; it breaks {len(trial.broken) or 'none'}."
        )
    for change in trial.broken:
        terminal.say(change, "red", indent=2, label="- ")


def teach(workspace: Workspace, lesson: lessons.Lesson, *, yes: bool, despite_evals: bool) -> bool:
    """Whether the lesson went in."""
    draft, matches = lessons.prepare(workspace, lesson)
    if not draft.diff:
        terminal.say(f"The library has this already, in {draft.path}.")
        return True
    show_diff(draft)
    _show_matches(matches)
    if not yes and not terminal.is_interactive():
        raise UsageError("there is no terminal to ask on; add --yes to write this file")
    trial = try_draft(workspace, draft, terminal.say)
    _show_trial(trial)
    if trial.broken and not despite_evals:
        terminal.say(
            "Not written. Narrow it with more words or --workload, or add --despite-evals.", "bold red"
        )
        return False
    if not (yes or typer.confirm("Write it?", default=False)):
        return False
    file = promote(workspace, Drafts(workspace.library).put(draft.path, draft.text), trial)
    lessons.record(workspace, draft, matches)
    terminal.console().print(terminal.text(f"Wrote {file}", "bold green"), soft_wrap=True)
    shared = " The team's server will once the file is in its library too." * bool(workspace.config.server)
    terminal.say(f"The next triage here uses it.{shared}")
    return True


def _show_matches(matches: Sequence[lessons.LessonMatch]) -> None:
    terminal.say()
    if not matches:
        terminal.say("No stored log of the latest incidents has such a line. Check the spelling.", "yellow")
    for match in matches[:_MATCHES_SHOWN]:
        title = one_line(match.incident.page.title, 80)
        terminal.say(f"It matches {count(match.lines, 'line')} in {match.incident.id} ({title}), such as:")
        terminal.say(match.example, "dim", indent=2, label="│ ")
    if rest := matches[_MATCHES_SHOWN:]:
        terminal.say(f"It also matches lines in {count(len(rest), 'older incident')}.")
    terminal.say()
