"""A container that may not read or write a volume that it mounts."""

import re

from sreagent.analysis.api import Finding, Output, Stance, View, check, dig, facts, strength
from sreagent.analysis.logs.reading.mounts import Mount, mounts_of, named_in
from sreagent.analysis.logs.reading.workloads import LogMatch, began, namespace_logs, persistent
from sreagent.analysis.network.call_graph import dependents
from sreagent.contracts.log_pattern import ErrorKind

_ABSOLUTE_PATH = re.compile(r"(?<![\w/:.])/[\w.-]+")
_FILE_WORK = re.compile(
    r"\b(open|creat|writ|read|mkdir|chown|chmod|chdir|find|stat|access|file|dir|lock)", re.IGNORECASE
)
_OTHER_RIGHTS = re.compile(
    r"\b(bind|listen|socket|rpc|publickey|exec|for (table|schema|relation))\b", re.IGNORECASE
)


@check("volume-access")
def volume_access(view: View, namespace: str) -> Output:
    for _, hits in namespace_logs(view, namespace).about(ErrorKind.NO_PERMISSION):
        if not persistent(view, hits):
            continue
        named = ((hit, mount, True) for hit in hits if (mount := named_in(hit.line, mounts_of(hit.log))))
        implied = ((hit, mount, False) for hit in hits if (mount := _implied(hit)))
        if found := next(named, None) or next(implied, None):
            yield _finding(view, *found, hits)


def _implied(hit: LogMatch) -> Mount | None:
    """A server names its files relative to its data directory, which is the volume that keeps data."""
    if _ABSOLUTE_PATH.search(hit.line) or _OTHER_RIGHTS.search(hit.line) or not _FILE_WORK.search(hit.line):
        return None
    return next((mount for mount in mounts_of(hit.log) if mount.keeps_data), None) if hit.failing else None


def _finding(view: View, hit: LogMatch, mount: Mount, named: bool, hits: list[LogMatch]) -> Finding:
    workload, pod = hit.log.workload, hit.log.pod
    user = dig(
        mount.container,
        "securityContext",
        "runAsUser",
        default=dig(pod, "spec", "securityContext", "runAsUser"),
    )
    group = dig(pod, "spec", "securityContext", "fsGroup")
    if mount.read_only:
        why = "it is mounted read-only"
    elif mount.source in ("hostPath", "nfs"):
        why = f"fsGroup does not change the ownership of a {mount.source} volume"
    else:
        why = "no fsGroup is set" if group is None else f"fsGroup is {group}"
    who = "" if user is None else f", running as user {user},"
    return Finding(
        workload.subject,
        Stance.FOR,
        f"{workload.name}{who} is denied access to volume {mount.volume['name']} at {mount.path}; {why}.",
        "volume-permission-denied",
        strength(named and hit.failing),
        (hit.proof,),
        began(hits),
        dependents(view, workload.subject),
        facts(workload, container=hit.log.container, volume=mount.volume["name"], path=mount.path, user=user),
    )
