"""Commands that read and grow the library."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sreagent.cli.options import Format, IncidentId, OutputFormat, text_option

if TYPE_CHECKING:
    from sreagent.library.loader import Library

app = typer.Typer()
knowledge = typer.Typer(no_args_is_help=True, help="Search, import and review runbooks, cases and patterns.")
app.add_typer(knowledge, name="knowledge")

DraftNames = Annotated[
    list[str] | None,
    typer.Argument(metavar="[DRAFT]...", help="A path or an incident's id; else all.", show_default=False),
]
DespiteEvals = Annotated[
    bool, typer.Option("--despite-evals", help="Even if an eval case that passed now fails.")
]


def _library() -> "Library":
    from sreagent.app.knowledge import whole_library
    from sreagent.paths import home

    return whole_library(home())


@app.command()
def learn(
    incident: IncidentId = "",
    note: Annotated[
        str, typer.Option(metavar="TEXT", help="What fixed it; else the closing note.", show_default=False)
    ] = "",
    output: OutputFormat = Format.TEXT,
) -> None:
    """Draft what a confirmed incident adds to the library."""
    from sreagent.app import learn as app_learn
    from sreagent.cli import knowledge_view, terminal
    from sreagent.workspace import open_workspace

    learned, deltas = app_learn.learn(open_workspace(), incident, note)
    if output is Format.TEXT:
        knowledge_view.show_deltas(learned.id, learned.page.title, deltas)
    else:
        drafts = [{"kind": one.kind, "why": one.why} | knowledge_view.draft_of(one.draft) for one in deltas]
        terminal.print_json({"incident": learned.id, "drafts": drafts})


@app.command()
def teach(
    means: Annotated[str, text_option("TEXT", "What the line means, for whoever sees it next.")],
    log: Annotated[str, text_option("PATTERN", "Text in the line, in any case; * stands for any text.")] = "",
    evidence: Annotated[
        str, text_option("ev-N", "Take the pattern from this finding's line.", "--from")
    ] = "",
    incident: Annotated[str, text_option("ID", "The incident of --from; else the newest.")] = "",
    workload: Annotated[str, text_option("NAME", "Only in the logs of this NAME or NAMESPACE/NAME.")] = "",
    cause: Annotated[str, text_option("ID", "The cause that it shows, from `sreagent causes`.")] = "",
    fix: Annotated[str, text_option("TEXT", "What to do about it.")] = "",
    runbook: Annotated[str, text_option("NAME", "A link, or a runbook in the library.")] = "",
    noise: Annotated[bool, typer.Option("--noise", help="Healthy services log it too.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask; needed with no terminal.")] = False,
    despite: DespiteEvals = False,
) -> None:
    """Teach the next triage what a log line means."""
    from sreagent.app.teach import Lesson, pattern_from
    from sreagent.cli import knowledge_review, sharing
    from sreagent.contracts.errors import UsageError
    from sreagent.workspace import open_workspace

    if bool(log) == bool(evidence):
        raise UsageError("give the line with either --log PATTERN or --from ev-N")
    workspace = open_workspace()
    log = log or pattern_from(*sharing.for_reading(workspace, incident), evidence)
    lesson = Lesson(log, means, workload, cause, fix, runbook, noise)
    if not knowledge_review.teach(workspace, lesson, yes=yes, despite_evals=despite):
        raise typer.Exit(1)


@app.command()
def causes(
    words: Annotated[list[str] | None, typer.Argument(metavar="[WORDS]...", show_default=False)] = None,
    output: OutputFormat = Format.TEXT,
) -> None:
    """List or search the causes that `confirm --cause` knows."""
    from sreagent.app import knowledge
    from sreagent.cli import terminal

    found = knowledge.causes(_library(), words or [])
    if output is not Format.TEXT:
        terminal.print_json(
            [{"id": name, "title": one.title, "scope": one.scope} for name, one in found.items()]
        )
    elif found:
        terminal.table(["CAUSE", "MEANING"], ([name, one.title] for name, one in found.items()))
    else:
        terminal.say("No known cause has those words. `sreagent confirm --cause` takes your own too.")


@knowledge.command()
def search(
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", show_default=False)],
    limit: Annotated[int, typer.Option(min=1, max=1000, help="At most this many hits.")] = 8,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Find runbooks, cases and patterns by their words."""
    from sreagent.app import knowledge
    from sreagent.cli import knowledge_view

    knowledge_view.show_hits(knowledge.search(_library(), " ".join(words), limit), output)


