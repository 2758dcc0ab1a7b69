import json
from datetime import timedelta
from types import SimpleNamespace

import pytest

from sreagent.config import load_config
from sreagent.contracts.clock import utc_now
from sreagent.contracts.target import Window
from sreagent.setup.doctor.local import examine_rule_files, examine_state
from tests.support import monitoring
from tests.support.cases import sreagent
from tests.support.kubeconfigs import use_kubeconfig

pytestmark = pytest.mark.lab

SERVERS = {"kind-dev": "https://127.0.0.1:1", "arn:aws:eks:eu:1:cluster/prod": "https://127.0.0.1:2"}


@pytest.fixture
def contexts(tmp_path, monkeypatch):
    use_kubeconfig(tmp_path, monkeypatch, SERVERS)


def notes(lab, *arguments):
    done = lab.sreagent("doctor", *arguments, "--output-format", "json")
    return done.returncode, [
        (note["name"], note["status"], note["detail"]) for note in json.loads(done.stdout)["checks"]
    ]


def test_init_takes_no_context_for_dev_by_its_name(home, contexts):
    assert sreagent("init").returncode == 0
    config = load_config(home)
    assert {name: (one.env, one.server) for name, one in config.clusters.items()} == {
        name: ("prod", server) for name, server in SERVERS.items()
    }
    assert config.host == "rules"


def test_init_adds_to_a_config_and_keeps_every_line_of_it(home, contexts):
    lines = ["# ours", "retention_days: 30  # legal says so", "clusters:", "  old: {env: dev}"]
    (home / "config.yaml").write_bytes(("\ufeff" + "\r\n".join(lines)).encode())

    assert sreagent("init", "--dev", "kind-dev").returncode == 0
    written = (home / "config.yaml").read_bytes()
    assert set(lines) <= set(written.decode("utf-8-sig").split("\r\n"))
    assert load_config(home).environment("kind-dev", SERVERS["kind-dev"]) == "dev"

    assert "Nothing to add" in sreagent("init", "--dev", "kind-dev").stdout
    assert (home / "config.yaml").read_bytes() == written


def test_init_names_a_context_that_is_not_there(home, contexts):
    done = sreagent("init", "--dev", "kind-deb")
    assert done.returncode == 2 and "did you mean 'kind-dev'" in done.stderr
    assert not (home / "config.yaml").exists()


def test_doctor_points_out_a_reader_that_could_write(lab):
    assert [note for note in notes(lab, "--context", "reader")[1] if note[1] in ("warn", "fail")] == []
    status, found = notes(lab, "--context", "prod-1")
    assert status == 0
    assert any(level == "warn" and "could also write" in detail for _, level, detail in found)


def test_doctor_names_what_a_confined_user_may_not_read(lab):
    assert any("list nodes" in detail for *_, detail in notes(lab, "--context", "confined")[1])


@pytest.mark.parametrize("server", [monitoring.prometheus, monitoring.victoria_metrics])
def test_doctor_tries_each_source_with_a_real_query(lab, home, server):
    memory = monitoring.series("container_memory_working_set_bytes", 1, namespace="a", pod="b", container="c")
    requests = monitoring.counter("http_server_requests_seconds_count", 1, namespace="a", pod="b")
    with server([memory, requests], Window(utc_now() - timedelta(minutes=10), utc_now())) as url:
        (home / "config.yaml").write_text(f"prometheus: {url}\nloki: http://127.0.0.1:1")
        status, found = notes(lab, "--context", "reader")
    by_name = {name: (level, detail) for name, level, detail in found}
    assert "service:cpu_cores" in by_name["prometheus"][1]
    assert "service:memory_bytes" not in by_name["prometheus"][1]
    assert by_name["request metrics in prometheus"] == (
        "ok",
        "Micrometer (http_server_requests_seconds_count by namespace, pod; every 30 s; no percentiles)",
    )
    assert (status, by_name["loki"][0], by_name["hooks"][0]) == (1, "fail", "ok")


def test_doctor_reports_a_broken_config_beside_what_works(lab, home):
    (home / "config.yaml").write_text("hots: rules")
    status, found = notes(lab, "--context", "reader")
    assert status == 1 and "did you mean 'host'" in found[0][2]
    assert ("context reader", "ok") in [note[:2] for note in found]


@pytest.mark.parametrize("name", ["catalog.yaml", "policy.yaml", "gate.yaml", "actions.yaml"])
def test_doctor_names_a_rule_file_that_cannot_be_read(tmp_path, name):
    assert examine_rule_files(tmp_path) == []
    (tmp_path / name).write_text("misspelt: 1")
    [note] = examine_rule_files(tmp_path)
    assert (note.name, note.status) == (name, "fail") and "misspelt" in note.detail


def test_doctor_does_not_take_a_full_disk_for_a_damaged_file(home, monkeypatch):
    home.mkdir(exist_ok=True)
    (home / "state.db").write_text("no database" * 100)
    assert "damaged" in examine_state(home).fix
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    assert examine_state(home).fix == "free some space there"
