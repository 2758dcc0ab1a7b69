"""Sets this patrol's sweeps against what earlier ones found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sreagent.contracts.patrol import Outlook, Problem
from sreagent.contracts.target import Subject
from sreagent.patrol.sweep import Sweep


@dataclass(frozen=True)
class Changes:
    new: list[Problem] = field(default_factory=list)
    still: list[Problem] = field(default_factory=list)
    gone: list[Problem] = field(default_factory=list)
    unseen: list[Problem] = field(default_factory=list)
    # Not gone, but now told as part of another problem.
    absorbed: list[Problem] = field(default_factory=list)


def compare(earlier: Sequence[Problem], sweeps: Mapping[str, Sweep], absent_is_deleted: bool) -> Changes:
    """`earlier` may hold problems of namespaces that were not swept; those are judged only if deleted."""
    changes, known = Changes(), {problem.key: problem for problem in earlier}
    current = _current(sweeps)
    for problem in current:
        old = known.pop(problem.key, problem)
        other_cause = problem.outlook is Outlook.BROKEN and not set(problem.causes) <= set(old.causes)
        causes = tuple(dict.fromkeys((*problem.causes, *old.causes)))
        (changes.new if old is problem or other_cause else changes.still).append(
            replace(problem, causes=causes, first_seen=old.first_seen)
        )
    for old in known.values():
        if old.found_in in sweeps:
            covering = [sweeps[old.found_in]]
        elif absent_is_deleted:
            # A node outlives the namespace from which its problem was noticed.
            covering = [] if old.subject.namespace == old.found_in else list(sweeps.values())
        else:
            continue
        if _is_absorbed(old, current, covering):
            changes.absorbed.append(old)
        elif not covering or any(sweep.would_show(old) for sweep in covering):
            changes.gone.append(old)
        else:
            changes.unseen.append(old)
    return changes


def leads_of(sweeps: Mapping[str, Sweep]) -> tuple[Problem, ...]:
    """The best for each object that has no firm cause."""
    explained = {one.subject for one in _current(sweeps) if one.outlook is Outlook.BROKEN and one.causes}
    best: dict[Subject, Problem] = {}
    for lead in (lead for sweep in sweeps.values() for lead in sweep.leads if lead.subject not in explained):
        best.setdefault(lead.subject, lead)
    return tuple(best.values())


def _current(sweeps: Mapping[str, Sweep]) -> list[Problem]:
    """Nodes and shared services turn up in several sweeps. Their own namespace's account is kept."""
    found = [problem for sweep in sweeps.values() for problem in sweep.problems]
    found.sort(key=lambda problem: (problem.subject.namespace != problem.found_in, not problem.causes))
    once = {problem.key: problem for problem in reversed(found)}
    return sorted(
        once.values(),
        key=lambda problem: (problem.outlook is Outlook.AHEAD, not problem.causes, str(problem.subject)),
    )


def _is_absorbed(old: Problem, current: Sequence[Problem], covering: Sequence[Sweep]) -> bool:
    """What was foreseen has come true, or what had run out is now merely running out."""
    if any(
        now.subject == old.subject and now.outlook != old.outlook and _is_same(old, now) for now in current
    ):
        return True
    if old.outlook is Outlook.BROKEN:
        # A Certificate's own failing condition is filed under its name.
        renewing = ("certificates", old.subject.name)
        return any(old.subject in sweep.unhealthy or renewing in sweep.running_out for sweep in covering)
    return bool(old.resource) and any(
        (old.checks[0], old.resource) in sweep.running_out for sweep in covering
    )


def _is_same(old: Problem, now: Problem) -> bool:
    return now.checks[0] == old.checks[0] or ("oom-killed" in now.causes and "memory-leak" in old.causes)
