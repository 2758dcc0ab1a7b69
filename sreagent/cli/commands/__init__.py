"""One module per area, each with a Typer `app`. Heavy imports stay inside the commands."""
