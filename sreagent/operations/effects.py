"""What a plan has done to the cluster, read from the cluster and put into words."""

from sreagent.analysis.findings import listing
from sreagent.analysis.kube.inventory import dig
from sreagent.contracts.reading import KubeObject
from sreagent.operations.edits import Mask, diff_lines, edits
from sreagent.operations.kube import Kube
from sreagent.operations.ownership import unreleased_fields
from sreagent.operations.plan import ChangePlan
from sreagent.operations.steps import Effect, HelmRollback, Patch, Step, fingerprint, spec_of

_DIFFERENCES_SHOWN = 3


def effects_of(kube: Kube, plan: ChangePlan) -> list[Effect]:
    return [step.effect(step.read(kube)) for step in plan.steps]


def remaining(kube: Kube, plan: ChangePlan, mask: Mask) -> str:
    """For the person who takes over."""
    found = [(step, current, step.effect(current)) for step in plan.steps for current in [step.read(kube)]]
    said = [
        f"{other_write(step, current, mask)}."
        for step, current, effect in found
        if effect is Effect.OVERTAKEN
    ]
    for wanted, words in ((Effect.APPLIED, "The change stands on"), (Effect.UNTOUCHED, "Unchanged:")):
        if names := [str(step.ref) for step, _, effect in found if effect is wanted]:
            said.append(f"{words} {listing(names)}.")
    return " ".join(filter(None, [*said, unreleased_fields(kube, plan)]))


def other_write(step: Step, current: KubeObject | None, mask: Mask) -> str:
    """The evidence of a change that was not this step's."""
    if isinstance(step, HelmRollback) and current:
        return (
            f"{step.ref} is at revision {current['revision']}, {current['status']}: {current['description']}"
        )
    if current is None or isinstance(step, HelmRollback) or not step.is_there(current):
        return f"{step.ref} was deleted or replaced"
    if not isinstance(step, Patch):
        return f"{step.ref} was changed by someone else"
    spec = spec_of(current, step.ignored)
    unplanned, novel = (
        {f"f:{one.path[0]}" for one in edits(it, spec)} for it in (step.expected, step.before)
    )
    writes = [write for write in _spec_writes(current) if write[2].keys() & (unplanned & novel or unplanned)]
    manager, at, _ = max(writes, key=lambda write: write[1], default=("", "", {}))
    who = f" (last by {manager}{f' at {at}' if at else ''})" if manager else ""
    differences = "; ".join(diff_lines(step.expected, spec, mask)[:_DIFFERENCES_SHOWN])
    return f"{step.ref} was changed by someone else{who}, against the plan: {differences}"


def spec_writers(item: KubeObject | None) -> str:
    """A digest that stays changed when a spec is changed and then put back."""
    return fingerprint(sorted(map(fingerprint, _spec_writes(item))))


def _spec_writes(item: KubeObject | None) -> list[tuple[str, str, KubeObject]]:
    """Who owns which fields of the spec, and since when. `kubectl scale` leaves no time."""
    return [
        (entry.get("manager", ""), entry.get("time", ""), fields)
        for entry in dig(item, "metadata", "managedFields", default=[])
        if (fields := dig(entry, "fieldsV1", "f:spec") or dig(entry, "fieldsV1", "f:data"))
    ]
