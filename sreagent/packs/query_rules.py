"""The release gate's rules for one query template."""

import re
from collections.abc import Iterator, Mapping

from sreagent.contracts.cause import Cause
from sreagent.contracts.clock import parse_duration
from sreagent.contracts.documents import suggestion
from sreagent.contracts.target import Scope
from sreagent.contracts.text import one_line
from sreagent.packs.queries import LONGEST_WINDOW, NAMESPACE, Parameter, ParameterType, QueryTemplate
from sreagent.policy.registry import load_registry
from sreagent.sources.errors import SourceError
from sreagent.sources.pinning import pinned_namespaces
from sreagent.sources.promql import check_cost

_SAMPLES = {ParameterType.NUMBER: "1", ParameterType.DURATION: "6h"}
_SAMPLE = "sample"


def query_faults(
    query: QueryTemplate, causes: Mapping[str, Cause], thresholds: Mapping[str, float]
) -> Iterator[str]:
    if sum(map(bool, (query.promql, query.logql, query.log_pattern.strip("* \n")))) != 1:
        yield "it needs exactly one of promql, logql and log_pattern"
        return
    if bool(query.above) == bool(query.below):
        yield "it needs exactly one of above and below"
    else:
        try:
            query.threshold(thresholds)
        except KeyError:
            name = query.above or query.below
            yield one_line(f"there is no threshold {name!r}; {suggestion(name, thresholds)}", 200)
    if query.cause not in causes:
        yield f"there is no cause {query.cause!r}; add it to knowledge/causes"
    elif causes[query.cause].scope is not Scope.WORKLOAD:
        yield f"{query.cause} is about a {causes[query.cause].scope}, and a pack can only blame a workload"
    if (
        not Parameter(ParameterType.DURATION).accepts(query.over)
        or parse_duration(query.over) > LONGEST_WINDOW
    ):
        yield f"over cannot be {query.over!r}; write a time of at most an hour, such as 90s or 5m"
    faults = list(_parameter_faults(query))
    yield from faults or _expression_faults(query)


def _parameter_faults(query: QueryTemplate) -> Iterator[str]:
    for name, parameter in query.parameters.items():
        if name == NAMESPACE or not re.fullmatch(r"[A-Za-z_]\w*", name):
            yield f"a parameter cannot be called {name!r}"
        if not (parameter.label or parameter.default):
            yield f"the parameter {name} needs a label or a default"
        if parameter.default and not parameter.accepts(parameter.default):
            yield f"the default of {name} is no {parameter.type}"
    for name in sorted(query.placeholders() - {NAMESPACE, *query.parameters}):
        yield f"${name} is not among its parameters"
    for name in sorted(query.quoted_placeholders() & {NAMESPACE, *query.parameters}):
        yield f"write ${name} without quotes; it gets its own"
    given = query.parameters.get(query.workload[1:]) if query.workload.startswith("$") else None
    if not (
        given.type is ParameterType.NAME if given else Parameter(ParameterType.NAME).accepts(query.workload)
    ):
        yield "workload must be a workload's name, or a $parameter of type name"


def _expression_faults(query: QueryTemplate) -> Iterator[str]:
    if query.log_pattern:
        return
    values = {name: _SAMPLES.get(parameter.type, "value") for name, parameter in query.parameters.items()}
    expression = query.expression(values | {NAMESPACE: _SAMPLE})
    longest = load_registry()[query.actions[0]].input["properties"]["expression"]["maxLength"]
    if len(expression) > longest:
        yield f"the query is longer than {longest} characters"
        return
    try:
        if query.promql:
            check_cost(expression)
        elif not expression.startswith("{"):
            yield "logql must select lines, starting with a stream selector; the lines are then counted"
        if pinned_namespaces(expression, promql=bool(query.promql)) != {_SAMPLE}:
            yield "every selector needs namespace=$namespace"
    except SourceError as error:
        yield one_line(str(error), 200)
