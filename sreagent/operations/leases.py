"""One writer for each conflict domain, across machines, with nothing but the cluster to agree through.

A holder creates its Lease and then looks for conflicting ones, so of two rivals at least one sees the
other. Before each write it reads the target, then renews the Lease, and sends the resourceVersion that it
read. Whoever clears an abandoned Lease first stamps a higher epoch on that Lease's targets. The stamp
changes their resourceVersion, so the API server refuses the former holder's write however late it comes.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from sreagent.analysis.kube.inventory import dig
from sreagent.contracts.clock import parse_time, utc_now
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import Ref
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.text import one_line
from sreagent.operations.kube import (
    GROUPS,
    Command,
    Kube,
    annotation,
    answer,
    collection_path,
    compact,
    delete_command,
    patch_command,
    ref_of,
    says,
    uid_of,
    version_of,
    was_rejected,
)
from sreagent.operations.plan import Domain, lease_namespace
from sreagent.operations.steps import fingerprint, spec_of
from sreagent.sources.errors import SourceError
from sreagent.sources.kubectl import error_of

# Longer than any one write or diagnostic, so that an expired holder has none still running.
LEASE_SECONDS = 60
EPOCH = "sreagent/epoch"
_CLAIM = "sreagent/claim"
_STOP = "sreagent/stop"
_LABEL = "sreagent/lock"


class Busy(Refused):
    """Another operation holds the domain."""


@dataclass(frozen=True)
class LeaseClaim:
    """What a Lease tells other machines."""

    operation: str
    # Stands for the machine and the home, since a home can be copied with its operations.
    origin: str
    by: str
    intent: str
    domain: Domain
    diagnostic: bool = False
    # What it may write to, and a digest of the first one's spec before it began, less some fields.
    targets: tuple[Ref, ...] = ()
    spec_digest: str = ""
    ignored: tuple[str, ...] = ()


@dataclass
class Lock:
    kube: Kube
    claim: LeaseClaim
    # Whether an operation is known to have no process any more, so that its Lease need not expire first.
    is_gone: Callable[[str], bool]
    # Drawn from the cluster's resourceVersions, which are one rising sequence.
    epoch: int = 0
    # What was found of former holders.
    notes: list[str] = field(default_factory=list)
    # Who has asked this diagnostic to make way.
    stop_asked_by: str = ""
    _leases: dict[str, KubeObject] = field(default_factory=dict)
    _renewed_at: float = 0

    def take(self) -> None:
        try:
            for namespace in self.claim.domain.namespaces:
                self._take_in(namespace)
        except BaseException:
            self.release()
            raise

    def renew(self, about: Ref | None = None) -> bool:
        """Whether it is still held everywhere. For a pod, its own namespace is enough."""
        for namespace in [about.namespace] if about and about.kind == "Pod" else self.claim.domain.namespaces:
            if (lease := self._leases.get(namespace)) is None:
                return False
            patch = [
                {"op": "test", "path": "/metadata/uid", "value": uid_of(lease)},
                {"op": "replace", "path": "/spec/renewTime", "value": _now()},
            ]
            result = self.kube.run(patch_command(ref_of(lease), "json", patch), "-o", "json")
            if was_rejected(result):
                return False
            self._leases[namespace] = lease = answer(result)
            self.stop_asked_by = annotation(lease, _STOP) or self.stop_asked_by
        return True

    def keep(self) -> None:
        """Call it often while working."""
        if time.monotonic() - self._renewed_at > LEASE_SECONDS / 4:
            self.renew()
            self._renewed_at = time.monotonic()

    def fence(self) -> None:
        """After this, no write that was sent before can still take effect. It needs no Lease."""
        for ref in self.claim.targets:
            if current := self.kube.get(ref):
                self._stamp([ref], int(version_of(current)) + 1)

    def release(self) -> None:
        """One that cannot be deleted expires."""
        while self._leases:
            _, lease = self._leases.popitem()
            self.kube.run(delete_command(ref_of(lease), {"preconditions": {"uid": uid_of(lease)}}))

    def _take_in(self, namespace: str) -> None:
        path = collection_path("Lease", namespace)
        deadline = time.monotonic() + 2 * LEASE_SECONDS
        while time.monotonic() < deadline:
            if namespace not in self._leases:
                result = self.kube.run(Command(("create", "--raw", path, "-f", "-"), compact(self._lease())))
                if not says(result, "AlreadyExists"):
                    self._leases[namespace] = lease = answer(result)
                    self.epoch = max(self.epoch, int(version_of(lease)))
                    self._renewed_at = self._renewed_at or time.monotonic()
            listed = answer(self.kube.writer.run(["get", "--raw", f"{path}?labelSelector={_LABEL}"]))
            rivals = list(self._rivals(listed["items"], self._leases.get(namespace)))
            if namespace in self._leases and not rivals:
                return
            now = self._server_time(path)
            for lease, claim in rivals:
                self._clear(lease, claim, int(version_of(listed)) + 1, _seconds_left(lease, now))
            self.keep()
        raise Busy(
            f"the lock on {self.claim.domain.holds[0]} did not come free; see the Leases in {namespace}"
        )

    def _rivals(
        self, listed: list[KubeObject], own: KubeObject | None
    ) -> Iterable[tuple[KubeObject, LeaseClaim]]:
        for lease in listed:
            try:
                claim = msgspec.json.decode(annotation(lease, _CLAIM), type=LeaseClaim)
            except msgspec.DecodeError:
                # Perhaps a newer sreagent's. It may cover anything.
                name, mine = lease["metadata"]["name"], self.claim
                claim = LeaseClaim(name, "", "someone", "unreadable", mine.domain, targets=mine.targets)
            if not (own and uid_of(own) == uid_of(lease)) and claim.domain.conflicts_with(self.claim.domain):
                yield lease | {"kind": "Lease"}, claim

    def _server_time(self, path: str) -> datetime:
        """The API server dates even an object that it only pretends to create."""
        probe = self._lease() | {"metadata": {"generateName": "sreagent-clock-"}}
        result = self.kube.run(Command(("create", "--raw", f"{path}?dryRun=All", "-f", "-"), compact(probe)))
        return datetime.fromisoformat(answer(result)["metadata"]["creationTimestamp"])

    def _clear(self, lease: KubeObject, claim: LeaseClaim, epoch: int, left: float) -> None:
        holder = one_line(f"{claim.operation} of {claim.by} ({claim.intent})", 200)
        local = claim.origin == self.claim.origin
        if left <= 0 or (
            local and (claim.operation == self.claim.operation or self.is_gone(claim.operation))
        ):
            # Stamping comes first: a holder that renews meanwhile makes the deletion fail.
            try:
                stamped = self._stamp(self._exposed(ref_of(lease).namespace, claim), epoch)
            except SourceError as error:
                raise Busy(f"{holder} has not ended, and cannot be fenced off: {error}") from None
            guard = {"preconditions": {"uid": uid_of(lease), "resourceVersion": version_of(lease)}}
            result = self.kube.run(delete_command(ref_of(lease), guard))
            if not (result.ok or says(result, "Conflict") or says(result, "NotFound")):
                raise error_of(result)
            if result.ok and claim.operation != self.claim.operation:
                self.notes.append(f"took over from {holder}{_left_behind(claim, stamped)}")
        elif claim.diagnostic and not self.claim.diagnostic:
            if not annotation(lease, _STOP):
                self.kube.annotate(ref_of(lease), {_STOP: self.claim.operation})
                self.notes.append(f"stopped {holder}")
            time.sleep(0.5)
        else:
            raise Busy(
                f"{holder} is working on the same objects; try again when it has ended "
                f"(if it has died, its lock lapses in {left:.0f} s)"
            )

    def _stamp(self, targets: Iterable[Ref], epoch: int) -> dict[Ref, KubeObject]:
        self.epoch = max(self.epoch, epoch)
        results = {ref: self.kube.annotate(ref, {EPOCH: str(epoch)}) for ref in targets}
        return {ref: answer(result) for ref, result in results.items() if not says(result, "NotFound")}

    def _exposed(self, namespace: str, claim: LeaseClaim) -> list[Ref]:
        """Anyone can write a Lease, so it leads only to objects beside it and to the nodes of this domain."""
        return [
            ref
            for ref in claim.targets
            if ref.kind in GROUPS and (lease_namespace(ref) == namespace or ref in self.claim.domain.under)
        ]

    def _lease(self) -> KubeObject:
        held = self.claim.domain.holds[0]
        return {
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {
                "name": f"sreagent-{held.kind.lower()}-{fingerprint(held.name)}",
                "labels": {_LABEL: "true"},
                "annotations": {_CLAIM: msgspec.json.encode(self.claim).decode()},
            },
            "spec": {
                "holderIdentity": self.claim.operation,
                "leaseDurationSeconds": LEASE_SECONDS,
                "renewTime": _now(),
            },
        }


def _left_behind(claim: LeaseClaim, stamped: dict[Ref, KubeObject]) -> str:
    if not (claim.targets and claim.spec_digest) or claim.targets[0] not in stamped:
        return ""
    same = fingerprint(spec_of(stamped[claim.targets[0]], claim.ignored)) == claim.spec_digest
    return f", which left {claim.targets[0]} {'as it was' if same else 'changed'} and can write no more"


def _seconds_left(lease: KubeObject, server_time: datetime) -> float:
    """`renewTime` is by the holder's clock, but the API server notes when it was written."""
    written = [
        entry.get("time")
        for entry in dig(lease, "metadata", "managedFields", default=[])
        if "f:renewTime" in dig(entry, "fieldsV1", "f:spec", default={})
    ]
    renewed = parse_time(max(filter(None, written), default=dig(lease, "spec", "renewTime")))
    duration: int = dig(lease, "spec", "leaseDurationSeconds", default=0)
    return duration - (server_time - renewed).total_seconds() if renewed else 0


def _now() -> str:
    return utc_now().strftime("%Y-%m-%dT%H:%M:%S.%fZ")
