"""The rules as the interpreters see them. `rules/*.yaml` holds the data and docs/gate.md its format."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple


class Rule(NamedTuple):
    """What one program, or one of its commands, may be given."""

    # Why it never passes.
    blocked: str = ""
    # `-n,--namespace=` takes text, `--file=file` a path, `--color=?` a value only when attached.
    options: str = ""
    # Options that stand only before the command, as `git -C` does.
    leading: str = ""
    # Options of which one must be given.
    needs: str = ""
    # Whether options that are not listed pass, apart from `refused` and its abbreviations.
    other_options: bool = False
    refused: str = ""
    # A regular expression that an option's value, or each "operand", must match.
    values: Mapping[str, str] = {}
    # The role of each operand in turn: text, file or tree. A last role that ends in `...` repeats.
    operands: str = ""
    # Options that take the place of the first operand, as `grep -e` does.
    instead: str = ""
    # Options of which one must be there for any operand to be allowed, as in `git tag --list`.
    operands_need: str = ""
    # Whether options end at the first operand.
    ordered: bool = False
    # The only options with which it prints whole input lines and nothing else.
    keeps_lines: str | None = None
    # A regular expression for the commands that, in plain words followed by --help, only print their help.
    helps: str = ""
    # `module.function` in this package, which looks closer and says what the program prints.
    check: str = ""
    # Word patterns, of which the first that matches applies.
    commands: Mapping[str, Mapping[str, Any]] = {}

    def command(self, words: Sequence[str]) -> "tuple[int, Rule] | None":
        """How many of the words name a command, and its rule with the program's options added."""
        for pattern, fields in self.commands.items():
            wanted = pattern.split()
            if len(wanted) <= len(words) and all(map(_matches, words, wanted)):
                own = Rule(**fields)
                return len(wanted), own._replace(
                    options=f"{self.options} {own.options}",
                    other_options=fields.get("other_options", self.other_options),
                    refused=f"{self.refused} {own.refused}",
                    values={**self.values, **own.values},
                    check=own.check or self.check,
                )
        return None


class Rulebook(NamedTuple):
    """Plain data throughout, so that the hook can keep it as JSON."""

    programs: dict[str, dict[str, Any]]
    # Lists of patterns by name: kinds of objects, variables and the like.
    lists: dict[str, list[str]]

    def program(self, name: str) -> Rule | None:
        return Rule(**self.programs[name]) if name in self.programs else None

    def lists_under(self, title: str, word: str) -> bool:
        return any(_matches(word, pattern) for pattern in self.lists[title])


def _matches(word: str, pattern: str) -> bool:
    # fnmatch compiles a regular expression for each pattern, which the hook has no time for.
    return any(
        word == choice
        or ("*" in choice and choice.strip("*").partition("*")[0] in word and fnmatchcase(word, choice))
        for choice in pattern.split("|")
    )
