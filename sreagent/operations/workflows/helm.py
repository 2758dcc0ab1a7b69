"""Roll a Helm release back."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from sreagent.analysis.kube.inventory import dig
from sreagent.contracts.documents import bounded_yaml
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import Ref
from sreagent.contracts.reading import KubeObject
from sreagent.operations.edits import diff_lines, drift_lines
from sreagent.operations.kube import GROUPS, Command, Kube, answer
from sreagent.operations.plan import ChangePlan, Domain, Request
from sreagent.operations.steps import HelmRollback, helm_history
from sreagent.operations.workflows.workload import KINDS, LiveWorkload
from sreagent.sources.kubectl import error_of

_WORKED = ("superseded", "deployed")
_ROLLBACK_HOOK = re.compile(r"helm\.sh/hook\W.*-rollback")
# Only the object and the field, since the rest of the message may quote a whole spec.
_UNCHANGEABLE = re.compile(
    r'(\S+ "[^"]+") is invalid:[\s*\[]+([\w.]+).*(?:immutable|Forbidden: (?:field|updates))'
)


def rollback(kube: Kube, request: Request) -> ChangePlan:
    release = request.target
    history = helm_history(kube, release)
    if not history:
        raise Refused(f"there is no Helm {release} on {kube.reader.context}")
    *earlier, present = history
    if present["status"].startswith("pending"):
        raise Refused(
            f"Helm is working on {release} ({present['status']}); wait for it to end or, "
            "if it has died, run `helm rollback` yourself"
        )
    number = _chosen(release, earlier, int(request.parameters.get("revision", 0)))
    both = (present["revision"], number)
    manifests = [_get(kube, release, "manifest", revision) for revision in both]
    before, after = (_objects(release, manifest) for manifest in manifests)
    _require_changeable(kube, release, number, manifests[1])
    hooked = _ROLLBACK_HOOK.search(_get(kube, release, "hooks", number))
    server_side = tuple(revision for revision in both if _is_server_side(kube, release, revision))
    changed = sorted(ref for ref in before.keys() | after.keys() if before.get(ref) != after.get(ref))
    live = {ref: item for ref in before if ref.kind in GROUPS and (item := kube.get(ref))}
    running = [LiveWorkload.around(kube, item) for ref, item in live.items() if ref.kind in KINDS]
    overwritten = [
        f"It overwrites a change that was made outside Helm: {ref.kind} {ref.name} {line}."
        for ref in sorted(live.keys() & after.keys())
        for line in drift_lines(live[ref], before[ref], after[ref])
    ]
    removed = [f"It deletes {ref}." for ref in changed if ref not in after]
    return ChangePlan(
        f"Roll the Helm {release} back from revision {present['revision']} to {number}",
        (HelmRollback(release, present["updated"], present["revision"], number, server_side),),
        Domain(
            (release, *sorted(before.keys() | after.keys())),
            tuple(sorted({node for workload in running for node in workload.nodes})),
            tuple(sorted({workload.ref.namespace for workload in running})),
        ),
        goal="the release is deployed and its workloads are ready",
        touches=tuple(f"{ref.kind} {ref.name}" for ref in changed),
        objections=(*removed, *overwritten, "It does not undo migrations."),
        filled={"revision": number},
        diff=tuple(line for ref in changed for line in _diff(ref, before.get(ref), after.get(ref))),
        watched=tuple(ref for ref in after if ref.kind in KINDS),
        declared=running[0].item["metadata"] if running else {},
        # Helm that is ended at sreagent's time limit leaves a release pending, which blocks every upgrade.
        for_person="The chart has rollback hooks, which may run for longer than sreagent waits."
        * bool(hooked),
    )


def _chosen(release: Ref, earlier: list[dict[str, Any]], number: int) -> int:
    known = [int(one["revision"]) for one in earlier if number or one["status"] in _WORKED]
    if not known:
        raise Refused(f"the Helm {release} has no earlier revision to go back to")
    if number and number not in known:
        raise Refused(
            f"the Helm {release} has no earlier revision {number}, only {', '.join(map(str, known))}"
        )
    return number or known[-1]


def _get(kube: Kube, release: Ref, what: str, revision: int) -> str:
    result = kube.helm("-n", release.namespace, "get", what, release.name, f"--revision={revision}")
    if not result.ok:
        raise error_of(result)
    return result.stdout


def _is_server_side(kube: Kube, release: Ref, revision: int) -> bool:
    argv = ("-n", release.namespace, "get", "metadata", release.name, f"--revision={revision}", "-o", "json")
    result = kube.helm(*argv)
    # Helm 3 never applies server-side. It has no such field, and before 3.13 no such command.
    return "unknown " not in result.stderr and answer(result).get("applyMethod") == "ssa"


def _require_changeable(kube: Kube, release: Ref, revision: int, manifest: str) -> None:
    """Helm's own dry run sends nothing, so it would stop half-way at such a field."""
    apply = ("apply", "--server-side", "--force-conflicts", "--field-manager=helm", "--validate=false")
    result = kube.run(Command(("-n", release.namespace, *apply, "-f", "-"), manifest), "--dry-run=server")
    if found := _UNCHANGEABLE.search(result.stderr):
        raise Refused(
            f"Helm could not go back to revision {revision}: {found[2]} of {found[1]} cannot be changed "
            "back; make a new release instead"
        )


def _objects(release: Ref, manifest: str) -> dict[Ref, KubeObject]:
    # Every scalar stays text, so that a date or an odd tag in a chart is no problem.
    try:
        documents = list(yaml.load_all(bounded_yaml(manifest), Loader=yaml.BaseLoader))
    except yaml.MarkedYAMLError as error:
        raise Refused(f"a manifest of the Helm {release} cannot be read: {error.problem}") from None
    return {
        Ref(item["kind"], name, dig(item, "metadata", "namespace") or release.namespace): item
        for item in documents
        if (name := dig(item, "metadata", "name"))
    }


def _diff(ref: Ref, before: KubeObject | None, after: KubeObject | None) -> Iterator[str]:
    if before is None or after is None:
        yield f"{ref.kind} {ref.name}: {'created' if after else 'deleted'}"
    else:
        yield from (f"{ref.kind} {ref.name} {line}" for line in diff_lines(before, after))
