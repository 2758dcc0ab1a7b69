"""From a proposal to an approval that is bound to exactly what will run."""

import secrets
from dataclasses import replace
from datetime import timedelta

from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import (
    APPROVABLE,
    UNDER_WAY,
    Approval,
    Handover,
    Operation,
    Review,
    Route,
    State,
)
from sreagent.gateway.scrub import scrub
from sreagent.operations.context import OperationContext
from sreagent.operations.control import resumed, run_of, withdraw
from sreagent.operations.effects import effects_of
from sreagent.operations.journal import Overruled
from sreagent.operations.kube import Kube
from sreagent.operations.machines import machine_of
from sreagent.operations.parameters import actions
from sreagent.operations.plan import ChangePlan, Request
from sreagent.operations.review import review
from sreagent.operations.steps import Effect
from sreagent.operations.workflows import DIAGNOSTICS
from sreagent.sources.errors import SourceError

PROPOSAL_LIFE = timedelta(hours=24)


def propose(
    site: OperationContext, kube: Kube, request: Request, incident_id: str, handover: Handover | None = None
) -> Operation:
    """Proposing what is already open gives that operation back."""
    plan, found = review(site, kube, request, incident_id)
    operation = Operation(
        f"op-{request.at:%m%d}-{secrets.token_hex(3)}",
        request.at,
        request.workflow,
        request.target,
        request.parameters | plan.filled,
        kube.reader.context,
        found,
        request.workflow in DIAGNOSTICS,
        incident_id,
        scrub(handover),
    )
    store = site.journal.store
    with site.journal.together():
        for other in store.newest_first():
            if other.is_open and not has_expired(other) and _call(other) == _call(operation):
                return other
        _require_no_rival(site, operation, plan)
        store.add(operation)
        site.journal.keep_plan(operation.id, plan)
        return site.journal.note(operation.id, "proposed")


def refresh(site: OperationContext, kube: Kube, operation: Operation) -> tuple[Operation, ChangePlan]:
    """Plans it again. If anything that an approval is bound to has changed, its approvals lapse."""
    if has_expired(operation):
        if operation.is_open:
            withdraw(site, operation.id, "it expired")
        raise Refused(f"{operation.id} is more than a day old and has expired; propose it again")
    request = Request(operation.workflow, operation.target, operation.parameters, operation.created_at)
    try:
        plan, found = review(site, kube, request, operation.incident)
    except Refused:
        waits_here = operation.is_open and kube.server == operation.review.server
        if waits_here and set(effects_of(kube, site.journal.plan(operation.id))) == {Effect.APPLIED}:
            raise Refused(f"someone has already made this change; `sreagent verify {operation.id}`") from None
        raise
    _require_no_rival(site, operation, plan)
    return _stored(site, operation.id, plan, found), plan


def approve(site: OperationContext, operation_id: str, digest: str) -> Operation:
    """Runs it once it has all its approvers. Approving one that has started never runs it again."""
    journal = site.journal
    with journal.turn(operation_id) as mine:
        operation = journal.store.get(operation_id)
        if mine and operation.state in UNDER_WAY:
            return resumed(site, operation)
        if not mine or operation.state not in APPROVABLE:
            return operation
        _require_attempts(site, operation)
        kube = site.kube(operation.context)
        operation, plan = refresh(site, kube, operation)
        _require_approvable(operation, digest)
        operation = _recorded(site, kube, operation)
        if (
            operation.state is not machine_of(operation).approved
            or operation.review.route is not Route.SREAGENT
        ):
            return operation
        return run_of(site, kube, operation, plan).start()


def has_expired(operation: Operation) -> bool:
    return operation.state in APPROVABLE and utc_now() - operation.created_at > PROPOSAL_LIFE


def _stored(site: OperationContext, operation_id: str, plan: ChangePlan, found: Review) -> Operation:
    journal = site.journal
    with journal.together():
        operation = journal.store.get(operation_id)
        former, machine = operation.review, machine_of(operation)
        if operation.state not in APPROVABLE:
            raise Overruled(f"{operation.id} is already {operation.state}")
        if former.digest == found.digest:
            found = replace(found, second_opinion=former.second_opinion)
        elif operation.state is State.FAILED:
            raise Refused(f"{operation.target} has changed since {operation.id} failed; propose it again")
        journal.keep_plan(operation_id, plan)
        operation = journal.store.update(operation_id, lambda old: replace(old, review=found))
        if former.digest != found.digest:
            operation = journal.note(operation_id, _difference(former, found), approvals=())
        if (
            operation.state is machine.approved
            and len(operation.approvers(utc_now())) < found.approvers_needed
        ):
            operation = journal.move(operation_id, State.PENDING_APPROVAL, "its approval no longer holds")
        return operation


