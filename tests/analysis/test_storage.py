import pytest

from sreagent.contracts.alert import Alert
from tests.support.diagnosis import diagnose
from tests.support.objects import app, event, node, pending, pod_name, quota, thing, waiting

MOUNT = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
WAITING = [*pending("db", spec=MOUNT), node("node-1")]
OTHERS = {"claimRef": {"namespace": "shop", "name": "other"}}


def claim(size="5Gi", **spec):
    fields = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}, **spec}
    return thing("PersistentVolumeClaim", "data", spec=fields, status={"phase": "Pending"})


def volume(name="disk", size="5Gi", **spec):
    fields = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": size}, **spec}
    return thing("PersistentVolume", name, namespace="", spec=fields, status={})


def storage_class(**fields):
    return thing("StorageClass", "fast", namespace="", provisioner="disks.example.org", **fields)


@pytest.mark.parametrize(
    ("objects", "cause"),
    [
        ([claim("6Gi"), volume()], "claim-capacity-unmatched"),
        ([claim("5Gi"), volume(size="5G")], "claim-capacity-unmatched"),
        ([claim("6Gi"), volume(), volume("used", "50Gi", **OTHERS)], "claim-capacity-unmatched"),
        (
            [claim("6Gi"), volume(), volume("slow", "50Gi", storageClassName="slow")],
            "claim-capacity-unmatched",
        ),
        ([claim("6Gi", volumeName="disk"), volume(), volume("large", "50Gi")], "claim-capacity-unmatched"),
        ([claim(accessModes=["ReadWriteMany"]), volume()], "claim-access-mode-unmatched"),
        ([claim(selector={"matchLabels": {"tier": "ssd"}}), volume()], "claim-selector-unmatched"),
        ([claim(storageClassName="fsat"), volume(), storage_class()], "claim-storage-class-unmatched"),
        ([claim(), volume(**OTHERS)], "volume-already-bound"),
        ([claim(volumeMode="Block"), volume()], "claim-unbound"),
        ([], "claim-missing"),
    ],
)
def test_a_claim_against_the_volumes(objects, cause):
    assert diagnose(*WAITING, *objects).top == (cause, "db", "high")


def test_the_sentence_has_both_sizes():
    summary = diagnose(*WAITING, claim("6Gi"), volume()).finding.summary
    assert summary == "db waits for its claim data, which asks for 6Gi; the closest volume, disk, holds 5Gi."


def test_a_provisioners_refusal_is_read():
    refusal = event(
        "data",
        "ProvisioningFailed",
        "Volume capabilities MULTI_NODE_MULTI_WRITER not supported",
        kind="PersistentVolumeClaim",
    )
    found = diagnose(*WAITING, claim(storageClassName="fast"), storage_class(), refusal)
    assert found.causes == ["claim-access-mode-unmatched"]


def test_a_claim_that_waits_for_its_consumer_is_not_blamed():
    lazy = storage_class(volumeBindingMode="WaitForFirstConsumer")
    found = diagnose(
        *pending("db", spec=MOUNT), node("node-1", cordoned=True), claim(storageClassName="fast"), lazy
    )
    assert found.causes == ["node-cordoned"]


def test_without_the_volumes_it_does_not_know():
    found = diagnose(*WAITING, claim("6Gi"), unseen=["persistentvolumes"])
    assert (found.judgement.verdict, found.causes) == ("unknown", [])


@pytest.mark.parametrize(
    ("limits", "top"),
    [
        ({"persistentvolumeclaims": ("2", "2")}, ("quota-storage-exceeded", "shop", "high")),
        ({"persistentvolumeclaims": ("0", "0")}, ("quota-storage-exceeded", "shop", "high")),
        ({"requests_storage": ("0", "500Mi")}, ("quota-storage-exceeded", "shop", "medium")),
        ({"requests_storage": ("5Gi", "1Ti")}, ("claim-missing", "db", "high")),
    ],
)
def test_a_missing_claim_beside_a_storage_quota(limits, top):
    assert diagnose(*WAITING, quota(**limits)).top == top


def test_a_volume_that_is_attached_elsewhere():
    attach = event(pod_name("db"), "FailedAttachVolume", 'Multi-Attach error for volume "disk"', age=90)
    timeout = event(pod_name("db"), "FailedMount", "Unable to attach or mount volumes: timed out waiting")
    found = diagnose(*app("db", waiting("ContainerCreating")), attach, timeout)
    assert found.causes == ["volume-mount-failed"]
    assert "Multi-Attach" in found.finding.summary


def test_a_volume_that_cannot_be_reclaimed_answers_only_an_alert_about_it():
    failed = volume(**OTHERS) | {"status": {"phase": "Failed", "message": "the disk is still attached"}}
    found = diagnose(failed, alert=Alert("KubePersistentVolumeErrors", {"persistentvolume": "disk"}))
    assert found.causes == ["volume-reclaim-failed"]
    assert diagnose(failed).causes == []


def test_of_two_near_misses_the_volume_named_like_the_claim_counts():
    volumes = [volume("data-disk"), volume("archive", "50Gi", accessModes=["ReadOnlyMany"])]
    assert diagnose(*WAITING, claim("6Gi"), *volumes).top[0] == "claim-capacity-unmatched"


def test_with_the_volumes_hidden_the_controllers_word_is_taken():
    words = 'Cannot bind to requested volume "disk": requested PV is too small'
    told = event("data", "VolumeMismatch", words, kind="PersistentVolumeClaim")
    found = diagnose(*WAITING, claim(volumeName="disk"), told, unseen=["persistentvolumes"])
    assert found.top == ("claim-capacity-unmatched", "db", "medium")


def test_a_roomy_quota_is_suspect_when_it_is_new_or_a_waiting_volume_is_larger():
    roomy = quota(requests_storage=("20Gi", "50Gi"))
    new = roomy | {"metadata": thing("ResourceQuota", "budget", age=300)["metadata"]}
    assert diagnose(*WAITING, roomy).top[0] == "claim-missing"
    assert diagnose(*WAITING, new).top[:2] == ("quota-storage-exceeded", "shop")
    assert diagnose(*WAITING, roomy, volume(size="40Gi")).top[0] == "quota-storage-exceeded"
