"""What a worker's result does to its incident."""

import json
import random
from dataclasses import replace

import pytest

from sreagent.app.confirm import confirm
from sreagent.app.incidents import close
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import UsageError
from sreagent.contracts.evidence import EvidenceKind
from sreagent.contracts.pack import PackRun, Stage
from sreagent.report.publish import investigate
from sreagent.report.slack import slack_reply
from sreagent.report.view import IncidentView
from sreagent.server import dispatch, job_packs, job_queue, job_runner
from sreagent.server.inbox import receive
from sreagent.server.job_queue import JobOutcome
from sreagent.server.jobs import LEFT_BEHIND, Findings, collect_findings, pack, pack_within, unpack_findings
from sreagent.sources.errors import SourceError
from sreagent.store.groups import Groups
from sreagent.workspace import Workspace
from tests.support.cases import opened
from tests.support.fake_services import FakeSlack, serving
from tests.support.packs import install, stages, starter, version
from tests.support.team import alert, webhook


class PendingTriage:
    """An incident that a webhook opened, and what a real triage of a recorded case found."""

    def __init__(self, workspace, case, scratch):
        self.workspace, self.groups = workspace, Groups(workspace.db)
        self.id = self.notify(alert(deployment="checkout"))
        elsewhere = Workspace.open(workspace.home, scratch)
        incident = investigate(elsewhere, opened(elsewhere, case).id).incident
        readings = [reading.id for reading in elsewhere.locker(incident.id).all(EvidenceKind.READING)]
        self.findings = replace(
            collect_findings(elsewhere, incident, readings), incident=replace(incident, id=self.id)
        )

    def notify(self, *alerts):
        return receive(self.workspace, json.dumps(webhook(*alerts)).encode())[0].incident

    def settle(self, findings=None, meanwhile=lambda: None):
        group = self.groups.get(self.id)
        job = job_queue.job_for(self.workspace, group)
        meanwhile()
        return job_queue.settle(self.workspace, group, job, findings or self.findings)

    @property
    def story(self):
        return IncidentView.of(self.workspace, self.workspace.incidents.get(self.id))


@pytest.fixture
def pending(workspace, case, tmp_path):
    return PendingTriage(workspace, case, tmp_path / "worker")


def test_a_result_arrives_whole_and_a_second_replaces_it(pending):
    assert [pending.settle(), pending.settle()] == [JobOutcome.TRIAGED] * 2
    back = collect_findings(pending.workspace, pending.story.incident, pending.findings.payloads)
    assert (back.evidence, back.payloads) == (pending.findings.evidence, pending.findings.payloads)
    assert pending.story.diagnosis.cause == "oom-killed"
    assert (
        pending.story.report.exists()
        and not pending.story.incident.report_faults
        and not pending.groups.due()
    )


def test_alerts_that_come_during_a_triage_are_kept_and_get_their_own(pending):
    pending.settle(meanwhile=lambda: pending.notify(alert(deployment="checkout"), alert(deployment="cart")))
    assert len(pending.story.incident.page.alerts) == 2
    assert [group.incident for group in pending.groups.due()] == [pending.id]


def test_a_late_result_never_revives_a_closed_incident(pending):
    assert pending.settle(meanwhile=lambda: close(pending.workspace, pending.id)) is JobOutcome.DISCARDED
    incident = pending.workspace.incidents.get(pending.id)
    assert (incident.state, incident.conclusion) == ("closed", None)
    assert (
        job_queue.job_for(pending.workspace, pending.groups.get(pending.id)) is None
        and not pending.groups.due()
    )


def test_a_late_result_never_replaces_what_a_person_confirmed(pending):
    pending.settle()
    ending = pending.settle(
        meanwhile=lambda: confirm(pending.workspace, pending.story.incident, "", "", print)
    )
    assert (ending, pending.story.incident.state) == (JobOutcome.DISCARDED, "confirmed")


def test_a_revocation_discards_the_result_and_holds_the_triage_until_it_is_lifted(pending):
    revocations = pending.workspace.revocations
    assert pending.settle(meanwhile=lambda: revocations.add("all", "ann", "")) is JobOutcome.DISCARDED
    assert job_queue.job_for(pending.workspace, pending.groups.get(pending.id)) is None
    revocations.lift("all")
    assert pending.settle() is JobOutcome.TRIAGED


def test_a_canary_that_fails_on_the_workers_is_switched_off_on_the_server(pending):
    install(pending.workspace, starter())
    canary = install(pending.workspace, starter(version("0.2.0")), Stage.CANARY)
    for number in range(3):
        assert stages(pending.workspace)["0.2.0"] is Stage.CANARY
        pending.id = receive(pending.workspace, json.dumps(webhook(group=number)).encode())[0].incident
        failed = PackRun(pending.id, canary.digest, canary.stage, utc_now(), failure="bad query")
        incident = replace(pending.findings.incident, id=pending.id)
        assert (
            pending.settle(replace(pending.findings, incident=incident, pack_runs=(failed,)))
            is JobOutcome.TRIAGED
        )
    job = job_queue.job_for(pending.workspace, pending.groups.get(pending.id))
    assert [shipped.release.version for shipped in job.packs] == ["0.1.0"]


