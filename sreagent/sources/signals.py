"""Named signals as PromQL: the defaults in signals.yaml, or the config's own."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from sreagent.contracts.documents import read_yaml
from sreagent.sources.selectors import quoted

_NAMESPACE = re.compile(r"""=~?\s*(["'`])\$(?:namespace|\{namespace\})\1""")


@cache
def default_signals() -> Mapping[str, str]:
    data = read_yaml(Path(__file__).with_name("signals.yaml"))
    return {
        name: _shaped(signal["query"], data["shapes"].get(signal.get("shape"), "$query"))
        for name, signal in data["signals"].items()
    }


def for_namespace(template: str, namespace: str) -> str:
    return _NAMESPACE.sub(lambda _: f"={quoted(namespace)}" if namespace else '!=""', template)


def _shaped(query: str, shape: str) -> str:
    for reporter in ("source", "destination"):
        shape = shape.replace(f"${reporter}", query.replace("$reporter", reporter))
    return " ".join(shape.replace("$query", query).split())
