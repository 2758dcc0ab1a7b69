"""Bad releases, Jobs, and platform parts that stand in a workload's way."""

from lab.api import Object
from lab.images import Exit, Image
from lab.kubelet.world import stamp
from lab.manifests import container, job, resource, service
from lab.recording import alerts
from lab.recording.application import NAMESPACE, SHARED, image
from lab.recording.scenario import Family
from lab.recording.stage import DAY, Stage
from lab.scenarios import distractions

rollouts = Family("rollouts", "dev")
jobs = Family("jobs", "dev", "jobs")
platform = Family("platform", "holdout")


@rollouts.fault("bad-rollout", "booking", noise="yes")
def bad_rollout_crash(stage: Stage) -> Object:
    """The latest release is the portal's, and it is innocent."""
    distractions.chatter(stage)
    stage.release("booking", image=image("booking:4.2.0"))
    stage.elapse(10)
    distractions.harmless_release(stage)
    return alerts.crash_looping(stage, "booking")


@rollouts.fault("bad-rollout", "booking", difficulty="hard", noise="yes")
def bad_rollout_errors(stage: Stage) -> Object:
    """The new pods are ready, and fail their requests. The portal was released a little earlier."""
    distractions.chatter(stage)
    distractions.harmless_release(stage)
    stage.elapse(20)
    stage.release("booking", image=image("booking:4.2.1"))
    stage.elapse(12)
    return alerts.errors(stage)


@rollouts.fault("bad-config-change", "booking", difficulty="medium")
def setting_removed(stage: Stage) -> Object:
    stage.patch("configmaps", "booking-settings", {"data": {"HOLD_MINUTES": None, "HOLD_TIME": "15m"}})
    stage.delete_pods("booking")
    stage.elapse(19)
    return alerts.crash_looping(stage, "booking")


@rollouts.fault("init-container-failing", "booking", stack="database", change="none")
def migration_fails(stage: Stage) -> Object:
    """The migration worked at the release, and cannot be run twice."""
    builds, name = stage.world.images, image("migrate:4.1.3")
    second_run = builds[name]
    builds[name] = Image(exit=Exit(2, 0, ('level=info msg="applied migration 0042"',)))
    stage.release_pod("booking", initContainers=[container("migrate", name, port=None)])
    stage.elapse(3 * DAY)
    builds[name] = second_run
    stage.delete_pods("booking")
    stage.elapse(19)
    return alerts.pod_not_ready(stage, "booking")


@rollouts.fault("container-port-conflict", "portal", difficulty="medium")
def sidecar_wants_the_same_port(stage: Stage) -> Object:
    stage.release_pod(
        "portal", containers=[{"name": "portal"}, container("exporter", image("exporter:0.9.0"), port=None)]
    )
    stage.elapse(19)
    return alerts.crash_looping(stage, "portal", "exporter")


@rollouts.lookalike(change="related", noise="yes")
def bad_rollout_undone(stage: Stage) -> Object:
    page = bad_rollout_crash(stage)
    stage.release("booking", image=image("booking:4.1.2"))
    return alerts.resolved(stage, distractions.passed(stage, page))


@rollouts.lookalike(change="unrelated", noise="yes")
def clean_release_and_a_flaky_check(stage: Stage) -> Object:
    distractions.chatter(stage)
    distractions.harmless_release(stage)
    return alerts.vague(stage)


def _job_page(stage: Stage, name: str = "KubeJobFailed") -> Object:
    text = "Job rentals/settle-trips did not complete."
    return alerts.kube(stage, name, text, namespace=NAMESPACE, job_name="settle-trips")


@jobs.fault("job-failed", "settle-trips", change="none")
def job_runs_out_of_retries(stage: Stage) -> Object:
    stage.create(job("settle-trips", image("settle:3.2.1"), retries=1))
    stage.lab.wait_event(NAMESPACE, "BackoffLimitExceeded")
    stage.elapse(18)
    return _job_page(stage)


@jobs.lookalike()
def job_succeeds_on_retry(stage: Stage) -> Object:
    """The bank's file is incomplete at the first try only."""
    builds, name = stage.world.images, image("settle:3.2.0")
    working, builds[name] = builds[name], builds[image("settle:3.2.1")]
    stage.create(job("settle-trips", name, retries=3))
    stage.lab.wait_reason(NAMESPACE, "Error", "settle-trips")
    builds[name] = working
    stage.lab.wait_event(NAMESPACE, "Completed")
    stage.elapse(18)
    return _job_page(stage)


@platform.fault("admission-webhook-blocking", "portal", reach="other-namespace", difficulty="medium")
def webhook_has_no_backend(stage: Stage) -> Object:
    stage.create(service("image-policy", 443), namespace=SHARED)
    hook = {
        "name": "images.policy.example.com",
        "clientConfig": {"service": {"namespace": SHARED, "name": "image-policy"}},
        "rules": [
            {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
        ],
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    kind = "ValidatingWebhookConfiguration"
    stage.create(
        resource("admissionregistration.k8s.io/v1", kind, "image-policy", webhooks=[hook]), namespace=""
    )
    stage.elapse(DAY)
    stage.scale("portal", 3)
    stage.elapse(18)
    return alerts.replicas_mismatch(stage, "portal")


def _certificate(stage: Stage, days_left: int, ready: bool, reason: str, message: str) -> Object:
    expiry = int(stage.now + days_left * 86400)
    condition = {"type": "Ready", "status": str(ready), "reason": reason, "message": message}
    status = {"notAfter": stamp(expiry), "conditions": [condition | {"lastTransitionTime": stamp(stage.now)}]}
    spec = {"secretName": "rentals-tls", "dnsNames": ["rentals.example.com"], "issuerRef": {"name": "acme"}}
    stage.create(resource("cert-manager.io/v1", "Certificate", "rentals-tls", spec=spec, status=status))
    labels = {"namespace": NAMESPACE, "name": "rentals-tls"}
    stage.monitor.gauges.append(("certificate:expiry_timestamp_seconds", labels, lambda at: expiry))
    stage.elapse(70)
    name = "CertManagerCertExpirySoon" if ready else "CertManagerCertNotReady"
    return alerts.alert(
        name, "The certificate rentals/rentals-tls needs attention.", stage.now - 7200 * ready - 600, **labels
    )


_UP_TO_DATE = (True, "Ready", "Certificate is up to date and has not expired")


@platform.fault("certificate-expiring", "rentals-tls", stack="load-balancer", change="none")
def certificate_not_renewed(stage: Stage) -> Object:
    return _certificate(stage, 2, *_UP_TO_DATE)


@platform.fault("custom-resource-failing", "rentals-tls", stack="load-balancer")
def certificate_for_another_name(stage: Stage) -> Object:
    message = "Existing issued Secret is not up to date for spec: [spec.dnsNames]"
    return _certificate(stage, 70, False, "SecretMismatch", message)


@platform.lookalike(stack="load-balancer")
def certificate_was_renewed(stage: Stage) -> Object:
    return _certificate(stage, 90, *_UP_TO_DATE)
