"""Pods that are placed and never come up: images, missing references and probes."""

from lab.api import Object
from lab.images import PRIVATE_REGISTRY
from lab.kubelet.world import stamp
from lab.manifests import http_probe, resource
from lab.recording import alerts
from lab.recording.application import NAMESPACE, from_secret, image
from lab.recording.scenario import Family
from lab.recording.stage import Stage
from lab.scenarios import distractions

images = Family("images", "dev", "pod-start")
references = Family("references", "holdout")
probes = Family("probes", "holdout", "crash-loop")


@images.fault("image-not-found", "booking")
def tag_never_pushed(stage: Stage) -> Object:
    stage.release("booking", image=image("booking:4.1.30"))
    stage.elapse(18)
    return alerts.pod_not_ready(stage, "booking")


@images.fault("image-registry-unresolvable", "fares", stack="jvm")
def registry_name_mistyped(stage: Stage) -> Object:
    stage.release("fares", image="regsitry.example.com/rentals/fares:7.0.5")
    stage.elapse(13)
    return alerts.vague(stage)


@images.fault("image-pull-unauthorized", "portal")
def registry_moved_without_login(stage: Stage) -> Object:
    stage.release("portal", image=f"{PRIVATE_REGISTRY}/rentals/portal:2.8.1")
    stage.elapse(26)
    return alerts.rollout_stuck(stage, "portal")


@images.fault("image-not-found", "fares", noise="yes", difficulty="hard", stack="jvm")
def two_faults_and_one_outage(stage: Stage) -> Object:
    """The portal's rollout is stuck as well, but its old pod serves; only fares explains the errors."""
    stage.release("portal", resources={"requests": {"cpu": "50"}})
    stage.elapse(45)
    stage.telemetry.other_alerts.append(alerts.rollout_stuck(stage, "portal"))
    stage.release("fares", image=image("fare:7.0.5"))
    stage.elapse(12)
    return alerts.errors(stage, "booking")


@images.lookalike(change="related")
def tag_pushed_late(stage: Stage) -> Object:
    build = stage.world.images.pop(image("portal:2.8.1"))
    stage.release("portal", image=image("portal:2.8.1"))
    stage.elapse(18)
    page = alerts.pod_not_ready(stage, "portal")
    stage.world.images[image("portal:2.8.1")] = build
    stage.elapse(6)
    return distractions.passed(stage, page)


@references.fault("secret-missing", "booking")
def secret_lacks_the_key(stage: Stage) -> Object:
    stage.release("booking", env=[from_secret("PAYMENT_KEY", key="payment-key")])
    stage.elapse(18)
    return alerts.pod_not_ready(stage, "booking")


@references.fault("secret-missing", "fares", change="unrelated", difficulty="hard", stack="jvm")
def secret_deleted_before_a_restart(stage: Stage) -> Object:
    stage.api.delete("secrets", "ledger-login", NAMESPACE)
    distractions.harmless_release(stage)
    stage.delete_pods("fares")
    stage.elapse(10)
    return alerts.errors(stage)


def _mount_map(stage: Stage) -> Object:
    mounts = [{"name": "map", "mountPath": "/etc/stations"}]
    volumes = [{"name": "map", "configMap": {"name": "station-map"}}]
    stage.release_pod("portal", containers=[{"name": "portal", "volumeMounts": mounts}], volumes=volumes)
    stage.elapse(18)
    return alerts.pod_not_ready(stage, "portal")


@references.fault("configmap-missing", "portal")
def configmap_never_applied(stage: Stage) -> Object:
    return _mount_map(stage)


@references.fault("service-account-missing", "fares", stack="jvm")
def service_account_renamed(stage: Stage) -> Object:
    stage.release_pod("fares", serviceAccountName="fares-runtime")
    stage.elapse(18)
    return alerts.replicas_mismatch(stage, "fares")


@references.lookalike(change="related")
def configmap_applied_late(stage: Stage) -> Object:
    page = _mount_map(stage)
    stage.create(resource("v1", "ConfigMap", "station-map", data={"stations.csv": "1,Harbour\n2,Old Town\n"}))
    stage.elapse(1)
    return distractions.passed(stage, page)


@references.lookalike(change="unrelated")
def optional_secret_absent(stage: Stage) -> Object:
    stage.release("portal", envFrom=[{"secretRef": {"name": "overrides", "optional": True}}])
    stage.elapse(25)
    return alerts.vague(stage)


@probes.fault("readiness-probe-wrong-port", "booking")
def readiness_on_a_closed_port(stage: Stage) -> Object:
    stage.release("booking", readinessProbe=http_probe(8081))
    stage.elapse(26)
    return alerts.rollout_stuck(stage, "booking")


@probes.fault("readiness-probe-wrong-protocol", "fares", stack="jvm", difficulty="medium")
def readiness_speaks_http_to_grpc(stage: Stage) -> Object:
    stage.release("fares", readinessProbe=http_probe(9090))
    stage.elapse(14)
    return alerts.errors(stage)


@probes.fault("liveness-probe-wrong-port", "portal", data="missing-telemetry", difficulty="medium")
def liveness_on_a_closed_port(stage: Stage) -> Object:
    stage.release("portal", livenessProbe=http_probe(80))
    stage.elapse(22)
    distractions.lose_logs(stage)
    return alerts.crash_looping(stage, "portal")


@probes.fault("liveness-probe-wrong-protocol", "booking")
def liveness_speaks_tls_to_http(stage: Stage) -> Object:
    stage.release("booking", livenessProbe={"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTPS"}})
    stage.elapse(22)
    return alerts.crash_looping(stage, "booking")


@probes.fault("liveness-probe-too-early", "fares", stack="jvm", difficulty="medium")
def liveness_before_the_jvm_is_up(stage: Stage) -> Object:
    stage.release("fares", livenessProbe=http_probe(initialDelaySeconds=5))
    stage.elapse(22)
    return alerts.crash_looping(stage, "fares")


@probes.lookalike(stack="jvm", change="related")
def probes_failed_while_starting(stage: Stage) -> Object:
    stage.release("fares", image=image("fares:7.0.5"))
    stage.elapse(0.5)
    page = alerts.replicas_mismatch(stage, "fares") | {"startsAt": stamp(stage.now)}
    stage.elapse(1)
    return distractions.passed(stage, page, 8)


@probes.lookalike(stack="jvm", change="related", difficulty="hard")
def second_replica_still_starting(stage: Stage) -> Object:
    stage.scale("fares", 2)
    stage.elapse(0.4)
    return alerts.replicas_mismatch(stage, "fares") | {"startsAt": stamp(stage.now)}
