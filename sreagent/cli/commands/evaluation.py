"""Commands that measure the diagnosis."""

from pathlib import Path
from typing import Annotated

import typer

from sreagent.cli.options import Format, OutputFormat

app = typer.Typer()


@app.command("eval")
def evaluate(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A case, or a folder of cases.")
    ] = None,
    output: OutputFormat = Format.TEXT,
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=0, help="How many cases run at once.")] = 0,
) -> None:
    """Replay recorded cases and score the answers against their labels."""
    from sreagent import paths
    from sreagent.cli import terminal
    from sreagent.evaluation.cases import find_cases
    from sreagent.evaluation.metrics import measure
    from sreagent.evaluation.replay import replay

    rows = replay(find_cases(folder or paths.bundled("evals")), paths.home(), jobs=jobs)
    cases = [
        {"case": row.name, "correct": row.correct, "expected": row.expected, "got": row.got, "why": row.why}
        for row in rows
    ]
    misses = [case for case in cases if case["why"]]
    if output is Format.TEXT:
        terminal.table(
            ["metric", "n", "rate"], [(name, rate, rate.percent) for name, rate in measure(rows).items()]
        )
        for miss in misses:
            terminal.say("{case}: expected {expected}, got {got}; {why}".format(**miss))
    else:
        metrics = {name: rate.as_json() for name, rate in measure(rows).items()}
        terminal.print_json({"metrics": metrics, "cases": cases, "misses": misses})
    raise typer.Exit(1 if any(row.violations for row in rows) else 0)
