"""Patrols of a recording that changes between them, and of the lab with a real Prometheus."""

import json
import shutil
from datetime import timedelta

import pytest

from lab import images
from lab.manifests import deployment, resource
from sreagent.app.revoke import lift, revoke
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import UsageError
from sreagent.contracts.pack import Stage
from sreagent.contracts.target import Window
from sreagent.patrol import PatrolRequest, patrol
from tests.support import monitoring
from tests.support.cases import PLANTED_PASSWORD, ago, sreagent, workload, write_case
from tests.support.packs import CAUSE, SKILL, install, starter, written
from tests.support.views import NOW


@pytest.fixture
def look(workspace, tmp_path):
    """Patrols a fresh recording. `files` replaces some of its files, or with None removes them."""

    def patrol_of(files=None, namespaces=(), **state):
        shutil.rmtree(tmp_path / "case", ignore_errors=True)
        folder = write_case(tmp_path / "case", **state) / "snapshot"
        for name, document in (files or {}).items():
            if document is None:
                (folder / name).unlink()
            else:
                (folder / name).write_text(json.dumps(document))
        return patrol(workspace, PatrolRequest(namespaces=namespaces, snapshot=folder))

    return patrol_of


def told(report):
    groups = {name: getattr(report, name) for name in ("new", "still", "gone", "unseen")}
    return {name: [one.subject.name for one in found] for name, found in groups.items() if found}


def in_shop(kind, name, namespace="shop", **parts):
    return {"kind": kind, "metadata": {"name": name, "namespace": namespace}, **parts}


def volumes(**used):
    """metrics.json, in which each claim's used share goes from one value to another within the hour."""
    result = [
        {
            "metric": {"__name__": "volume:used_ratio", "namespace": "shop", "persistentvolumeclaim": claim},
            "values": [[NOW.timestamp() - 60 * (60 - n), str(old + (new - old) * n / 60)] for n in range(61)],
        }
        for claim, (old, new) in used.items()
    ]
    return {"metrics.json": {"status": "success", "data": {"resultType": "matrix", "result": result}}}


