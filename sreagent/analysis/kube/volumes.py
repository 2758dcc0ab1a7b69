"""How the volume controller matches a claim to a volume."""

from sreagent.analysis.kube.inventory import dig, labels_of, name_of
from sreagent.analysis.kube.quantity import exceeds, parse_quantity
from sreagent.analysis.kube.selectors import selects, show_labels, show_selector
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.record import record

WRONG_CLASS = "claim-storage-class-unmatched"
TAKEN = "volume-already-bound"


@record
class Mismatch:
    cause: str
    # Completes "the claim ...".
    wants: str
    # Completes "the volume ...".
    has: str


def class_of(item: KubeObject) -> str:
    legacy = dig(item, "metadata", "annotations", "volume.beta.kubernetes.io/storage-class")
    return str(legacy or dig(item, "spec", "storageClassName", default=""))


def mismatches(claim: KubeObject, volume: KubeObject) -> list[Mismatch]:
    wanted, offered = claim.get("spec", {}), volume.get("spec", {})
    found = []
    if class_of(claim) != class_of(volume):
        found.append(Mismatch(WRONG_CLASS, f"asks for {_show_class(claim)}", f"has {_show_class(volume)}"))
    size, capacity = dig(wanted, "resources", "requests", "storage"), dig(offered, "capacity", "storage")
    if exceeds(parse_quantity(size), parse_quantity(capacity)):
        found.append(Mismatch("claim-capacity-unmatched", f"asks for {size}", f"holds {capacity}"))
    modes, offered_modes = dig(wanted, "accessModes", default=[]), dig(offered, "accessModes", default=[])
    if not set(modes) <= set(offered_modes):
        found.append(
            Mismatch(
                "claim-access-mode-unmatched",
                f"needs {' and '.join(modes)}",
                f"offers only {' and '.join(offered_modes)}",
            )
        )
    # A claim that names its volume is bound to it whatever the labels.
    if (
        wanted.get("selector")
        and not wanted.get("volumeName")
        and not selects(wanted["selector"], labels_of(volume))
    ):
        labels = show_labels(labels_of(volume)) or "no labels"
        found.append(
            Mismatch(
                "claim-selector-unmatched", f"selects {show_selector(wanted['selector'])}", f"has {labels}"
            )
        )
    mode, offered_mode = wanted.get("volumeMode") or "Filesystem", offered.get("volumeMode") or "Filesystem"
    if mode != offered_mode:
        found.append(Mismatch("claim-unbound", f"needs a {mode} volume", f"is a {offered_mode} volume"))
    if holder := _other_holder(claim, volume):
        found.append(Mismatch(TAKEN, "has no free volume", holder))
    return found


def closest_volume(claim: KubeObject, volumes: list[KubeObject]) -> tuple[KubeObject, list[Mismatch]] | None:
    """The volume that was most likely meant for the claim: of its class, free, and named like it."""

    def distance(pair: tuple[KubeObject, list[Mismatch]]) -> tuple[bool, float, int, float]:
        causes = {mismatch.cause for mismatch in pair[1]}
        # A volume that another claim is using was probably meant for that claim.
        return (
            WRONG_CLASS in causes,
            len(causes) + 1.5 * (TAKEN in causes),
            -len(set(name_of(claim).split("-")) & set(name_of(pair[0]).split("-"))),
            -parse_quantity(dig(pair[0], "spec", "capacity", "storage")),
        )

    named = dig(claim, "spec", "volumeName")
    compared = (
        (volume, mismatches(claim, volume)) for volume in volumes if not named or name_of(volume) == named
    )
    return min(compared, key=distance, default=None)


def _other_holder(claim: KubeObject, volume: KubeObject) -> str:
    holder, own = dig(volume, "spec", "claimRef"), claim.get("metadata", {})
    if not holder:
        return ""
    name = f"{holder.get('namespace')}/{holder.get('name')}"
    if dig(volume, "status", "phase") in ("Released", "Failed"):
        return f"is still reserved for the deleted claim {name}"
    mine = all(holder.get(key, own.get(key)) == own.get(key) for key in ("namespace", "name", "uid"))
    return "" if mine else f"belongs to the claim {name}"


def _show_class(item: KubeObject) -> str:
    return f"the storage class {class_of(item)}" if class_of(item) else "no storage class"
