"""Sorts a program's arguments into command, options and operands, as the program itself would."""

import re
from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from sreagent.guard.gate.holes import is_known, may_hide_option
from sreagent.guard.gate.rulebook import Rule
from sreagent.guard.gate.ruling import Unsafe

SWITCH = "switch"
OPTIONAL = "?"
UNLISTED = "unlisted"


class Option(NamedTuple):
    # The last of its spellings in the rule.
    name: str
    value: str | None
    role: str


class Call(NamedTuple):
    program: str
    command: tuple[str, ...]
    options: list[Option]
    operands: list[str]
    rule: Rule

    @property
    def title(self) -> str:
        return " ".join((self.program, *self.command))

    def has(self, *names: str) -> bool:
        return any(option.name in names for option in self.options)

    def values(self, name: str) -> list[str]:
        return [option.value or "" for option in self.options if option.name == name]


def parse_call(program: str, arguments: Sequence[str], rule: Rule) -> Call:
    if rule.blocked:
        raise Unsafe(f"{program} {rule.blocked}")
    pending, lead = deque(arguments), Call(program, (), [], [], Rule(options=rule.leading))
    while pending and is_listed(pending[0], lead.rule):
        lead.options.extend(_take_options(pending.popleft(), pending, lead))
    command, own, rest = _find_command(program, list(pending), rule)
    call = Call(program, command, lead.options, [], own)
    if own.blocked:
        raise Unsafe(f"{call.title} {own.blocked}")
    _sort(deque(rest), call)
    # An option between the words of a command must not hide a longer, blocked one.
    if (longer := rule.command([*command, *call.operands])) and longer[1].blocked:
        raise Unsafe(f"{call.title} {longer[1].blocked}")
    _check_values(call)
    return call


def _sort(pending: deque[str], call: Call) -> None:
    while pending:
        word = pending.popleft()
        if word == "--":
            break
        if may_hide_option(word):
            raise Unsafe(f"{call.title} gets an unknown word that could be an option; write the value out")
        if _is_option(word):
            call.options.extend(_take_options(word, pending, call))
            continue
        call.operands.append(word)
        if call.rule.ordered:
            break
    call.operands.extend(pending)


def is_listed(word: str, rule: Rule) -> bool:
    name = word.partition("=")[0] if word.startswith("--") else word[:2]
    return name in _table(rule.options)


def _is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"


@cache
def _table(options: str) -> dict[str, tuple[str, str]]:
    table = {}
    for entry in options.split():
        spellings, takes_value, role = entry.partition("=")
        names = spellings.split(",")
        table.update(dict.fromkeys(names, (names[-1], (role or "text") if takes_value else SWITCH)))
    return table


def _find_command(
    program: str, arguments: Sequence[str], rule: Rule
) -> tuple[tuple[str, ...], Rule, list[str]]:
    """Only the program's own options may come before its command: another might swallow the next word."""
    if not rule.commands:
        return (), rule, list(arguments)
    pending, places = deque(arguments), []
    while pending and (not _is_option(pending[0]) or is_listed(pending[0], rule)):
        word = pending.popleft()
        if _is_option(word):
            _take_options(word, pending, Call(program, (), [], [], rule))
        else:
            places.append(len(arguments) - len(pending) - 1)
    words = [arguments[place] for place in places]
    if not words:
        return (), rule, list(arguments)
    found = rule.command(words)
    if not found or not all(map(is_known, words[: found[0]])):
        title = f"`{program} {' '.join(words[:4])}`"
        raise Unsafe(f"{title} is not a command that the gate knows to be a read (gate.yaml can add reads)")
    length, own = found
    rest = [word for place, word in enumerate(arguments) if place not in places[:length]]
    return tuple(words[:length]), own, rest


def _take_options(word: str, pending: deque[str], call: Call) -> list[Option]:
    table = _table(call.rule.options)
    if word.startswith("--") or word in table:
        name, equals, value = word.partition("=")
        return [_option(name, value if equals else None, pending, call)]
    if "-#" in table and word[1:].isdecimal():
        return [Option("-#", None, SWITCH)]
    options = []
    for place, letter in enumerate(word[1:], start=2):
        role = table.get(f"-{letter}", ("", SWITCH))[1]
        attached = word[place:] if role != SWITCH and word[place:] else None
        if attached and call.program in ("kubectl", "helm", "yq"):  # Go reads -o=json as -o json.
            attached = attached.removeprefix("=") or attached
        options.append(_option(f"-{letter}", attached, pending, call))
        if role != SWITCH:
            break
    return options


def _option(name: str, value: str | None, pending: deque[str], call: Call) -> Option:
    rule = call.rule
    if name not in _table(rule.options):
        refused = any(
            full == name or (len(name) > 2 and full.startswith(name)) for full in rule.refused.split()
        )
        if refused or not rule.other_options or not is_known(name):
            raise Unsafe(f"the option {name} of {call.title} is not known to be safe")
        return Option(name, value, UNLISTED)
    name, role = _table(rule.options)[name]
    if role.startswith("pair"):
        # `jq --arg NAME VALUE`: only the second matters.
        if pending:
            pending.popleft()
        role = role.removeprefix("pair-")
    if value is None and role not in (SWITCH, OPTIONAL) and pending:
        value = pending.popleft()
        if rule.other_options and value.startswith("--"):
            # Whether or not the program takes it as the value, it must be harmless as an option.
            _option(value.partition("=")[0], "", deque(), call)
    return Option(name, value, role)


def _check_values(call: Call) -> None:
    if call.rule.needs and not call.has(*call.rule.needs.split()):
        raise Unsafe(f"{call.title} passes only with {' or '.join(call.rule.needs.split())}")
    given = [(option.name, option.value or "") for option in call.options]
    for name, value in given + [("operand", operand) for operand in call.operands]:
        pattern = call.rule.values.get(name)
        if pattern and not re.fullmatch(pattern, value, re.DOTALL):
            raise Unsafe(f"{call.title} is not known to be safe with the {name} {value!r}")
