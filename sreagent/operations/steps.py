"""The few kinds of write that workflows are made of. Each can tell from the cluster whether it happened."""

import json
from collections.abc import Iterable
from enum import Enum, auto
from typing import Any

from msgspec import Struct, structs

from sreagent.contracts.operation import Ref
from sreagent.contracts.reading import KubeObject
from sreagent.operations.edits import FieldEdit, Mask, edits, masked, masked_edits
from sreagent.operations.kube import (
    Command,
    Kube,
    answer,
    api_path,
    compact,
    delete_command,
    is_terminating,
    patch_command,
    uid_of,
)
from sreagent.store.audit import digest

FIELD_MANAGER = "sreagent"
_HELM_REVISIONS = 50


class Effect(Enum):
    UNTOUCHED = auto()
    APPLIED = auto()
    # It is neither as it was nor as the step would leave it.
    OVERTAKEN = auto()


def spec_of(item: KubeObject, ignored: tuple[str, ...] = ()) -> KubeObject:
    """A ConfigMap has no spec. Its data stands in, with the kind that tells redaction how to read it."""
    if item.get("kind") == "ConfigMap":
        return {key: item[key] for key in ("kind", "data") if item.get(key)}
    return {key: value for key, value in item.get("spec", {}).items() if key not in ignored}


def fingerprint(data: object) -> str:
    return digest(json.dumps(data, sort_keys=True)).removeprefix("sha256:")[:16]


class _OnObject(Struct, frozen=True, tag=True):
    ref: Ref
    uid: str

    def read(self, kube: Kube) -> KubeObject | None:
        return kube.get(self.ref)

    def is_there(self, current: KubeObject | None) -> bool:
        return current is not None and uid_of(current) == self.uid and not is_terminating(current)


class Patch(_OnObject, frozen=True):
    before: KubeObject
    wanted: KubeObject
    # `wanted` with the API server's defaults and its webhooks' additions, once a dry run has shown them.
    expected: KubeObject
    # Fields that a controller keeps changing, and which the three specs leave out.
    ignored: tuple[str, ...] = ()
    # It is sent under a field manager of its own, whose entry is then removed; see ownership.py.
    releases_fields: bool = False
    # False where the API server would refuse the way back, as it does to shrink a volume.
    reversible: bool = True

    def command(self, version: str = "") -> Command:
        guard = [{"op": "replace", "path": "/metadata/resourceVersion", "value": version}] if version else []
        return self.command_for(edits(self.before, self.wanted), *guard)

    def masked_command(self, mask: Mask) -> Command:
        return self.command_for(masked_edits(self.before, self.wanted, mask))

    def command_for(self, changes: Iterable[FieldEdit], *more: KubeObject) -> Command:
        manager = [f"--field-manager={FIELD_MANAGER}"] if self.releases_fields else []
        root = "" if self.ref.kind == "ConfigMap" else "/spec"
        patch = [*(edit.as_json_patch(root) for edit in changes), *more]
        return patch_command(self.ref, "json", patch, *manager)

    def effect(self, current: KubeObject | None) -> Effect:
        if current is None or not self.is_there(current):
            return Effect.OVERTAKEN
        spec = spec_of(current, self.ignored)
        if spec == self.before:
            return Effect.UNTOUCHED
        stands = all(edit.stands_in(spec) for edit in edits(self.before, self.expected))
        return Effect.APPLIED if stands else Effect.OVERTAKEN

    def undo(self) -> "Patch | None":
        if not self.reversible:
            return None
        return structs.replace(self, before=self.expected, wanted=self.before, expected=self.before)


