"""What an incident was investigated with, so that a different answer can be traced to what changed."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from sreagent.analysis.network.call_graph import call_graph
from sreagent.harness.investigation import Investigation
from sreagent.policy import external_actions
from sreagent.policy.registry import ACTIONS

PROMPTS = Path(__file__).parent / "hosts" / "claude" / "prompts"
_WORKFLOWS = ACTIONS / "changes.yaml"
_NONE = "none"


def short_digest(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:12]


def topology_version(run: Investigation) -> str:
    """Of the calls between workloads as the ranking saw them, whichever source told of each."""
    graph = call_graph(run.view.branch())
    return short_digest(sorted((caller, callee) for caller, callees in graph.items() for callee in callees))


def with_this_run(run: Investigation) -> dict[str, str]:
    """The incident's versions. Where a later run, such as a question, used another, both are listed."""
    tools = [path for path in sorted(ACTIONS.glob("*.yaml")) if path != _WORKFLOWS]
    models = sorted(run.budget.models)
    used = {
        "model": models,
        "prompts": [_of_files(sorted(PROMPTS.glob("*.md")))] if models else [],
        "tools": [_of_files([*tools, run.workspace.home / external_actions.FILE])],
        "workflows": [_of_files([_WORKFLOWS])],
    }
    versions = dict(run.incident.versions)
    for name, values in used.items():
        earlier = [value for value in versions.get(name, _NONE).split(", ") if value != _NONE]
        versions[name] = ", ".join(dict.fromkeys([*earlier, *values])) or _NONE
    return versions


def _of_files(paths: Iterable[Path]) -> str:
    readable = (path for path in paths if path.is_file() and os.access(path, os.R_OK))
    return short_digest([hashlib.sha256(path.read_bytes()).digest() for path in readable])
