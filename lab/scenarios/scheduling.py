"""Pods that no node takes, and claims that no volume serves."""

from typing import Any

from lab.api import Object
from lab.manifests import deployment
from lab.recording import alerts
from lab.recording.application import DATABASE_CLAIM, claim, image, memory, volume
from lab.recording.scenario import Family
from lab.recording.stage import DAY, HOUR, Stage
from lab.scenarios import distractions

placement = Family("placement", "dev", "scheduling")
storage = Family("storage", "holdout")


@placement.fault("node-selector-unmatched", "fares")
def selector_names_no_pool(stage: Stage) -> Object:
    stage.release_pod("fares", nodeSelector={"pool": "highmem"})
    stage.elapse(18)
    return alerts.pod_not_ready(stage, "fares")


@placement.fault("node-affinity-unmatched", "booking", data="missing-telemetry", difficulty="medium")
def affinity_without_events(stage: Stage) -> Object:
    term = {"matchExpressions": [{"key": "kubernetes.io/arch", "operator": "In", "values": ["arm64"]}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    stage.release_pod("booking", affinity={"nodeAffinity": required})
    stage.elapse(26)
    distractions.lose_events(stage)
    return alerts.rollout_stuck(stage, "booking")


@placement.fault("pod-anti-affinity-conflict", "portal", difficulty="medium")
def third_replica_on_two_nodes(stage: Stage) -> Object:
    term = {"labelSelector": {"matchLabels": {"app": "portal"}}, "topologyKey": "kubernetes.io/hostname"}
    stage.release_pod(
        "portal", affinity={"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    )
    stage.elapse(2 * DAY)
    stage.scale("portal", 3)
    stage.elapse(19)
    return alerts.replicas_mismatch(stage, "portal")


@placement.fault("taint-not-tolerated", "fares", change="unrelated", difficulty="medium")
def pool_tainted(stage: Stage) -> Object:
    taint = {"key": "dedicated", "value": "analytics", "effect": "NoSchedule"}
    stage.patch("nodes", "node-c", {"spec": {"taints": [taint]}}, namespace="")
    distractions.harmless_release(stage)
    stage.delete_pods("fares")
    stage.elapse(12)
    return alerts.errors(stage)


@placement.fault("node-cordoned", "fares", change="none")
def pool_cordoned(stage: Stage) -> Object:
    stage.patch("nodes", "node-c", {"spec": {"unschedulable": True}}, namespace="")
    stage.delete_pods("fares")
    stage.elapse(17)
    return alerts.vague(stage)


@placement.fault("insufficient-cpu", "booking")
def cpu_request_in_whole_cores(stage: Stage) -> Object:
    stage.release("booking", resources={"requests": {"cpu": "50"}})
    stage.elapse(18)
    return alerts.pod_not_ready(stage, "booking")


@placement.fault("insufficient-memory", "fares", stack="jvm", difficulty="medium")
def memory_request_beside_database(stage: Stage) -> Object:
    """It would fit the node, were the database not there."""
    stage.release("fares", resources=memory("32Gi"))
    stage.elapse(18)
    return alerts.replicas_mismatch(stage, "fares")


@placement.lookalike()
def spare_node_cordoned(stage: Stage) -> Object:
    for node in ("node-a", "node-b"):
        stage.patch("nodes", node, {"spec": {"unschedulable": True}}, namespace="")
    stage.delete_pods("portal")
    stage.elapse(17)
    page = alerts.replicas_mismatch(stage, "portal")
    stage.patch("nodes", "node-b", {"spec": {"unschedulable": False}}, namespace="")
    stage.lab.wait(lambda: "nodeName" in stage.pods("portal")[0]["spec"])
    return distractions.passed(stage, page, 25)


def _receipts(stage: Stage, offered: Object, **wanted: Any) -> Object:
    """A new service claims a volume."""
    stage.create(offered, namespace="")
    pod = {"volumes": [{"name": "files", "persistentVolumeClaim": {"claimName": "receipts"}}]}
    mounts = [{"name": "files", "mountPath": "/srv/receipts"}]
    stage.create(claim("receipts", **wanted))
    stage.create(deployment("receipts", image("receipts:1.6.0"), pod=pod, volumeMounts=mounts))
    stage.elapse(18)
    return alerts.pod_not_ready(stage, "receipts")


@storage.fault("claim-capacity-unmatched", "receipts")
def claim_too_large(stage: Stage) -> Object:
    return _receipts(stage, volume("disk-2"), size="200Gi")


@storage.fault("claim-storage-class-unmatched", "receipts")
def claim_of_unknown_class(stage: Stage) -> Object:
    return _receipts(stage, volume("disk-2"), storageClassName="fast-ssd")


@storage.fault("claim-access-mode-unmatched", "receipts", noise="yes", difficulty="medium")
def claim_wants_many_writers(stage: Stage) -> Object:
    distractions.broken_bystander(stage)
    return _receipts(stage, volume("disk-2"), accessModes=["ReadWriteMany"])


@storage.fault("claim-selector-unmatched", "receipts", difficulty="medium")
def claim_selects_no_volume(stage: Stage) -> Object:
    return _receipts(stage, volume("disk-2"), selector={"matchLabels": {"backup": "hourly"}})


@storage.fault("volume-already-bound", "receipts", difficulty="medium")
def claim_names_a_taken_volume(stage: Stage) -> Object:
    return _receipts(stage, volume("disk-2", "1Gi"), volumeName="disk-1")


@storage.fault("volume-permission-denied", "booking", difficulty="medium")
def spool_owned_by_root(stage: Stage) -> Object:
    stage.create(volume("disk-2"), namespace="")
    stage.create(claim("spool"))
    stage.lab.wait(lambda: stage.api.get("persistentvolumes", "disk-2")["status"]["phase"] == "Bound")
    mounts = [{"name": "spool", "mountPath": "/var/spool/booking"}]
    stage.release_pod(
        "booking",
        containers=[{"name": "booking", "image": image("booking:4.3.1"), "volumeMounts": mounts}],
        volumes=[{"name": "spool", "persistentVolumeClaim": {"claimName": "spool"}}],
        securityContext={"runAsUser": 10001},
    )
    stage.elapse(19)
    return alerts.crash_looping(stage, "booking")


def _database_volume(stage: Stage, start: float, per_hour: float, freed_after: float = 2 * HOUR) -> Object:
    began = stage.now

    def used(at: float) -> float:
        return start + per_hour * (at - began) / 3600 if at - began < freed_after * 60 else 0.41

    stage.monitor.gauges.append(("volume:used_ratio", DATABASE_CLAIM, used))
    stage.elapse(61)
    text = "The PersistentVolume claimed by data-ledger-db-0 is expected to fill up soon."
    return alerts.alert("KubePersistentVolumeFillingUp", text, began + 600, **DATABASE_CLAIM)


@storage.fault("volume-filling", "ledger-db", stack="database", change="none")
def database_volume_fills(stage: Stage) -> Object:
    return _database_volume(stage, start=0.87, per_hour=0.1)


@storage.lookalike(stack="database")
def database_volume_was_cleaned(stage: Stage) -> Object:
    stage.telemetry.page_still_fires = False
    return _database_volume(stage, start=0.85, per_hour=0.05, freed_after=20)
