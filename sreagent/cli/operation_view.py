"""An operation on the screen. All of it comes from the record, so a remote one looks the same."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from sreagent.cli import terminal
from sreagent.cli.options import Format
from sreagent.cli.screen import offer_learning
from sreagent.cli.terminal import say, say_command, say_labelled, text
from sreagent.contracts.clock import short_duration, short_time, utc_now
from sreagent.contracts.operation import ACHIEVED, APPROVABLE, UNDER_WAY, Operation, Route, State
from sreagent.contracts.session import Environment
from sreagent.contracts.text import one_line

UNFINISHED = 3
_LABEL_WIDTH = 12
_MEANINGS = {
    State.FAILED: "It had no effect.",
    State.COMPENSATED: "It did not work, and was rolled back.",
    State.MANUAL: "A person has to take over.",
}


def exit_status(operation: Operation, *, counting_alert: bool = False) -> int:
    """An alert lags even a good fix, so only `verify` counts it."""
    if operation.is_open:
        return UNFINISHED
    return 0 if _has_worked(operation) and not (counting_alert and operation.still_firing) else 1


def show_review(operation: Operation) -> None:
    """All that an approver must see."""
    review = operation.review
    _show_head(operation)
    say()
    style = "bold red" if review.environment is Environment.PROD else ""
    _field("Cluster", [f"{operation.context} ({review.environment}) at {review.server}"], style)
    _field("Because", [operation.handover.conclusion] if operation.handover else [])
    _field("Diff", [*review.diff, f"({review.diff_source})"] if review.diff else [])
    _field("Touches", ["; ".join(review.touches)] if review.touches else [])
    _field("Goal", [review.goal])
    _field("Way back", [review.way_back])
    _field("Objections", operation.objections or ["None was found."], "yellow" * bool(operation.objections))
    if review.approvers_needed > 1:
        given = ", ".join(operation.approvers(utc_now())) or "none"
        _field("Approvers", [f"{review.approvers_needed} different cluster identities; so far {given}"])
    _field("In the way", [f"{one[0].upper()}{one[1:]}." for one in review.obstacles], "red")
    _show_commands(operation)


def show_outcome(operation: Operation) -> None:
    state = operation.state
    undecided = operation.is_open or operation.still_firing
    style = "bold yellow" if undecided else "bold green" if _has_worked(operation) else "bold red"
    say(
        text(operation.status, style)
        + text(f"  {operation.id}  {operation.review.intent}", "not bold default")
    )
    lines = [_MEANINGS.get(state, ""), operation.outcome, operation.compensation]
    if operation.note not in (operation.outcome, operation.compensation, state.lower()):
        lines.append(operation.note)
    for line in filter(None, [*lines, operation.alert]):
        say(line, indent=2)
    if state is State.APPROVED and operation.review.route is Route.PERSON:
        _show_commands(operation)


def show_operation(operation: Operation) -> None:
    show_review(operation)
    terminal.heading("History")
    now = utc_now()
    for step in operation.history:
        say(f"{step.state} by {step.by}: {step.note}", indent=2, label=f"{short_time(step.at, now)}  ")
    say()
    show_outcome(operation)
    show_next(operation)


def show_next(operation: Operation) -> None:
    """Without a terminal nothing can be asked, so the command carries the digest."""
    command = operation.next_command
    if operation.state in APPROVABLE and " approve " in command and not terminal.is_interactive():
        command += f" --digest {operation.review.digest}"
    if operation.state is State.DONE:
        command = f"sreagent unseal {operation.id}"
    if operation.still_firing and operation.incident and not operation.lapsed:
        # An alert lags even a good fix, and this waits for it.
        command = f"sreagent verify {operation.incident} --wait"
    doubtful = operation.lapsed or operation.still_firing
    fixed = operation.state is State.SUCCEEDED and operation.incident and not doubtful
    ending = "close {}" if operation.alert_cleared else "verify {} --wait"
    commands = list(filter(None, [command, fixed and f"sreagent {ending.format(operation.incident)}"]))
    if commands:
        say()
    for label, one in zip(("Next", "Then"), commands, strict=False):
        say_labelled(label, one)
    if fixed and operation.handover and operation.alert_cleared:
        offer_learning(operation.incident)


def show_list(operations: list[Operation]) -> None:
    if not operations:
        say("No operations. `sreagent confirm` or `sreagent propose` makes one.")
        return
    now = utc_now()
    rows = (
        [one.id, short_duration(now - one.created_at), one.status, f"{one.review.intent} on {one.context}"]
        for one in operations
    )
    terminal.table(["OPERATION", "AGE", "STATE", "WHAT"], rows)


@contextmanager
def watching(output: Format) -> Iterator[Callable[[Operation], None]]:
    """Tells each step as it happens, and how to go on if the command is cut short."""
    latest: list[Operation] = []

    def watch(operation: Operation) -> None:
        latest[:] = [operation]
        now = (
            operation.outcome if operation.state is State.VERIFYING and operation.outcome else operation.note
        )
        if output is Format.STREAM_JSON:
            terminal.print_json(
                {"event": "operation", "id": operation.id, "state": operation.state, "text": now}
            )
        elif output is Format.TEXT and operation.state in UNDER_WAY:
            say(one_line(now, 300), "dim", label=f"{operation.state.lower():<14}", stderr=True)

    try:
        yield watch
    except BaseException:
        for operation in (one for one in latest if one.state in UNDER_WAY):
            terminal.show_resume_hint(
                f"{operation.id} has not ended, and may have taken effect. Run:", operation.next_command
            )
        raise


def _has_worked(operation: Operation) -> bool:
    return operation.state in ACHIEVED and not operation.lapsed


def _show_head(operation: Operation) -> None:
    say(" · ".join(filter(None, [operation.id, operation.status, operation.incident])), "dim")
    say(operation.review.intent, "bold")


def _show_commands(operation: Operation) -> None:
    review = operation.review
    say()
    for line in review.advice:
        say(line, "yellow")
    if review.route is Route.SREAGENT:
        say("Command", "bold")
    if review.commands:
        say_command("\n".join([f"# INTENT: {one_line(review.intent, 200)}", *review.commands]))


def _field(label: str, lines: Iterable[str], style: str = "") -> None:
    for position, line in enumerate(lines):
        say(line, style, label=("" if position else label).ljust(_LABEL_WIDTH))