class Delete(_OnObject, frozen=True):
    spec_digest: str
    # An eviction respects disruption budgets.
    evict: bool = False

    @classmethod
    def of(cls, ref: Ref, item: KubeObject, evict: bool = False) -> "Delete":
        return cls(ref, uid_of(item), fingerprint(spec_of(item)), evict)

    def command(self, version: str = "", dry_run: bool = False) -> Command:
        options: KubeObject = {"preconditions": {"uid": self.uid}}
        if version:
            options["preconditions"]["resourceVersion"] = version
        if dry_run:
            options["dryRun"] = ["All"]
        if not self.evict:
            return delete_command(self.ref, options)
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": self.ref.name}}
        argv = ("create", "--raw", f"{api_path(self.ref)}/eviction", "-f", "-")
        return Command(argv, compact(eviction | {"deleteOptions": options}))

    def effect(self, current: KubeObject | None) -> Effect:
        if current is None or not self.is_there(current):
            return Effect.APPLIED
        return Effect.UNTOUCHED if fingerprint(spec_of(current)) == self.spec_digest else Effect.OVERTAKEN

    def undo(self) -> None:
        return None


class Create(_OnObject, frozen=True):
    """The API server takes a name only once, so it is made at most once. `uid` is that of its original."""

    body: KubeObject

    def read(self, kube: Kube) -> KubeObject:
        return kube.get(self.ref) or {}

    def command(self, version: str = "") -> Command:
        return self._command_for(self.body)

    def masked_command(self, mask: Mask) -> Command:
        return self._command_for(masked(self.body, mask))

    def effect(self, current: KubeObject | None) -> Effect:
        return Effect.APPLIED if current else Effect.UNTOUCHED

    def undo(self) -> None:
        return None

    def _command_for(self, body: KubeObject) -> Command:
        return Command(("-n", self.ref.namespace, "create", "-f", "-"), compact(body))


class Exec(_OnObject, frozen=True):
    container: str
    argv: tuple[str, ...]
    seconds: int

    def command(self, version: str = "") -> Command:
        # Hanging up does not end a process in a container, so it carries its own limit.
        limited = ("timeout", "-s", "KILL", str(self.seconds), *self.argv)
        return self._inside(*limited)

    def interruption(self) -> Command:
        """Ends exactly that command line early, in a container that has pkill."""
        return self._inside("pkill", "-x", "-f", " ".join(self.argv))

    def effect(self, current: KubeObject | None) -> Effect:
        return Effect.UNTOUCHED if self.is_there(current) else Effect.OVERTAKEN

    def _inside(self, *argv: str) -> Command:
        return Command(("-n", self.ref.namespace, "exec", self.ref.name, "-c", self.container, "--", *argv))

    def undo(self) -> None:
        return None


class HelmRollback(Struct, frozen=True, tag=True):
    ref: Ref
    # When the present revision was made: a release has no UID.
    uid: str
    present: int
    wanted: int
    # Of these two revisions, those that Helm 4 applies server-side.
    server_side: tuple[int, ...] = ()

    def read(self, kube: Kube) -> KubeObject | None:
        return next(reversed(helm_history(kube, self.ref)), None)

    def command(self, version: str = "") -> Command:
        # Without the flag, one `kubectl scale` makes it fail half-way. Helm 3 overwrites such fields too.
        force = ("--force-conflicts",) if self.wanted in self.server_side else ()
        argv = ("-n", self.ref.namespace, "rollback", self.ref.name, str(self.wanted), *force)
        return Command(argv, program="helm")

    def effect(self, current: KubeObject | None) -> Effect:
        seen = current and (current["revision"], current["status"], current["description"])
        if seen == (self.present + 1, "deployed", f"Rollback to {self.wanted}"):
            return Effect.APPLIED
        return Effect.UNTOUCHED if seen and seen[0] == self.present else Effect.OVERTAKEN

    def undo(self) -> "HelmRollback":
        return structs.replace(self, present=self.present + 1, wanted=self.present)


Step = Patch | Delete | Create | Exec | HelmRollback
# The steps whose request carries a resourceVersion.
Fenced = Patch | Delete


def helm_history(kube: Kube, release: Ref) -> list[dict[str, Any]]:
    result = kube.helm(
        "-n", release.namespace, "history", release.name, f"--max={_HELM_REVISIONS}", "-o", "json"
    )
    return [] if "release: not found" in result.stderr else list(answer(result))
