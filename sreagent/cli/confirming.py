"""The dialogue in which a person confirms a cause."""

import typer

from sreagent.cli import terminal
from sreagent.cli.options import Format
from sreagent.cli.progress import progress
from sreagent.cli.screen import show_drafts, show_next
from sreagent.contracts.incident import Incident
from sreagent.desk import confirm as desk
from sreagent.harness.story import Story
from sreagent.harness.workspace import Workspace


def hear_objections(workspace: Workspace, incident: Incident, output: Format) -> list[str]:
    with progress(output, "Looking for what is wrong with it") as listener:
        objections = desk.objections(workspace, incident, listener)
    if objections and output is Format.TEXT:
        terminal.heading("Objections")
        for objection in objections:
            terminal.say(objection, "yellow", indent=2, label="- ")
    return objections


def agrees() -> bool:
    terminal.say()
    return typer.confirm("Confirm this cause? Nothing changes in the cluster", default=False)


def confirm_cause(
    workspace: Workspace, incident: Incident, output: Format, cause: str = "", name: str = ""
) -> Story:
    with progress(output, "Drafting commands") as listener:
        story = desk.confirm(workspace, incident, cause, name, listener)
    if output is Format.TEXT and story.diagnosis:
        terminal.say(f"Confirmed: {story.diagnosis.cause} on {story.diagnosis.subject}.", "bold green")
        show_drafts(story)
        terminal.say()
        show_next(story)
    return story
