"""Waits for the real controllers to finish reacting, and clears the cluster for the next scenario."""

import time
from contextlib import suppress

from lab.api import ApiError, Object
from lab.cluster import Lab
from lab.kubelet.nodes import NODES

QUIET_SECONDS = 0.25

_FOLLOWED = ("pods", "deployments", "replicasets", "resourcequotas")
# Controllers come before what they would make again.
_CLEARED = (
    *("validatingwebhookconfigurations", "horizontalpodautoscalers", "cronjobs", "jobs", "deployments"),
    *("statefulsets", "replicasets", "controllerrevisions", "pods", "persistentvolumeclaims"),
    *("persistentvolumes", "storageclasses", "resourcequotas", "poddisruptionbudgets", "ingresses"),
    *("networkpolicies", "certificates", "secrets", "endpointslices", "events"),
)
_CLUSTER_SCOPED = ("validatingwebhookconfigurations", "persistentvolumes", "storageclasses")


def _done(plural: str, item: Object, scheduling: bool) -> bool:
    metadata, spec, status = item["metadata"], item.get("spec", {}), item.get("status", {})
    if plural == "pods":
        taken_in = "containerStatuses" in status if "nodeName" in spec else "conditions" in status
        return (taken_in or not scheduling) and "deletionTimestamp" not in metadata
    if plural == "resourcequotas":
        return bool(status.get("used", {}).keys() == spec["hard"].keys())
    if plural == "replicasets" and status["replicas"] != spec["replicas"] and not status.get("conditions"):
        return False
    return bool(status.get("observedGeneration") == metadata["generation"])


def settle(lab: Lab) -> None:
    scheduling = "kube-scheduler" in lab.plane.servers.running

    def revision() -> str:
        """Rises with every write anywhere in the cluster."""
        return str(lab.api.get("limitranges", "")["metadata"]["resourceVersion"])

    def quiet() -> bool:
        before = revision()
        time.sleep(QUIET_SECONDS)
        found = ((plural, item) for plural in _FOLLOWED for item in lab.api.items(plural))
        return before == revision() and all(_done(plural, item, scheduling) for plural, item in found)

    lab.wait(quiet, "the controllers to settle")


def clear(lab: Lab, namespaces: tuple[str, ...]) -> None:
    def emptied() -> bool:
        left = [
            (plural, place)
            for plural in _CLEARED
            for place in _places(plural)
            if lab.api.items(plural, place)
        ]
        for plural, place in left:
            lab.api.delete(plural, "", place, gracePeriodSeconds=0, propagationPolicy="Background")
        return not left

    def _places(plural: str) -> tuple[str, ...]:
        return ("",) if plural in _CLUSTER_SCOPED else namespaces

    for namespace in namespaces:
        for plural in ("services", "configmaps", "serviceaccounts"):
            for item in lab.api.items(plural, namespace):
                if item["metadata"]["name"] not in ("default", "kube-root-ca.crt"):
                    lab.api.delete(plural, item["metadata"]["name"], namespace)
    lab.wait(emptied, "the last scenario's objects to go")
    for node in NODES:
        with suppress(ApiError):
            lab.api.delete("nodes", node)
    lab.api.delete("events", "", "default")
    if "kube-scheduler" not in lab.plane.servers.running:
        lab.plane.start_scheduler()
