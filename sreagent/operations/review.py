"""Plans an operation against the cluster as it is now, and works out what its approver must see."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from sreagent.config import Cluster
from sreagent.contracts.clock import rfc3339, utc_now
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import Review, Route
from sreagent.contracts.session import Environment
from sreagent.gateway.scrub import scrub
from sreagent.operations.context import OperationContext
from sreagent.operations.edits import Mask, diff_lines
from sreagent.operations.gitops import gitops_owner
from sreagent.operations.kube import Kube, answer, was_rejected
from sreagent.operations.load import load_of
from sreagent.operations.ownership import leaving_upgradable, release_command
from sreagent.operations.parameters import actions, checked_call, plain_name
from sreagent.operations.plan import ChangePlan, Request
from sreagent.operations.rights import missing_rights
from sreagent.operations.steps import Create, Delete, HelmRollback, Patch, fingerprint, spec_of
from sreagent.operations.workflows import DIAGNOSTICS, WORKFLOWS
from sreagent.policy.redaction import with_strings
from sreagent.policy.registry import Caller
from sreagent.policy.secret_names import MASK
from sreagent.sources.kubectl import error_of
from sreagent.store.config_versions import place_of


def review(
    site: OperationContext, kube: Kube, request: Request, incident_id: str
) -> tuple[ChangePlan, Review]:
    """Changes nothing. Raises Refused, with the right way, if it must not be done at all."""
    action, context = actions()[request.workflow], kube.reader.context
    checked_call(request.workflow, request.target, request.parameters)
    authority = site.authority(incident_id, kube.environment)
    if revoked := authority.revocations.covering(incident_id, action.id):
        raise Refused(revoked.refusal)
    authority.policy.require_not_denied(action, request.target.namespace)
    if (target := request.target).kind == "ConfigMap":
        seen = site.config_versions.of(place_of(context, snapshot=False), target.namespace, target.name)
        request = replace(request, seen=tuple(seen))
    plan = (WORKFLOWS.get(request.workflow) or DIAGNOSTICS[request.workflow]).prepare(kube, request)
    approvers = authority.approvers_needed(
        action, target.namespace, Caller.PERSON, load_of(kube, action, plan)
    )
    plan = leaving_upgradable(kube, plan)
    cluster = site.config.cluster(context)
    mask = site.journal.masker(incident_id)
    route, commands, advice, doubts = _route(kube, cluster, request, plan, mask)
    if route is Route.PERSON and plan.piped and MASK in mask(scrub(commands[0])):
        commands = (kube.show(plan.piped), *commands[1:])
    obstacles = list(_freezes(cluster, context)) if request.workflow in WORKFLOWS else []
    if route is Route.PERSON and request.workflow in DIAGNOSTICS:
        obstacles.append("sreagent can only keep the output of a diagnostic that it runs itself")
    if route is Route.PERSON and MASK in mask(" ".join(scrub(commands))):
        obstacles.append("its command holds what seems a secret, and so cannot be printed for you to run")
    lacking = missing_rights(kube, plan, with_lock=route is Route.SREAGENT)
    if lacking and route is Route.PERSON:
        advice += (
            f"The login of {kube.writer.context} may not {'; '.join(lacking)}. Name a context that may, "
            "with --login or as `change_context` in config.yaml.",
        )
    if lacking and route is Route.SREAGENT:
        obstacles.append(
            f"the login of {site.person.name or kube.writer.context} may not {'; '.join(lacking)}. Get these "
            "rights, or name a context that has them with --login or as `change_context` in config.yaml"
        )
    bound = [request.workflow, action.version, request.parameters | plan.filled, context, kube.server]
    spec_digest = fingerprint([structs.asdict(step) | {"ref": str(step.ref)} for step in plan.steps])
    plan, diff, diff_source = _dry_run(kube, plan, mask, possible=not lacking)
    found = Review(
        fingerprint([*bound, kube.environment, route, approvers, spec_digest]),
        plan.intent,
        kube.server,
        kube.environment,
        action.version,
        plan.steps[0].uid,
        spec_digest,
        authority.policy.version,
        approvers,
        route,
        commands,
        diff,
        diff_source,
        plan.touches,
        plan.goal,
        action.recovery,
        (*plan.objections, *doubts),
        advice,
        tuple(obstacles),
    )
    shown = scrub(with_strings(found, mask))
    # The digests are no secrets, whatever they look like.
    return plan, replace(shown, digest=found.digest, spec_digest=spec_digest, server=kube.server)


def _route(
    kube: Kube, cluster: Cluster, request: Request, plan: ChangePlan, mask: Mask
) -> tuple[Route, tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """Who does it, with which commands, why not sreagent, and further objections."""
    through_helm = isinstance(plan.steps[0], HelmRollback)
    owner = gitops_owner(kube, plan.declared, through_helm) if plan.declared else None
    if owner and owner.corrects_drift:
        goes_back = request.workflow.endswith("rollback")
        return Route.GIT, owner.revert() if goes_back else (), owner.advice(goes_back), ()
    doubts = (owner.objection(),) if owner else ()
    commands = tuple(
        kube.show(step.masked_command(mask) if isinstance(step, Patch | Create) else step.command())
        for step in plan.steps
    )
    releases = tuple(kube.show(release_command(ref)) for ref in plan.applied_by_others)
    commands += releases
    context = kube.reader.context
    if plan.for_person:
        why = plan.for_person
    elif cluster.has_moved(kube.server):
        why = f"{context} no longer leads to {cluster.server}, so it counts as production."
    elif kube.environment is Environment.PROD and request.workflow not in map(plain_name, cluster.workflows):
        why = (
            f"{context} is production, and its `workflows` in config.yaml do not include {request.workflow}."
        )
    else:
        return Route.SREAGENT, commands, (), doubts
    # The plainer commands would keep the fields that they change.
    by_hand = tuple(map(kube.show, plan.by_hand)) if plan.by_hand and not releases else commands
    return Route.PERSON, by_hand, (f"{why} You run the command; sreagent verifies it.",), doubts


def _freezes(cluster: Cluster, context: str) -> Iterator[str]:
    now = utc_now()
    for freeze in cluster.freezes:
        start, end = (at if at.tzinfo else at.replace(tzinfo=now.tzinfo) for at in (freeze.start, freeze.end))
        if start <= now < end:
            reason = f" ({freeze.reason})" if freeze.reason else ""
            yield (
                f"{context} is frozen until {rfc3339(end)}{reason}; wait, "
                "or have whoever set the freeze take it out of config.yaml"
            )


def _dry_run(
    kube: Kube, plan: ChangePlan, mask: Mask, possible: bool
) -> tuple[ChangePlan, tuple[str, ...], str]:
    """The plan as the API server would carry it out, its diff, and where the diff comes from."""
    first, *rest = plan.steps
    whole = tuple(
        f"{step.ref}: {'created' if isinstance(step, Create) else 'evicted' if step.evict else 'deleted'}"
        for step in plan.steps
        if isinstance(step, Create | Delete)
    )
    if not isinstance(first, Patch | Create | Delete):
        return plan, plan.diff, "Helm's stored manifests" if plan.diff else ""
    if possible:
        if isinstance(first, Delete):
            result = kube.run(first.command(dry_run=True))
        else:
            result = kube.run(first.command(), "--dry-run=server", "-o", "json")
        if was_rejected(result):
            raise Refused(f"the API server would refuse it: {mask(str(error_of(result)))}")
        returned = answer(result)
        if isinstance(first, Patch):
            first = structs.replace(first, expected=spec_of(returned, first.ignored))
    edited = diff_lines(first.before, first.expected, mask) if isinstance(first, Patch) else []
    source = "the server's dry run" if possible else "computed; this login cannot make a dry run"
    return replace(plan, steps=(first, *rest)), (*edited, *whole), source
