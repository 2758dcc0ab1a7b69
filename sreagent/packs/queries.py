"""A pack's query templates. A parameter's value is only ever a literal, whatever it holds."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum

from sreagent.sources.selectors import COMMENT, STRING, quoted

NAMESPACE = "namespace"
# The most history that a pack's query is run over.
LONGEST_WINDOW = timedelta(hours=1)
_PLACEHOLDER = r"\$(?P<name>[A-Za-z_]\w*)"
_TOKEN = re.compile(rf"(?s){STRING}|{COMMENT}|(?P<regex>[=!|]~\s*)?{_PLACEHOLDER}")


class ParameterType(StrEnum):
    TEXT = "text"
    NAME = "name"
    NUMBER = "number"
    DURATION = "duration"


_FORMS = {
    ParameterType.TEXT: re.compile(r"[^\x00-\x1f]{1,200}"),
    ParameterType.NAME: re.compile(r"[a-z0-9][a-z0-9.-]{0,252}"),
    ParameterType.NUMBER: re.compile(r"[0-9]{1,15}(\.[0-9]{1,15})?"),
    ParameterType.DURATION: re.compile(r"[1-9][0-9]{0,2}[sm]|[1-6]h"),
}


@dataclass(frozen=True)
class Parameter:
    type: ParameterType
    # The alert's label that gives the value.
    label: str = ""
    default: str = ""

    def accepts(self, value: str) -> bool:
        return bool(_FORMS[self.type].fullmatch(value))


@dataclass(frozen=True)
class QueryTemplate:
    """One measurement, a threshold, and the cause that it shows when it is past the threshold."""

    # Words that start a sentence: "the share of connections in use".
    measures: str
    # The cause that it reports.
    cause: str
    # The workload to blame: a name, or `$parameter`.
    workload: str
    # Fires if a series stays past the threshold for all of `over`. Missing samples are "Not seen".
    promql: str = ""
    # Or count matching lines in Loki.
    logql: str = ""
    # Or count lines in the logs of up to five pods. It ignores case, and `*` matches anything.
    log_pattern: str = ""
    # A number, or the name of one in `knowledge/thresholds`. An equal value does not fire.
    above: str = ""
    below: str = ""
    # How long a metric must be past the threshold, or how far back lines are counted.
    over: str = "5m"
    # One of the pack's namespaces; by default, each of them.
    namespace: str = ""
    # Each is taken from the alert's `label`, or else `default`. Its `type` is `text`, `name`, `number` or
    # `duration`.
    parameters: dict[str, Parameter] = field(default_factory=dict)

    @property
    def template(self) -> str:
        return self.promql or self.logql or self.log_pattern

    @property
    def actions(self) -> tuple[str, ...]:
        """The registered actions that it calls."""
        if self.promql or self.logql:
            return ("metrics.query" if self.promql else "logs.search",)
        return ("k8s.list", "k8s.logs")

    def threshold(self, known: Mapping[str, float]) -> float:
        """Raises KeyError if it is neither a number nor a known name."""
        written = (self.above or self.below).strip()
        try:
            number = float(written)
        except ValueError:
            number = math.nan
        return number if math.isfinite(number) else known[written]

    def values(self, namespace: str, labels: Mapping[str, str]) -> dict[str, str]:
        """Raises ValueError for a parameter that has no value of its type."""
        values = {NAMESPACE: namespace}
        for name, parameter in self.parameters.items():
            value = labels.get(parameter.label) or parameter.default
            if not parameter.accepts(value):
                raise ValueError(f"the alert has no label {parameter.label} that is a {parameter.type}")
            values.setdefault(name, value)
        return values

    def expression(self, values: Mapping[str, str]) -> str:
        def literal(token: re.Match[str]) -> str:
            name = token["name"]
            if not name:
                return token[0]
            if token["regex"]:
                return token["regex"] + quoted(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", values[name]))
            kind = self.parameters[name].type if name in self.parameters else ParameterType.NAME
            bare = kind in (ParameterType.NUMBER, ParameterType.DURATION)
            return values[name] if bare else quoted(values[name])

        return _TOKEN.sub(literal, self.template).strip()

    def pieces(self, values: Mapping[str, str]) -> list[str]:
        """The texts between a log pattern's stars, which a line must hold in that order."""
        return [fill(piece, values).casefold() for piece in self.log_pattern.strip().split("*") if piece]

    def placeholders(self) -> set[str]:
        """Those that are filled in, which leaves out any inside a query's quotes."""
        finder = re.compile(_PLACEHOLDER) if self.log_pattern else _TOKEN
        return {token["name"] for token in finder.finditer(self.template) if token["name"]}

    def quoted_placeholders(self) -> set[str]:
        texts = re.findall(STRING, self.promql or self.logql)
        return {name for text in texts for name in re.findall(_PLACEHOLDER, text)}


def fill(text: str, values: Mapping[str, str]) -> str:
    return re.sub(_PLACEHOLDER, lambda token: values.get(token["name"], token[0]), text)
