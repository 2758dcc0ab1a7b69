"""Which phase opens a file: knowledge by its own rules, and whatever else tells what changed."""

import re

from sreagent.contracts.session import Phase
from sreagent.guard.protected import folded, links_in_home, roots
from sreagent.guard.session import Session
from sreagent.paths import bundled, home
from sreagent.policy.phases import HOW_TO_OPEN, is_open, knowledge_phase

_HISTORY_FILE = re.compile(r"/\.git/|/(replicasets|controllerrevisions)\.(json|ya?ml)/$")
# Of the rest of SREAGENT_HOME, such as the store, nothing opens before phase C.
_STATE = {"": Phase.INVESTIGATE, "config.yaml": Phase.INVESTIGATE, "skills": Phase.INVESTIGATE}
_STATE |= {"incidents": Phase.DECIDE, "evals": Phase.DECIDE, "cases": Phase.DECIDE}


def lock_reason(needed: Phase, current: Phase) -> str | None:
    return None if is_open(needed, current) else f"is locked in phase {current}: {HOW_TO_OPEN[needed]}"


class FileLocks:
    """Called with a folded path, it gives the reason why the path is closed now."""

    def __init__(self, session: Session) -> None:
        self._phase = session.phase
        trees = (bundled("knowledge"), home() / "knowledge")
        # A team may link any of these folders to a checkout of its own.
        self._knowledge = [
            (root, folded(part).lstrip("/"))
            for part in ("", "cases", "runbooks")
            for root in roots(*(tree / part for tree in trees))
        ]
        linked = [path for path in links_in_home() if path.parent == home()]
        self._home = [(root, "") for root in roots(home())]
        self._home += [(root, folded(path.name)) for path in linked for root in roots(path)]
        self._own_plan = roots(home() / "incidents" / session.incident / "plan.md")
        self._recordings = roots(bundled("evals"), *filter(None, [session.snapshot]))

    def __call__(self, name: str) -> str | None:
        return lock_reason(self._needed(name), self._phase)

    def _needed(self, name: str) -> Phase:
        for root, part in self._knowledge:
            if name.startswith(root):
                return knowledge_phase(part + name.removeprefix(root))
        if name.startswith(self._own_plan):
            return Phase.INVESTIGATE
        for root, part in self._home:
            if name.startswith(root):
                return _STATE.get((part + name.removeprefix(root)).partition("/")[0], Phase.OPERATE)
        history = name.startswith(self._recordings) or _HISTORY_FILE.search(name)
        return Phase.DECIDE if history else Phase.INVESTIGATE
