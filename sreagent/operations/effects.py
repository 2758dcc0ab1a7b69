"""What a plan has done to the cluster, read from the cluster and put into words."""

from sreagent.analysis.inventory import dig
from sreagent.analysis.kube.wording import listing
from sreagent.contracts.reading import KubeObject
from sreagent.operations.edits import diff_lines
from sreagent.operations.kube import Kube
from sreagent.operations.plan import Plan
from sreagent.operations.steps import Effect, HelmRollback, Patch, Step, spec_of

_DIFFERENCES_SHOWN = 3


def effects_of(kube: Kube, plan: Plan) -> list[Effect]:
    return [step.effect(step.read(kube)) for step in plan.steps]


def remaining(kube: Kube, plan: Plan) -> str:
    """For the person who takes over."""
    found = [(step, current, step.effect(current)) for step in plan.steps for current in [step.read(kube)]]
    said = [f"{outsider(step, current)}." for step, current, effect in found if effect is Effect.OVERTAKEN]
    for wanted, words in ((Effect.APPLIED, "The change stands on"), (Effect.UNTOUCHED, "Unchanged:")):
        if names := [str(step.ref) for step, _, effect in found if effect is wanted]:
            said.append(f"{words} {listing(names)}.")
    return " ".join(said)


def outsider(step: Step, current: KubeObject | None) -> str:
    """The evidence of a change that was not this step's."""
    if isinstance(step, HelmRollback) and current:
        return (
            f"{step.ref} is at revision {current['revision']}, {current['status']}: {current['description']}"
        )
    if current is None or isinstance(step, HelmRollback) or not step.is_there(current):
        return f"{step.ref} was deleted or replaced"
    writes = [
        one
        for one in dig(current, "metadata", "managedFields", default=[])
        if "f:spec" in one.get("fieldsV1", {})
    ]
    last: KubeObject = max(writes, key=lambda one: one.get("time", ""), default={})
    who = f" (last by {last['manager']} at {last['time']})" if {"manager", "time"} <= last.keys() else ""
    differences = diff_lines(step.expected, spec_of(current, step.ignored)) if isinstance(step, Patch) else []
    how = f", against the plan: {'; '.join(differences[:_DIFFERENCES_SHOWN])}" if differences else ""
    return f"{step.ref} was changed by someone else{who}{how}"
