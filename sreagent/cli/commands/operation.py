"""Commands that work on an operation: a change or a diagnostic that a person approves."""

from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from sreagent.cli.options import Context, Format, Login, OutputFormat, Reason

if TYPE_CHECKING:
    from sreagent.app.operations_api import OperationsApi
    from sreagent.contracts.operation import Operation, Person

app = typer.Typer()

OperationId = Annotated[str, typer.Argument(metavar="[OP]", help="The operation's id.", show_default=False)]
Incident = Annotated[
    str, typer.Option(metavar="ID", help="The incident that it belongs to.", show_default=False)
]


class _ListsWorkflows(TyperCommand):
    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        from sreagent.operations.parameters import actions, usage

        with formatter.section("Workflows"):
            for name, action in actions().items():
                formatter.write_text(usage(name))
                with formatter.indentation(), formatter.indentation():
                    formatter.write_text(action.description)


@app.command()
def approve(
    operation: OperationId = "",
    digest: Annotated[
        str, typer.Option(metavar="HEX", help="Approve exactly this, and do not ask.", show_default=False)
    ] = "",
    login: Login = "",
    output: OutputFormat = Format.TEXT,
) -> None:
    """Review a change; once you agree, run it and verify recovery."""
    from sreagent.cli import operation_view

    api, person = _api(), _person(login)
    if not digest:
        shown = api.preview(operation, person=person)
        operation, digest = shown.id, _agreed_digest(shown, output, login)
    with operation_view.watching(output) as watch:
        done = api.approve(operation, digest, person=person, watch=watch)
    _tell(done, output)
    raise typer.Exit(operation_view.exit_status(done))


@app.command()
def ops(
    operation: OperationId = "",
    incident: Incident = "",
    only_open: Annotated[bool, typer.Option("--open", help="Leave out those that have ended.")] = False,
    output: OutputFormat = Format.TEXT,
) -> None:
    """List operations, newest first, or show one in full."""
    from sreagent.cli import operation_view, terminal
    from sreagent.report.json_result import operation_of

    api = _api()
    found = [api.pick(operation)] if operation else api.listed(incident)
    found = [one for one in found if one.is_open or not only_open]
    if output is not Format.TEXT:
        terminal.print_json([operation_of(one) for one in found])
    elif operation and found:
        operation_view.show_operation(found[0])
    else:
        operation_view.show_list(found)


@app.command(cls=_ListsWorkflows, context_settings={"ignore_unknown_options": True})
def propose(
    workflow: Annotated[str, typer.Argument(metavar="WORKFLOW", show_default=False)],
    target: Annotated[str, typer.Argument(metavar="TARGET", help="NAME or KIND/NAME.", show_default=False)],
    words: Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", show_default=False)] = None,
    context: Context = "",
    namespace: Annotated[
        str,
        typer.Option("--namespace", "-n", metavar="NAME", help="The target's namespace.", show_default=False),
    ] = "",
    incident: Incident = "",
    login: Login = "",
    output: OutputFormat = Format.TEXT,
) -> None:
    """Propose a change or a diagnostic. Nothing runs until it is approved."""
    from sreagent.app.operations import Proposal

    proposal = Proposal(workflow, target, tuple(words or ()), context, namespace, incident)
    _show(_api().propose(proposal, person=_person(login)), output)


@app.command()
def preview(operation: OperationId = "", login: Login = "", output: OutputFormat = Format.TEXT) -> None:
    """Plan an operation again, and show what an approver would see."""
    _show(_api().preview(operation, person=_person(login)), output)


@app.command()
def reject(operation: OperationId = "", reason: Reason = "", output: OutputFormat = Format.TEXT) -> None:
    """Turn down an operation that has not started."""
    _tell(_api().reject(operation, reason), output)