def _recorded(site: OperationContext, kube: Kube, operation: Operation) -> Operation:
    journal, needed = site.journal, operation.review.approvers_needed
    try:
        identity = site.person.name or kube.writer.whoami()
    except SourceError as error:
        if needed > 1:
            raise Refused(f"the cluster must tell its two approvers apart, but: {error}") from None
        identity = journal.by
    life = timedelta(minutes=actions()[operation.workflow].limits["approval_minutes"])
    own = Approval(identity, journal.by, operation.review.digest, utc_now() + life)
    with journal.together():
        operation = journal.store.update(
            operation.id,
            lambda old: replace(old, approvals=(*(a for a in old.approvals if a.identity != identity), own)),
        )
        approvers, approved = operation.approvers(utc_now()), machine_of(operation).approved
        note = f"approved by {' and '.join(approvers)}"
        if len(approvers) < needed:
            return journal.note(operation.id, f"{note}; it needs another cluster identity too")
        if operation.state is approved:
            return journal.note(operation.id, note)
        return journal.move(operation.id, approved, note)


def _require_approvable(operation: Operation, digest: str) -> None:
    found = operation.review
    if found.route is Route.GIT:
        revert = f" Run `{' && '.join(found.commands)}` there." if found.commands else ""
        raise Refused(f"{' '.join(found.advice)}{revert} Then run `{operation.next_command}`.")
    if found.obstacles:
        raise Refused("; ".join(found.obstacles))
    if digest.strip().lower() != found.digest:
        raise Refused(
            f"that is not the digest of {operation.id} as it stands now, so nothing was approved; "
            f"`sreagent approve {operation.id}` shows it again"
        )


def _require_attempts(site: OperationContext, operation: Operation) -> None:
    if operation.attempt >= actions()[operation.workflow].limits["attempts"]:
        why = f"it was tried {operation.attempt} times with no effect"
        if not operation.diagnostic:
            site.journal.move(operation.id, State.MANUAL, why)
        raise Refused(f"{operation.id} is not tried again: {why}")


def _require_no_rival(site: OperationContext, operation: Operation, plan: ChangePlan) -> None:
    """Among this store's operations. Leases keep those of other machines apart."""
    others = [one for one in site.journal.store.newest_first() if one.id != operation.id]
    if operation.diagnostic:
        since, most = (
            utc_now() - timedelta(hours=1),
            actions()[operation.workflow].limits["runs_per_pod_hour"],
        )
        runs = (one for one in others if one.target == operation.target and (one.started_at or since) > since)
        if sum(one.attempt for one in runs) >= most:
            raise Refused(
                f"{operation.target} has had {most} diagnostics within the hour, which is the limit"
            )
        return
    for other in (one for one in others if one.is_open and not one.diagnostic and not has_expired(one)):
        if other.state not in UNDER_WAY:
            if operation.incident and other.incident == operation.incident:
                raise Refused(
                    f"{other.id} ({other.review.intent}) is pending for the same incident, and two changes "
                    f"at once would hide which one worked; approve it, or `sreagent reject {other.id}`"
                )
        elif (operation.incident and other.incident == operation.incident) or (
            other.review.server == operation.review.server
            and site.journal.plan(other.id).domain.conflicts_with(plan.domain)
        ):
            raise Refused(f"{other.id} ({other.review.intent}) has not ended; `{other.next_command}` first")


def _call(operation: Operation) -> tuple[object, ...]:
    return operation.context, operation.workflow, operation.target, operation.parameters, operation.incident


def _difference(former: Review, found: Review) -> str:
    differences = {
        "the context leads to another cluster": former.server != found.server,
        "its target was replaced": former.target_uid != found.target_uid,
        "its target has changed": former.spec_digest != found.spec_digest,
        "the workflow has a new version": former.workflow_version != found.workflow_version,
    }
    what = next((text for text, differs in differences.items() if differs), "the rules for it have changed")
    return f"planned again, because {what}"
