import pytest

from sreagent.config import parse_config
from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.errors import UsageError
from sreagent.sources.clusters import choose_context
from tests.support.kubeconfigs import use_kubeconfig

SERVERS = {"dev": "https://127.0.0.1:1", "eu": "https://127.0.0.1:2", "us": "https://127.0.0.1:3"}
CONFIG = """
clusters:
  eu: {labels: [europe, prod]}
  us: {labels: [prod], matchers: {cluster: america}}
  gone: {labels: [retired]}
"""


def choose(*labels, requested="", config=CONFIG):
    alerts = [Alert("Down", {"cluster": label}) for label in labels] or [Alert("Down")]
    return choose_context(parse_config(config, "config"), Page(tuple(alerts), "file"), requested)


@pytest.fixture(autouse=True)
def kubeconfig(tmp_path, monkeypatch):
    use_kubeconfig(tmp_path, monkeypatch, SERVERS | {"eu-admin": SERVERS["eu"]}, current="dev")


@pytest.mark.parametrize(
    ("labels", "requested", "expected"),
    [
        ((), "", "dev"),
        ((), "us", "us"),
        (("europe",), "", "eu"),
        (("america",), "", "us"),
        (("us",), "", "us"),
        (("europe", "eu"), "", "eu"),
        (("prod",), "us", "us"),
        (("unheard-of",), "dev", "dev"),
        (("europe",), "eu-admin", "eu-admin"),
    ],
)
def test_the_choice(labels, requested, expected):
    assert choose(*labels, requested=requested) == expected


@pytest.mark.parametrize(
    ("labels", "requested", "message"),
    [
        (("prod",), "", r"fits several contexts \(eu, us\); pass --context"),
        (("europe", "america"), "", "several clusters"),
        (("europe",), "us", "which is the context eu, not us"),
        (("unheard-of",), "", "matches no context; pass --context"),
        (("retired",), "", "no context 'gone'"),
        ((), "devv", "did you mean 'dev'"),
    ],
)
def test_doubt_is_refused(labels, requested, message):
    with pytest.raises(UsageError, match=message):
        choose(*labels, requested=requested)


def test_a_lone_context_takes_any_label_unless_it_has_its_own(tmp_path, monkeypatch):
    use_kubeconfig(tmp_path, monkeypatch, {"eu": SERVERS["eu"]})
    assert choose("anything", config="") == "eu"
    with pytest.raises(UsageError, match="matches no context"):
        choose("anything")
    with pytest.raises(UsageError, match="no current context"):
        choose()


def test_without_a_kubeconfig_or_kubectl(tmp_path, monkeypatch):
    (tmp_path / "kubeconfig").write_text("contexts: [")
    with pytest.raises(UsageError, match="cannot read the kubeconfig"):
        choose()
    (tmp_path / "kubeconfig").unlink()
    with pytest.raises(UsageError, match="has no contexts; log in"):
        choose()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="kubectl is not on PATH; install it"):
        choose()
