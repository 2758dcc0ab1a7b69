"""Secrets in objects, where a field's place says what it is."""

import copy

import pytest

from sreagent.contracts.alert import Alert
from sreagent.policy.redaction import MASK, redact_data


def pod(secret):
    container = {
        "name": "api",
        "image": "registry:5000/auth:1.2@sha256:" + "ab12" * 16,
        "command": ["redis-cli"],
        "args": ["-a", secret, "--password", secret, f"--token={secret}", "--secret-name", "db", "-p", "80"],
        "env": [
            {"name": "DB_PASSWORD", "value": secret},
            {"name": "DB_URL", "value": f"postgres://app:{secret}@db:5432/orders"},
            {"name": "DB_HOST", "value": "db"},
            {"name": "AUTH_SERVICE_ADDR", "value": "auth:9000"},
            {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}},
            {"name": "OLD_PASSWORD", "value": "$(DB_PASSWORD)"},
            {"name": "NO_PASSWORD", "value": ""},
        ],
        "livenessProbe": {
            "httpGet": {"port": 80, "httpHeaders": [{"name": "Authorization", "value": f"Basic {secret}"}]}
        },
        "readinessProbe": {"exec": {"command": ["mysqladmin", "ping", f"-p{secret}"]}},
    }
    spec = {
        "containers": [container],
        "automountServiceAccountToken": True,
        "imagePullSecrets": [{"name": "registry"}],
        "nodeSelector": {"auth": "sso"},
        "tolerations": [{"key": "secret", "value": "vault", "effect": "NoSchedule"}],
        "volumes": [{"name": "creds", "secret": {"secretName": "db", "items": [{"key": "password"}]}}],
    }
    annotations = {"example.com/api-key": secret}
    metadata = {"name": "api", "labels": {"app": "token", "secret": "db"}, "annotations": annotations}
    return {"kind": "Pod", "metadata": metadata, "spec": spec}


def test_a_pod_loses_its_secrets_and_nothing_else():
    original = pod("letmein")
    untouched = copy.deepcopy(original)
    assert redact_data(original) == pod(MASK)
    assert redact_data(pod(MASK)) == pod(MASK)
    assert original == untouched


def test_a_config_map():
    def config_map(secret):
        data = {"password": secret, "auth.yaml": f"host: db\ntoken: {secret}\n", "token-ttl": "1h"}
        return {"kind": "ConfigMap", "data": data, "binaryData": {"store.jks": secret}}

    assert redact_data(config_map("hunter2")) == config_map(MASK)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda body: {"kind": "Secret", **body},
        lambda body: {"kind": "SecretList", "items": [body]},
        lambda body: [{"type": "Opaque", **body}],
    ],
)
def test_a_secret_keeps_its_keys(wrap):
    def body(value, annotations):
        metadata = {"name": "db", "annotations": annotations}
        return {"metadata": metadata, "data": {"url": value, "password": value}, "stringData": {"a": value}}

    applied = {"kubectl.kubernetes.io/last-applied-configuration": '{"data":{"url":"eA=="}}'}
    assert redact_data(wrap(body("eA==", applied))) == wrap(body("", {}))


def test_counts_and_names_in_data_survive():
    data = {
        "hard": {"secrets": "10", "count/secrets": "10"},
        "usage": {"raw_tokens": 123456},
        "data": [{"secretKey": "password", "remoteRef": {"key": "prod/db"}}],
        "resources": ["secrets", "pods"],
        "shop": {"auth": ["db-0"], "token": ["cache"]},
        "mounted": ["db-secret", "tls-2026"],
        "gaps": ["Loki refused the token", "No metrics were recorded"],
        7: None,
    }
    assert redact_data(data) == data


def test_pairs_in_data():
    def pairs(secret):
        return [["user", "bob"], ("password", secret), ["X-Api-Key", secret], ["password", "username"]]

    assert redact_data(pairs("hunter2")) == pairs(MASK)
    assert redact_data({"args": ["--password", 123456]}) == {"args": ["--password", MASK]}


def test_numbers_tuples_keys_and_dataclasses():
    data = (
        {"password": 1234, "postgres://a:b1@db": 1},
        Alert("A", {"password": "x"}, {"summary": "token=abc"}),
    )
    assert redact_data(data) == (
        {"password": MASK, f"postgres://a:{MASK}@db": 1},
        Alert("A", {"password": MASK}, {"summary": f"token={MASK}"}),
    )


@pytest.mark.parametrize("command", ["AUTH §", "auth app §", "hello 3 auth app § setname web\nselect 1"])
def test_a_redis_login_in_a_span(command):
    assert redact_data({"db.statement": command.replace("§", "sunflower7")}) == {
        "db.statement": command.replace("§", MASK)
    }
    assert redact_data({"db.statement": "AUTH ? ?"}) == {"db.statement": "AUTH ? ?"}


def test_replicas_are_masked_as_each_would_be_alone():
    def pod(name, value, argument):
        env = [{"name": "DB_PASSWORD", "value": "hunter2-Xy9"}, {"name": name, "value": value}]
        return {"spec": {"containers": [{"name": "app", "env": env, "args": [argument]}]}}

    pods = [
        pod("MODE", "fast", "--verbose"),
        pod("MODE", "fast", "--password=Zk4-tangerine"),
        pod("API_TOKEN", "q8Zr2LmX0vB7nT4w", "--verbose"),
        pod("MODE", "fast", "--verbose"),
    ]
    masked = redact_data(pods)
    assert masked == [redact_data(one) for one in pods]
    assert not any(secret in str(masked) for secret in ("hunter2", "tangerine", "q8Zr2"))
