"""Shows a run as it goes: a status line on a terminal, one JSON line an event in a stream."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from sreagent.cli import terminal
from sreagent.cli.options import Format
from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.contracts.incident import Event
from sreagent.contracts.text import one_line

# The incidents that this process has worked on, for whoever reports how it ended.
started: list[str] = []


@contextmanager
def progress(
    output: Format, doing: str = "Reading the alert", *, ends_in_a_screen: bool = False
) -> Iterator[Callable[[Event], None]]:
    """A screen has the notices itself, so before one they stay only while the run goes on."""
    with ExitStack() as stack:
        status = None
        if output is Format.TEXT and (errors := terminal.console(stderr=True)).is_terminal:
            from rich.console import Group

            status = stack.enter_context(errors.status(terminal.text(doing, "dim")))
        unconcluded: list[str] = []
        found: list[str] = []

        def listen(event: Event) -> None:
            if event.kind == "started":
                started.append(event.text.split()[0])
                unconcluded[:] = started[-1:]
            if output is Format.STREAM_JSON:
                terminal.print_json({"event": event.kind, "at": event.at, "text": event.text})
            if event.kind == "notice" and not (status and ends_in_a_screen):
                terminal.warn(event.text)
            elif status:
                # It stays above the steps until the result takes its place.
                lead = {"finding": "So far: ", "notice": ""}.get(event.kind)
                if lead is not None:
                    found.append(one_line(lead + event.text, 3 * errors.width))
                step = terminal.text(one_line(event.text * (lead is None), errors.width - 4), "dim")
                status.update(Group(*map(terminal.text, found), step))

        try:
            yield listen
        except KeyboardInterrupt:
            stack.close()
            for incident_id in unconcluded:
                terminal.show_resume_hint("Stopped. Continue with:", f"sreagent resume {incident_id}")
            raise
        except (SreagentError, OSError) as error:
            for incident_id in () if isinstance(error, UsageError) else unconcluded:
                error.add_note(f"once that is fixed: sreagent resume {incident_id}")
            raise