@knowledge.command()
def show(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="A path, the end of one, or a cause.", show_default=False)
    ],
    output: OutputFormat = Format.TEXT,
) -> None:
    """Print a file, or the runbook for a cause."""
    from sreagent.app import knowledge
    from sreagent.cli import knowledge_view

    knowledge_view.show_files(knowledge.read(_library(), name), output)


@knowledge.command("list")
def list_files(
    folder: Annotated[
        str, typer.Argument(metavar="[FOLDER]", help="Such as cases or imported.", show_default=False)
    ] = "",
    output: OutputFormat = Format.TEXT,
) -> None:
    """List the library's files."""
    from sreagent.app import knowledge
    from sreagent.cli import knowledge_view

    knowledge_view.show_entries(knowledge.entries(_library(), folder), output)


@knowledge.command("import")
def import_files(
    sources: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Folders or Markdown files.", show_default=False)
    ],
    name: Annotated[
        str, typer.Option(metavar="FOLDER", help="File them under this name.", show_default=False)
    ] = "",
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite files that differ.")] = False,
    output: OutputFormat = Format.TEXT,
) -> None:
    """Copy your Markdown runbooks in, as they are."""
    from sreagent.app import knowledge
    from sreagent.cli import knowledge_view
    from sreagent.workspace import open_workspace

    result = knowledge.import_files(open_workspace(), sources, name, replace=replace)
    knowledge_view.show_import(result, output)
    if result.refused:
        raise typer.Exit(2)


@knowledge.command()
def drafts(names: DraftNames = None, output: OutputFormat = Format.TEXT) -> None:
    """List the waiting drafts, or show the diff of those named."""
    from sreagent.app import knowledge
    from sreagent.cli import knowledge_view

    knowledge_view.show_drafts(knowledge.waiting(_library(), names or ()), output, diffs=bool(names))


@knowledge.command()
def revise(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="A library file, skills/NAME or catalog.yaml.", show_default=False
        ),
    ],
) -> None:
    """Copy a file into the drafts, and print where to edit it."""
    from sreagent.app import knowledge

    print(knowledge.start_draft(_library(), name))


@knowledge.command()
def promote(
    names: DraftNames = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask; needed with no terminal.")] = False,
    despite: DespiteEvals = False,
) -> None:
    """Review drafts' diffs, and let them into the library."""
    from sreagent.cli.knowledge_review import review
    from sreagent.workspace import open_workspace

    if not review(open_workspace(), names or [], yes=yes, despite_evals=despite):
        raise typer.Exit(1)


@knowledge.command()
def check(
    against: Annotated[
        Path | None, typer.Option(metavar="DIR", help="An earlier copy, in place of what last passed here.")
    ] = None,
    despite: DespiteEvals = False,
) -> None:
    """Run the evals of `promote` on files that were edited or pulled.

    Exits 1 if a file cannot be used, or an eval case that was right goes wrong.
    """
    from sreagent.cli import knowledge_review
    from sreagent.workspace import open_workspace

    if not knowledge_review.check(open_workspace(), against, despite_evals=despite):
        raise typer.Exit(1)


@knowledge.command()
def discard(
    names: Annotated[
        list[str], typer.Argument(metavar="DRAFT...", help="A path or an incident's id.", show_default=False)
    ],
) -> None:
    """Delete drafts."""
    from sreagent.app import knowledge
    from sreagent.cli import terminal
    from sreagent.workspace import open_workspace

    for path in knowledge.discard(open_workspace(), names):
        terminal.say(f"Discarded the draft of {path}.")
