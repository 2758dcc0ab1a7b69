"""From a real fault and Alertmanager's own page to a shop that sells again."""

import json
import shlex
import time

import pytest

from lab import shop
from lab.capture import Capture, write_json
from lab.node.cluster import Node, require_node
from lab.record import await_page
from lab.scenarios import SCENARIOS, run
from tests.support.lab import require
from tests.support.monitoring import expose_monitoring

pytestmark = pytest.mark.lab

BUY = """for path in basket checkout; do
    curl -s -o /dev/null -w '%{http_code} ' --json '{"user": 7, "product": 7}' http://gateway/api/$path
done"""


@pytest.fixture(scope="module")
def node():
    require(require_node)
    with Node(monitored=True) as running:
        expose_monitoring(running)
        shop.deploy(running, "shop")
        yield running


def can_buy(node):
    return node.kubectl("exec", "-n", "shop", "deploy/cache", "--", "sh", "-c", BUY) == "200 201 "


def diagnosis(node, *arguments):
    done = node.sreagent("triage", *arguments, "--output-format", "json")
    assert done.returncode == 0, done.stdout + done.stderr
    result = json.loads(done.stdout)
    return result["verdict"], result["candidates"][0]["object"]["name"]


def test_a_release_without_its_migration_is_paged_diagnosed_and_rolled_back(node, home, tmp_path):
    scenario = SCENARIOS["release-without-its-migration"]
    assert node.sreagent("init", "--dev", "dev-1").returncode == 0
    config = (home / "config.yaml").read_text()
    assert "prometheus-k8s" in config and "signals:" not in config
    node.wait(lambda: can_buy(node), "a first sale")
    settled = int(time.time())
    time.sleep(60)  # Without a healthy minute, nothing can be seen to change.

    run(scenario.inject, "shop", node.env)
    page = await_page(node, "shop", scenario.page, settled)
    write_json(tmp_path / "case/alert.json", page)
    Capture(node, "shop", settled, tmp_path / "case/snapshot").write(page)

    assert diagnosis(node, tmp_path / "case/alert.json", "--context", "dev-1") == ("fault", "orders")
    assert "% of requests to " in node.sreagent("show", "--all").stdout
    confirmed = node.sreagent("confirm").stdout
    assert "orders:2.4.0 -> " in confirmed and not can_buy(node)
    approved = node.sreagent(*shlex.split(confirmed.splitlines()[-1])[2:])

    assert approved.returncode == 0, approved.stdout + approved.stderr
    assert [each["state"] for each in json.loads(node.sreagent("ops", "-o", "json").stdout)] == ["SUCCEEDED"]
    # The vendor declines one card in fourteen.
    assert node.wait(lambda: can_buy(node), "a sale after the rollback")
    assert diagnosis(node, tmp_path / "case") == ("fault", "orders")