def test_a_result_that_may_rest_on_a_revoked_pack_is_made_again(pending):
    release = install(pending.workspace, starter())
    ending = pending.settle(meanwhile=lambda: pending.workspace.releases.withdraw(release, Stage.REVOKED, ""))
    assert ending is JobOutcome.DISCARDED and pending.groups.due()


def test_a_job_cannot_place_a_file_outside_its_pack(pending, tmp_path):
    install(pending.workspace, starter())
    job = job_queue.job_for(pending.workspace, pending.groups.get(pending.id))
    forged = replace(job, packs=(replace(job.packs[0], files={"../escaped": ""}),))
    with pytest.raises(UsageError, match="not portable"):
        job_packs.install_packs(pending.workspace, forged)


def test_a_result_about_another_incident_is_not_taken(pending):
    stray = replace(pending.findings, incident=replace(pending.findings.incident, id="inc-0101-000000"))
    assert pending.settle(stray) is JobOutcome.FAILED
    assert not pending.story.evidence


def test_a_failure_is_stated_and_retried_a_few_times_and_again_on_the_next_notification(pending):
    tries = 0
    while pending.groups.due():
        tries += pending.settle(Findings(error="no route to the cluster")) is JobOutcome.FAILED
    assert tries == 4 and "no route to the cluster" in pending.story.judgement.headline
    pending.notify(alert(deployment="checkout"))
    assert pending.groups.due() and pending.settle() is JobOutcome.TRIAGED


def test_a18_a_stuck_triage_hands_the_page_back_once_and_stays_pending(pending):
    assert job_queue.declare_late(pending.workspace) == []
    pending.groups.update(pending.id, lambda group: replace(group, due_at=utc_now() - job_queue.LATE_AFTER))

    assert [job_queue.declare_late(pending.workspace) for _ in range(2)] == [[pending.id], []]

    assert "stays with whoever was paged: no triage has ended" in slack_reply(pending.story)
    assert pending.groups.unposted() and pending.groups.due() and not pending.story.incident.report_faults
    assert pending.settle() is JobOutcome.TRIAGED and pending.story.diagnosis.cause == "oom-killed"


def test_a_job_whose_incident_has_expired_is_stopped(pending):
    job = job_queue.job_for(pending.workspace, pending.groups.get(pending.id))
    pending.workspace.incidents.delete(pending.id)
    assert job_queue.must_stop(pending.workspace, job, pending.id)


def test_a_patrol_worker_gets_the_servers_revocations_and_packs(workspace, tmp_path, monkeypatch):
    (workspace.home / "config.yaml").write_text("service: {temporal: 'http://127.0.0.1:7233'}")
    release = install(workspace, starter())
    workspace.revocations.add("k8s.logs", "ann", "")
    job = job_queue.patrol_job(Workspace.open(workspace.home), "prod-1", 1)
    monkeypatch.setattr(
        job_runner,
        "patrol",
        lambda there, _, packs: (there.revocations.covering("k8s.logs").by, packs.serving()),
    )
    (tmp_path / "scratch").mkdir()

    assert job_runner.carry_out(tmp_path / "elsewhere", tmp_path / "scratch", job) == Findings(
        patrol=("ann", [release])
    )

    workspace.revocations.add("all", "ann", "")
    assert job_queue.patrol_job(workspace, "prod-1", 2) is None


def test_a_failed_second_triage_keeps_the_first_and_says_so(pending):
    pending.settle()
    pending.settle(Findings(error="no route to the cluster"))
    assert pending.story.diagnosis.cause == "oom-killed"
    assert pending.story.conclusion.notices[-1].endswith("no route to the cluster")


def test_findings_past_the_limit_leave_their_largest_data_behind(pending):
    heavy = replace(
        pending.findings, payloads=pending.findings.payloads | {"rd-1": random.Random(1).randbytes(99_000)}
    )
    limit = len(pack(pending.findings)) + 5000
    packed = pack_within(heavy, limit)
    sent = unpack_findings(packed)
    assert len(packed) <= limit and sent.payloads.keys() == heavy.payloads.keys() - {"rd-1"}
    assert [item.id for item in sent.evidence if LEFT_BEHIND in item.summary] == ["rd-1"]
    assert "too large" in unpack_findings(pack_within(heavy, 200)).error


def test_slack_hears_each_diagnosis_once_even_after_refusing(pending, monkeypatch):
    slack = FakeSlack([], may_post=False)
    monkeypatch.setenv("SLACK_TOKEN", slack.token)

    def post():
        for group in pending.groups.unposted():
            dispatch.post(Workspace.open(pending.workspace.home), group)

    with serving(slack) as fake:
        config = {"slack": {"url": fake.url, "token_env": "SLACK_TOKEN"}}
        config["service"] = {"slack_channel": slack.channel}
        (pending.workspace.home / "config.yaml").write_text(json.dumps(config))
        pending.settle(Findings(error="<!channel> is down, or its name cannot be resolved"))
        with pytest.raises(SourceError, match="chat:write"):
            post()
        slack.may_post = True
        post()
        for _ in range(2):
            pending.settle()
            post()
    failure, diagnosis = slack.posted
    assert "&lt;!channel&gt; is down" in failure["text"] and "thread_ts" not in failure
    assert "memory" in diagnosis["text"] and diagnosis["thread_ts"]
    assert not pending.groups.unposted()
