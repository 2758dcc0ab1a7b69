"""Settles where an incident looks and with which skills, and widens that once a grant allows it."""

from dataclasses import replace
from functools import partial

from sreagent import __version__
from sreagent.analysis.network.call_graph import called_namespaces
from sreagent.analysis.scope.target import locate
from sreagent.analysis.view import View
from sreagent.harness.investigation import Investigation
from sreagent.harness.namespace_access import SUMMARY
from sreagent.harness.versions import short_digest
from sreagent.library import resolver
from sreagent.library.checked import unchecked_note

_RELATED_NAMESPACES = 5


def prepare(run: Investigation) -> None:
    asked = run.incident.target
    view = replace(_finder(run), target=replace(asked, namespaces=()))
    target = locate(view, next(iter(asked.namespaces), ""))
    run.update(target=target)
    _tell_plugins(run)
    # The fence and the plugins' known calls both depend on the namespaces.
    if run.catalog or run.known_calls:
        run.connect()
    _reach(run, _dependencies(run, run.view.branch()))
    run.tell(
        "scope", target.inferred or f"Looking at {', '.join(map(str, target.focus or target.namespaces))}"
    )


def widen(run: Investigation) -> None:
    """Take in the closed namespaces that a grant has opened since. The skills chosen so far stay."""
    target = run.incident.target
    opened = [name for name in target.closed_namespaces if run.grant.covers(name)]
    if opened:
        _reach(run, [*target.related_namespaces, *target.closed_namespaces])
        summaries = [SUMMARY + name for name in run.incident.target.closed_namespaces]
        run.retire([name for name in run.results if name not in summaries])
        run.tell("scope", f"Now also looking at {', '.join(opened)}")


def repeat_failed_reads(run: Investigation) -> None:
    """The checks that met a failed read run again, after the scope, which rests on the same reads."""
    failed = [name for name, result in run.results.items() if any(gap.may_pass for gap in result.gaps)]
    if not failed:
        return
    run.retire(failed)
    target = run.incident.target
    if target.swept or len(target.namespaces) > 1:
        run.update(target=replace(target, namespaces=()))
    prepare(run)


def _finder(run: Investigation) -> View:
    """A view that the catalog does not limit, to find whose incident this is. It stores nothing."""
    if run.catalog is None:
        return run.view.branch()
    gateway = replace(run.gateway, locker=None, owner_source=lambda _namespace: None)
    read = partial(gateway.read, grant=replace(run.grant, fence=None))
    return View(run.view.page, run.view.target, run.view.thresholds, run.view.causes, read)


def _dependencies(run: Investigation, view: View) -> list[str]:
    """Follows the calls from one namespace into the next, as far as this incident may read."""
    own = view.target.namespaces
    listed = [name for name in (run.catalog.dependencies(own) if run.catalog else ()) if name not in own]
    called: dict[str, None] = {}
    while fresh := [name for name in (*called_namespaces(view), *listed) if name not in called]:
        called |= dict.fromkeys(fresh)
        related = [name for name in called if run.grant.covers(name)][:_RELATED_NAMESPACES]
        view = replace(view, target=replace(view.target, related_namespaces=tuple(related)))
    return list(called)


def _reach(run: Investigation, wanted: list[str]) -> None:
    related = [name for name in wanted if run.grant.covers(name)]
    closed = tuple(name for name in wanted if name not in related)
    # Each of the rest costs a sweep. One that a person has opened is never the one to go.
    granted = {grant.namespace for grant in run.workspace.grants.active(run.incident.id)}
    related = [name for place, name in enumerate(related) if place < _RELATED_NAMESPACES or name in granted]
    run.update(
        target=replace(run.incident.target, related_namespaces=tuple(related), closed_namespaces=closed)
    )
    _tell_plugins(run)
    incident, library = run.incident, run.workspace.library
    chosen = resolver.resolve(incident.page.as_meant, incident.target, library)
    versions = {
        "sreagent": __version__,
        "policy": run.gateway.authority.policy.version,
        "resolver": resolver.VERSION,
        "thresholds": short_digest(sorted(library.thresholds.items())),
        **({"unchecked-knowledge": note} if (note := unchecked_note(library.home)) else {}),
        **({"catalog": run.catalog.version} if run.catalog else {}),
        **{name: library.skills[name].version for name in chosen.skills},
    }
    run.update(
        skills=incident.skills
        | {name: why for name, why in chosen.skills.items() if name not in incident.skills},
        restricted=tuple(sorted(run.gateway.authority.restricted)),
        versions=versions | incident.versions,
        left_out=tuple(dict.fromkeys([*incident.left_out, *library.problems, *chosen.left_out])),
    )


def _tell_plugins(run: Investigation) -> None:
    for plugin in run.plugins:
        plugin.scope_changed()
