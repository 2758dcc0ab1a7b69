"""`sreagent --help`: the commands grouped by what a person is doing, the urgent ones first."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Paged? In this order": ("triage", "confirm", "approve", "close", "learn"),
    "Look into an incident": ("show", "ask", "review", "list", "resume", "grant", "verify-report"),
    "Steer a change": ("ops", "propose", "preview", "reject", "verify", "stop", "takeover", "unseal"),
    "Set up and guard": ("init", "doctor", "install", "audit", "revoke"),
    "Improve it by day": ("knowledge", "pack", "snapshot", "eval", "slo"),
    "Run it for a team": ("serve", "worker", "patrol"),
    "Work with other agents": ("mcp", "actions", "call", "delegate", "delegations"),
}


class SectionedGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _summarise(self)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        placed = {name for names in SECTIONS.values() for name in names}
        others = tuple(name for name in self.commands if name not in placed)
        width = max(map(len, self.commands))
        for title, names in (SECTIONS | {"Other": others}).items():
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
