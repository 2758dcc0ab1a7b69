"""`sreagent --help` shows the commands of an on-call night, and `--help-all` every one, grouped by task."""

from typing import Any

from typer.core import TyperGroup

ON_CALL = {
    "Paged? In this order": ("triage", "confirm", "approve", "verify", "close", "postmortem"),
    "At any time": ("show", "ask", "note", "list"),
}
SECTIONS = ON_CALL | {
    "Look deeper into an incident": ("review", "causes", "resume", "grant", "verify-report"),
    "Manage a change": ("ops", "propose", "preview", "reject", "stop", "takeover", "unseal"),
    "Set up and guard": ("demo", "init", "doctor", "install", "audit", "revoke"),
    "Teach and evaluate": ("learn", "teach", "knowledge", "pack", "snapshot", "eval", "slo"),
    "Run it for a team": ("serve", "worker", "patrol"),
    "Work with other agents": ("mcp", "actions", "call", "delegate", "delegations"),
}
# A key of the context's `meta`.
SHOW_ALL = "sreagent.help-all"


class SectionedGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _summarise(self)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        placed = {name for names in SECTIONS.values() for name in names}
        others = tuple(name for name in self.commands if name not in placed)
        sections = SECTIONS | {"Other": others} if ctx.meta.get(SHOW_ALL) else ON_CALL
        width = max(len(name) for names in sections.values() for name in names)
        for title, names in sections.items():
            rows = [(name.ljust(width), self.commands[name].short_help) for name in names]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _summarise(group: Any) -> None:
    """A command's summary is its whole first sentence. Left alone, a long one is cut off."""
    for command in getattr(group, "commands", {}).values():
        sentence = " ".join((command.help or "").split()).split(". ")[0]
        command.short_help = sentence.removesuffix(".")
        _summarise(command)