def ledger():
    *rest, pod = workload("ledger")
    pod["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    claims = [in_shop("PersistentVolumeClaim", name, status={"phase": "Bound"}) for name in ("data", "spare")]
    return [*rest, pod, *claims]


def test_a_fault_is_new_then_still_there_then_gone_and_leaves_no_incident(workspace, look):
    first, second = look(), look(extra=workload("basket", oom=True))
    fixed, quiet, again = look(oom=False), look(oom=False), look()

    assert (told(first), first.exit_status, first.new[0].causes) == (
        {"new": ["checkout"]},
        4,
        ("oom-killed",),
    )
    assert told(second) == {"new": ["basket"], "still": ["checkout"]}
    assert (sorted(told(fixed)["gone"]), fixed.exit_status) == (["basket", "checkout"], 0)
    assert (told(quiet), told(again)) == ({}, {"new": ["checkout"]})
    assert workspace.incidents.newest_first() == [] and not list(workspace.home.glob("patrols/*/"))
    assert "call.allowed" in {record.event for record in workspace.audit.records()}
    assert PLANTED_PASSWORD not in str(workspace.db.query("select * from patrol_problems"))


def test_what_could_not_be_seen_has_not_gone(workspace, look):
    look()
    blind = look({"shop/pods.json": None}, oom=False)
    revoke(workspace.home, "k8s.list")
    revoked = look(oom=False)
    lift(workspace.home, "k8s.list")

    assert told(blind) == told(revoked) == {"unseen": ["checkout"]}
    assert blind.exit_status == revoked.exit_status == 3
    assert told(look()) == {"still": ["checkout"]}


def test_a_patrol_of_one_namespace_leaves_the_others_problems_alone(look):
    other = [in_shop("ConfigMap", "settings", "billing")]
    look(extra=other)
    assert told(look(namespaces=("billing",), extra=other, oom=False)) == {}
    assert told(look(extra=other)) == {"still": ["checkout"]}


def test_a_volume_is_foreseen_and_is_gone_only_once_it_is_measured_to_have_room(look):
    def with_volumes(**used):
        return look(volumes(spare=(0.1, 0.1), **used), oom=False, extra=ledger())

    [foreseen] = with_volumes(data=(0.80, 0.90)).new
    assert (foreseen.outlook, foreseen.resource) == ("ahead", "data")
    assert "full in about 60m" in foreseen.summary
    assert told(with_volumes()) == {"unseen": ["ledger"]}
    assert told(with_volumes(data=(0.2, 0.2))) == {"gone": ["ledger"]}

    with_volumes(data=(0.80, 0.90))
    full = with_volumes(data=(0.90, 1.0))
    assert (told(full), full.new[0].outlook) == ({"new": ["ledger"]}, "broken")


def test_a_certificate_and_a_quota_are_foreseen(look):
    def certificate(expires_in):
        status = {"notAfter": ago(-expires_in), "renewalTime": ago(5000)}
        items = [in_shop("Certificate", "shop-tls", spec={"secretName": "tls"}, status=status)]
        return {"shop/certificates.cert-manager.io.json": {"kind": "List", "items": items}}

    figures = {"hard": {"pods": "20"}, "used": {"pods": "19"}}
    quota = in_shop("ResourceQuota", "team", spec={"hard": figures["hard"]}, status=figures)

    report = look(certificate(3 * 1440), oom=False, extra=[quota])
    assert {(one.outlook, one.resource) for one in report.new} == {
        ("ahead", "shop-tls"),
        ("ahead", "team pods"),
    }
    expired = look(certificate(-10), oom=False, extra=[quota])
    assert (told(expired), expired.new[0].outlook) == ({"new": ["shop-tls"], "still": ["shop"]}, "broken")


def test_a_cause_with_low_confidence_is_listed_as_a_lead_every_time(look):
    log = f"{ago(1)} ERROR password authentication failed for user app\n"
    for _ in range(2):
        report = look(oom=False, log=log)
        assert {lead.subject.name for lead in report.leads} == {"catalog", "checkout"}
        assert (told(report), report.exit_status) == ({}, 0) and "2 unproven" in report.headline
    assert [lead.subject.name for lead in look(log=log).leads] == ["catalog"]


def test_a_packs_sweeping_skills_run_while_it_is_in_production(workspace, tmp_path):
    files = starter((SKILL, "  sre.alerts:", '  sre.sweep: "true"\n  sre.alerts:'))
    [recording] = written(tmp_path / "pack", files).glob("evals/cases/pool-full/snapshot")

    def causes():
        report = patrol(workspace, PatrolRequest(snapshot=recording))
        return {cause for one in (*report.new, *report.still) for cause in one.causes}

    release = install(workspace, files, Stage.SHADOW)
    assert CAUSE not in causes()
    workspace.releases.move(release, Stage.PRODUCTION)
    assert CAUSE in causes() and not workspace.releases.runs(release.digest)


def test_a_namespace_that_vanishes_meanwhile_costs_the_others_nothing(workspace, tmp_path):
    case = write_case(tmp_path / "case", extra=[in_shop("ConfigMap", "settings", "billing")])

    def meanwhile(_event):
        shutil.rmtree(case / "snapshot" / "billing", ignore_errors=True)

    report = patrol(workspace, PatrolRequest(snapshot=case), meanwhile)
    assert told(report) == {"new": ["checkout"]} and "namespace billing" in str(report.gaps)


def test_two_patrols_of_one_cluster_do_not_overlap(workspace, case):
    def meanwhile(_event):
        with pytest.raises(UsageError, match="still running"):
            patrol(workspace, PatrolRequest(snapshot=case))

    assert patrol(workspace, PatrolRequest(snapshot=case), meanwhile).new


def test_the_command_suits_cron_and_asks_no_model(home, case):
    (home / "config.yaml").write_text("host: claude")

    first = sreagent("patrol", "--snapshot", case, "-q")
    second = sreagent("patrol", "--snapshot", case, "-q")

    assert (first.returncode, first.stderr) == (
        4,
        "",
    ) and "broken  shop/checkout (oom-killed)" in first.stdout
    assert (second.returncode, second.stdout, second.stderr) == (0, "", "")


@pytest.mark.lab
def test_a_live_patrol_only_reads_and_tells_a_lost_prometheus_from_a_cleaned_volume(lab, home):
    namespace = lab.namespace()
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    mount = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
    volume = {**claim, "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/data"}}
    del volume["resources"]
    lab.create(
        "", resource("v1", "PersistentVolume", namespace, spec=volume | {"storageClassName": namespace})
    )
    lab.create(
        namespace,
        resource("v1", "PersistentVolumeClaim", "data", spec=claim | {"storageClassName": namespace}),
        deployment("store", pod=mount),
        deployment("web", images.WEB_HUNGRY),
    )
    lab.wait_ready(namespace, "store")
    lab.wait_reason(namespace, "OOMKilled")
    labels = {"namespace": namespace, "persistentvolumeclaim": "data"}
    history = [
        monitoring.series("kubelet_volume_stats_capacity_bytes", 1e9, **labels),
        monitoring.series("kubelet_volume_stats_available_bytes", lambda s: 2e8 - 1e8 * s / 3600, **labels),
    ]

    def run():
        done = lab.sreagent("patrol", "--context", "dev-1", "-n", namespace, "-o", "json")
        report = json.loads(done.stdout)
        found = {
            (group, one["outlook"], one["object"]["name"])
            for group in ("new", "still", "gone", "unseen")
            for one in report[group]
            if one["namespace"] == namespace
        }
        return done.returncode, found, report

    with monitoring.prometheus(history, Window(utc_now() - timedelta(hours=1), utc_now())) as url:
        (home / "config.yaml").write_text(f"prometheus: {url}")
        status, found, report = run()
    assert (status, found) == (4, {("new", "broken", "web"), ("new", "ahead", "store")})
    assert "will be full in about" in str(report["new"]) and report["complete"], report["gaps"]

    lab.api.delete("deployments", "web", namespace)
    lab.wait(lambda: not lab.pods(namespace, "web"), "the pods to go")
    status, found, report = run()
    assert ("unseen", "ahead", "store") in found and ("gone", "broken", "web") in found
    assert status == 3 and "Prometheus" in str(report["gaps"])
    assert lab.audit(namespace) and lab.audit(namespace, writes=True) == []


def test_one_certificate_is_never_both_new_and_gone(look):
    def certificate(expires_in, *conditions):
        status = {"notAfter": ago(-expires_in), "renewalTime": ago(5000), "conditions": conditions}
        items = [in_shop("Certificate", "shop-tls", spec={"secretName": "tls"}, status=status)]
        return {"shop/certificates.cert-manager.io.json": {"kind": "List", "items": items}}

    deployment, *rest = workload("edge")
    deployment["spec"]["template"]["spec"]["volumes"] = [{"name": "tls", "secret": {"secretName": "tls"}}]
    expired = {"type": "Ready", "status": "False", "reason": "Expired", "lastTransitionTime": ago(10)}
    states = [
        (certificate(1440), []),
        (certificate(-10, expired), []),
        (certificate(1440), []),
        (certificate(1440), [deployment, *rest]),
    ]
    for files, extra in states:
        report = look(files, oom=False, extra=extra)
        assert (len(report.new), report.gone) == (1, ())
    assert [one.resource for one in look(certificate(90 * 1440), oom=False).gone] == ["shop-tls"]
