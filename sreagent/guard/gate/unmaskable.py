"""Which pre-approved reads could print a password that audit-log.sh cannot mask.

That hook knows a value by the name beside it, and gets no say at all when a command fails. So a read that
can print settings or logs runs unasked only if it keeps its names and cannot fail half way.
"""

import re
from collections.abc import Sequence

from sreagent.guard.gate.arguments import Call
from sreagent.guard.gate.holes import is_known
from sreagent.guard.gate.kubectl import kinds_of
from sreagent.guard.gate.rulebook import Rulebook

_WHOLE = ("yaml", "json")
_TABLES = ("wide", "name")
_SEVERAL_COMMANDS = re.compile(r"[;&\n`(]|\|\|")
_NOT_SYNTAX = re.compile(r"""2>&1|'[^']*'|"[^"$`]*"|(?:^|\n)[ \t]*#.*\n?""")
_RANGE_OR_FILTER = re.compile(r"""\{\{?-? ?range [^{}]*\}|\[[^\]]*\]|\{"[^"]*"\}""")
_PATH = re.compile(r"(?:\.+[\w-]+)+")
_SETTINGS = re.compile(r"\b(?:env|args|command|data|annotations|index|printf?)\b|@\}|\$|\{\{? ?\.? ?\}|\.\*")


def reason_to_ask(command: str, calls: Sequence[Call], book: Rulebook) -> str:
    """Empty if the output holds nothing to mask, or can be masked."""
    revealing = [call for call in calls if call.program == "kubectl" and _reveals(call, book)]
    if not revealing:
        return ""
    first, others = revealing[0], calls[1:]
    if first.command != ("logs",) and not _prints_whole_workloads(first, book):
        return "it can print settings in a form in which passwords cannot be masked"
    if first is not calls[0] or not all(_only_cuts_lines(call, first) for call in others):
        return "it is combined with another program, so a password in the output might not be masked"
    if _SEVERAL_COMMANDS.search(_NOT_SYNTAX.sub("", command).strip()) or _can_fail_late(first, bool(others)):
        return "it could fail after printing a password, and the output of a failed command cannot be masked"
    return ""


def _reveals(call: Call, book: Rulebook) -> bool:
    if call.command == ("logs",):
        return True
    if call.command == ("rollout", "history"):
        return call.has("--revision", "--output")
    if call.command not in (("get",), ("describe",)):
        return False
    if call.has("--raw"):
        return any(path.startswith("/api") and "metrics" not in path for path in call.values("--raw"))
    kinds = kinds_of(call.operands)
    if kinds and all(book.lists_under("kinds_without_settings", kind) for kind in kinds):
        return False
    forms = [*call.values("--output"), *call.values("--template")]
    return call.command == ("describe",) or not all(_is_harmless_form(form, book) for form in forms)


def _is_harmless_form(form: str, book: Rulebook) -> bool:
    """A table, or a template that picks only such fields as a name or a phase."""
    if form in _TABLES:
        return True
    picked = _RANGE_OR_FILTER.sub("", form)
    leaves = [path.rpartition(".")[2] for path in _PATH.findall(picked)]
    # A column may be given without its leading dot.
    leaves += re.findall(r":(\w+)(?:,|$)", picked)
    known = all(book.lists_under("harmless_fields", leaf) for leaf in leaves)
    return bool(leaves) and known and not _SETTINGS.search(form)


def _prints_whole_workloads(call: Call, book: Rulebook) -> bool:
    kinds = kinds_of(call.operands)
    whole = all(form in _WHOLE for form in call.values("--output")) and not call.has("--template", "--raw")
    return whole and bool(kinds) and all(book.lists_under("workload_kinds", kind) for kind in kinds)


def _only_cuts_lines(call: Call, source: Call) -> bool:
    """A line of a log stands alone. One of an object needs the lines above it."""
    programs = ("head", "tail", "grep", "sort", "uniq", "wc") if source.command == ("logs",) else ("head",)
    patterns = call.program == "grep" and not call.has("--regexp")
    return call.program in programs and len(call.operands) <= patterns and not call.has("--only-matching")


def _can_fail_late(call: Call, piped: bool) -> bool:
    """A pipeline ends with the status of its last program, but a stream ends only by its time-out."""
    if call.has("--follow", "--watch", "--watch-only") or not all(map(is_known, call.operands)):
        return True
    if call.command == ("logs",):
        return not piped and call.has("--selector", "--all-containers", "--all-pods")
    most = 1 if "/" in call.operands[0] else 2
    return not piped and (len(call.operands) > most or "," in call.operands[0] or call.has("--filename"))