def means_operation(given: str) -> bool:
    """For `verify`. With no id it does if one is open, or has run since the newest incident began."""
    from sreagent.contracts.ids import full_id
    from sreagent.contracts.operation import State
    from sreagent.workspace import open_workspace

    if given.strip():
        return full_id(given, lambda: (one.id for one in _api().listed())).startswith("op-")
    newest = open_workspace().incidents.newest_first()[:1]
    return any(
        one.is_open
        or (one.state is not State.REJECTED and all(one.created_at > it.created_at for it in newest))
        for one in _api().listed()
    )


def verify_operation(operation: str, login: str, output: Format) -> NoReturn:
    from sreagent.cli import operation_view

    with operation_view.watching(output) as watch:
        done = _api().verify(operation, person=_person(login), watch=watch)
    _tell(done, output)
    raise typer.Exit(operation_view.exit_status(done, counting_alert=True))


@app.command()
def stop(
    operation: OperationId = "", reason: Reason = "", login: Login = "", output: OutputFormat = Format.TEXT
) -> None:
    """Send nothing more for an operation, and see what it has done."""
    from sreagent.cli.operation_view import UNFINISHED

    done = _api().stop(operation, reason, person=_person(login))
    _tell(done, output)
    raise typer.Exit(UNFINISHED if done.is_open else 0)


@app.command()
def takeover(
    operation: OperationId = "", reason: Reason = "", login: Login = "", output: OutputFormat = Format.TEXT
) -> None:
    """Take an operation into your own hands, whatever its state."""
    _tell(_api().takeover(operation, reason, person=_person(login)), output)


@app.command()
def unseal(operation: OperationId = "") -> None:
    """Print a diagnostic's raw output, unredacted. This is audited."""
    from sreagent.contracts.text import printable

    print(printable(_api().unseal(operation)).rstrip("\n"))


def _api() -> "OperationsApi":
    from sreagent.app.operations_api import LocalOperations
    from sreagent.workspace import open_workspace

    workspace = open_workspace()
    if workspace.config.server is None:
        return LocalOperations(workspace)
    from sreagent.server.client import SharedOperations

    return SharedOperations(workspace)


def _person(login: str) -> "Person":
    from sreagent.contracts.operation import Person

    return Person(context=login)


def _agreed_digest(shown: "Operation", output: Format, login: str) -> str:
    """Shows the review and asks. Where there is nothing to agree to, `approve` itself says why."""
    import shlex

    from sreagent.cli import operation_view, terminal
    from sreagent.contracts.errors import UsageError
    from sreagent.contracts.operation import APPROVABLE, Route
    from sreagent.report.json_result import operation_of

    review = shown.review
    if shown.state not in APPROVABLE:
        return ""
    if output is Format.TEXT:
        operation_view.show_review(shown)
        terminal.say()
    if review.obstacles or review.route is Route.GIT:
        return ""
    if output is not Format.TEXT:
        terminal.print_json(operation_of(shown))
    elif terminal.is_interactive():
        what = "Run it on" if review.route is Route.SREAGENT else "Will you run it on"
        if not typer.confirm(f"{what} {shown.context} ({review.environment})?", default=False):
            terminal.say(f"Nothing ran. `sreagent reject {shown.id}` rejects it.")
            raise typer.Exit(1)
        return review.digest
    command = ["sreagent", "approve", shown.id, "--digest", review.digest, *["--login", login] * bool(login)]
    raise UsageError(f"nothing ran: with no terminal to ask on, approve it with: {shlex.join(command)}")


def _show(operation: "Operation", output: Format) -> None:
    from sreagent.cli import operation_view

    if output is Format.TEXT:
        operation_view.show_review(operation)
        operation_view.show_next(operation)
    else:
        _tell(operation, output)


def _tell(operation: "Operation", output: Format) -> None:
    from sreagent.cli import operation_view, terminal
    from sreagent.report.json_result import operation_of

    if output is Format.TEXT:
        operation_view.show_outcome(operation)
        operation_view.show_next(operation)
    else:
        terminal.print_json(operation_of(operation))
