"""The named checks, built in or from plugins, and how one is run."""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path

from sreagent.analysis.view import MissingData, View
from sreagent.contracts.finding import CheckResult, Finding
from sreagent.contracts.reading import Gap
from sreagent.contracts.record import record
from sreagent.contracts.session import Phase
from sreagent.contracts.text import one_line

ENTRY_POINTS = "sreagent.checks"
BUILT_IN = "sreagent.analysis.checks"

Output = Iterable[Finding | Gap]
NamespaceCheck = Callable[[View, str], Output]
ClusterCheck = Callable[[View], Output]


@record
class Check:
    name: str
    # Called with a namespace; a cluster check is called once, with an empty one.
    run: NamespaceCheck
    per_namespace: bool
    # The phase that opens the data it reads.
    phase: Phase
    # With one, it runs in every triage. Without, it runs where a skill names it.
    hypothesis: str = ""


_CHECKS: dict[str, Check] = {}


def check(
    name: str, phase: Phase = Phase.INVESTIGATE, *, hypothesis: str = ""
) -> Callable[[NamespaceCheck], NamespaceCheck]:
    """Register a check that runs once for each namespace in scope."""

    def register(function: NamespaceCheck) -> NamespaceCheck:
        _register(Check(name, function, True, phase, hypothesis))
        return function

    return register


def cluster_check(
    name: str, phase: Phase = Phase.INVESTIGATE, *, hypothesis: str = ""
) -> Callable[[ClusterCheck], ClusterCheck]:
    """Register a check that runs once per incident."""

    def register(function: ClusterCheck) -> ClusterCheck:
        _register(Check(name, lambda view, _namespace: function(view), False, phase, hypothesis))
        return function

    return register


def _register(check: Check) -> None:
    if _CHECKS.setdefault(check.name, check) is not check:
        raise ValueError(f"there is already a check named {check.name}")


def all_checks() -> dict[str, Check]:
    return load_plugins()[0]


@functools.cache
def load_plugins() -> tuple[dict[str, Check], list[Gap]]:
    """All checks, and a gap for each plugin that cannot be imported."""
    _import_package(BUILT_IN)
    failures = []
    for name, package in _plugins().items():
        try:
            _import_package(package)
        except Exception as error:
            failures.append(Gap(f"plugin {name}", one_line(f"not loaded: {error!r}", 300)))
    return _CHECKS, failures


@functools.cache
def plugin_folders() -> dict[str, Path]:
    """Where each plugin's package lies, which may hold a `knowledge` folder."""
    # The built-in checks go first, so that no plugin can take one of their names.
    if _plugins():
        load_plugins()
    folders = {}
    for name, package in _plugins().items():
        # load_plugins reports one that is broken.
        with suppress(Exception):
            folders[name] = Path(importlib.import_module(package).__path__[0])
    return folders


@functools.cache
def _plugins() -> dict[str, str]:
    return {point.name: point.module for point in entry_points(group=ENTRY_POINTS)}


def _import_package(name: str) -> None:
    for module in pkgutil.iter_modules(getattr(importlib.import_module(name), "__path__", ())):
        importlib.import_module(f"{name}.{module.name}")


def run_check(check: Check, shared: View) -> CheckResult:
    view = shared.branch()
    target = view.target
    namespaces = target.own_and_related if check.per_namespace else ("",)
    findings: list[Finding] = []
    conclusive = True
    for namespace in namespaces:
        try:
            for item in check.run(view, namespace):
                if isinstance(item, Gap):
                    view.trail.gaps[item] = None
                else:
                    findings.append(item)
        except MissingData:
            conclusive = conclusive and namespace in target.related_namespaces
    return CheckResult(
        check.name, tuple(findings), tuple(view.trail.gaps), conclusive, tuple(view.trail.evidence)
    )
