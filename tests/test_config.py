import pytest

from sreagent.config import Cluster, Config, Endpoint, load_config
from sreagent.contracts.errors import UsageError
from sreagent.contracts.session import Environment, HostName

CLEAN = "host: claude\nclusters:\n  测试-1: {env: dev}\nprometheus: {url: 'http://localhost:9090'}\n"
MEANING = Config(
    host=HostName.CLAUDE,
    clusters={"测试-1": Cluster(Environment.DEV)},
    prometheus=Endpoint("http://localhost:9090"),
)


def loaded(home, text):
    (home / "config.yaml").write_bytes(text.encode())
    return load_config(home)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("host: claude", "Host: Claude").replace("env: dev", "ENV: DEV"),
        CLEAN + "loki:\nmodel: ''\nlimits:\n  steps:\npass-env: []\n",
        "---\nhost: claude\nclusters: {测试-1: dev}\nprometheus: http://localhost:9090",
    ],
)
def test_a_config_as_people_save_it_means_the_same(home, text):
    assert loaded(home, text) == MEANING


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n"])
def test_an_empty_file_is_the_defaults(home, text):
    assert loaded(home, text) == Config()


def test_a_context_keeps_the_name_that_it_was_given(home):
    config = loaded(home, "clusters: {no: dev, 0123: dev, 1.10: dev}")
    assert [*config.clusters] == ["no", "0123", "1.10"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hots: rules", "unknown key hots; did you mean 'host'"),
        ("clusters: {a: {evn: dev}}", "unknown key clusters.a.evn; did you mean 'env'"),
        ("clusters: {a: {env: production}}", "clusters.a.env cannot be 'production'"),
        ("clusters: {a: dev}\nclusters: {b: dev}", "line 2: clusters is already set on line 1"),
        ("clusters:\n\ta: dev", "line 2: not valid YAML"),
        ("limits: {steps: many}", "limits.steps must be a whole number"),
        ("retention_days: 0", "retention_days must be above 0"),
        ("loki: localhost:3100", "loki.url must be an address"),
        ("loki: 'http://me:hunter2@localhost'", "loki.url holds a login"),
        ("loki: {url: 'http://localhost', token_env: 'hunter2!'}", "takes a variable's name"),
        ("clusters: {a: {freezes: [{start: 2030-01-02, end: 2030-01-03}]}}", "write a time such as"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_quoted(home, text, message):
    with pytest.raises(UsageError, match=message) as refusal:
        loaded(home, text)
    assert "hunter2" not in str(refusal.value)


def test_only_a_listed_context_at_its_recorded_server_is_dev(home):
    config = loaded(home, "clusters: {a: {env: dev, server: 'https://one/'}}")
    assert config.environment("a", "https://one") is Environment.DEV
    assert config.environment("a", "https://two") is Environment.PROD
    assert config.environment("b", "https://one") is Environment.PROD


def test_a_broken_link_does_not_pass_for_no_config(home):
    (home / "config.yaml").symlink_to(home / "gone")
    with pytest.raises(UsageError, match="cannot read"):
        load_config(home)
