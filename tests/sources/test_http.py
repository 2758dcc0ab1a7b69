import base64
import ipaddress
import itertools
import re
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from lab.programs import wait_for
from sreagent.config import Endpoint
from sreagent.contracts.clock import utc_now
from sreagent.contracts.reading import Completeness
from sreagent.sources import errors, http
from sreagent.sources.errors import SourceError
from sreagent.sources.http import Http
from tests.support.fake_services import Reply, serving

FINE = Reply({"fine": True})


def client(server, **settings):
    return Http("Loki", Endpoint(server.url, **settings))


def failure(source):
    with pytest.raises(SourceError) as raised:
        source.get("/x", dict)
    return raised.value.completeness, str(raised.value)


def impatient_failure(source):
    """Only this request has a short time-out, so a slow machine fails no other."""
    if source._client is None:
        source._connect(None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "timeout", 0.2)
        return failure(source)[0]


def needs(header):
    return lambda request: (
        FINE
        if request.headers["Authorization"] == header
        else Reply(f"bad {request.headers['Authorization']}", 401)
    )


def test_every_way_to_name_a_credential(tmp_path, monkeypatch):
    monkeypatch.setenv("LOKI_SECRET", "s3cret")
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfs3cret\r\n")
    with serving(needs("Bearer s3cret")) as server:
        for settings in (
            {"token_env": "LOKI_SECRET"},
            {"token_file": str(tmp_path / "token")},
            {"token_command": ("echo", "s3cret")},
            {"token_command": ("echo 's3cret'",)},
        ):
            assert client(server, **settings).get("/x", dict) == FINE.body
    with serving(needs(f"Basic {base64.b64encode(b'ops:s3cret').decode()}")) as server:
        assert client(server, username="ops", password_env="LOKI_SECRET").get("/x", dict) == FINE.body


def test_a_path_prefix_and_headers_are_kept():
    with serving(lambda _: FINE) as server:
        Http("Loki", Endpoint(f"{server.url}/proxy/7/", headers={"X-Scope-OrgID": "a"})).get("/x", dict)
    assert [(one.path, one.headers["X-Scope-OrgID"]) for one in server.requests] == [("/proxy/7/x", "a")]


def test_an_expired_token_is_fetched_again_and_then_kept(tmp_path):
    command = ("sh", "-c", 'echo run >> "$0"; echo "token-$(grep -c run "$0")"', str(tmp_path / "runs"))
    with serving(needs("Bearer token-2")) as server:
        source = client(server, token_command=command)
        assert source.get("/x", dict) == source.get("/x", dict) == FINE.body
    assert [one.headers["Authorization"][-1] for one in server.requests] == ["1", "2", "2"]


def test_a_refused_token_is_sent_once_and_never_shown(monkeypatch):
    monkeypatch.setenv("LOKI_SECRET", "abc")
    with serving(lambda _: Reply("who is abc?", 401)) as server:
        found = failure(client(server, token_env="LOKI_SECRET"))
    assert found == (Completeness.FORBIDDEN, "Loki refused the credentials (401) who is [REDACTED]?")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"token_env": "NOT_SET_ANYWHERE"}, "the variable NOT_SET_ANYWHERE is not set"),
        ({"token_file": "/no/such/file"}, "cannot read /no/such/file"),
        ({"token_command": ("sh", "-c", "echo log in first >&2; exit 1")}, "log in first"),
        ({"token_command": ("printf", "one\\ntwo")}, "one word on one line"),
    ],
)
def test_a_missing_credential_is_named_and_nothing_is_sent(settings, cause):
    with serving(lambda _: FINE) as server:
        assert cause in failure(client(server, **settings))[1]
    assert server.requests == []


def test_a_redirect_is_not_followed():
    with (
        serving(lambda _: FINE) as elsewhere,
        serving(lambda _: Reply("", 302, {"Location": f"{elsewhere.url}/login?state=abc"})) as server,
    ):
        _, reason = failure(client(server, token_command=("echo", "s3cret")))
    assert reason == "Loki redirects to 127.0.0.1; check its url, or give it credentials"
    assert elsewhere.requests == []


@pytest.mark.parametrize(
    ("reply", "completeness", "reason"),
    [
        (
            Reply("<html>Sign in</html>"),
            "failed",
            "Loki did not answer in the form of its API; check its url",
        ),
        (Reply([1]), "failed", "Loki did not answer in the form of its API; check its url"),
        (Reply("<html>nginx</html>", 500), "failed", "Loki answered 500"),
        (Reply({"error": "query timed out"}, 503), "timed out", "Loki answered 503 query timed out"),
        (Reply("", 403), "forbidden", "Loki refused the credentials (403)"),
        (Reply("", 404), "failed", "Loki has no such API (404); check its url"),
        (Reply("", 429, {"Retry-After": "60"}), "failed", "Loki is rate limiting; try again in 60 s"),
    ],
)
def test_failures_are_told_apart(reply, completeness, reason):
    with serving(lambda _: reply) as server:
        assert failure(client(server)) == (completeness, reason)
    assert len(server.requests) == 1


def test_an_endless_body_is_cut(monkeypatch):
    monkeypatch.setattr(http, "MAX_BODY_BYTES", 2**20)
    with serving(lambda _: Reply(itertools.repeat(b" " * 2**16))) as server:
        assert failure(client(server))[1] == "Loki sent more than 1 MiB; narrow the query"


def test_a_dripping_answer_times_out():
    with serving(lambda _: Reply(time.sleep(0.05) or b" " for _ in itertools.count())) as server:
        assert failure(client(server, timeout_seconds=0.3)) == (
            "timed out",
            "Loki gave no answer within 0.3 s",
        )


def test_a_silent_source_costs_one_wait_and_is_tried_again_later(monkeypatch):
    awake = threading.Event()
    with serving(lambda _: awake.wait() and FINE) as server:
        source = client(server, timeout_seconds=60)
        assert {impatient_failure(source) for _ in range(5)} == {Completeness.TIMEOUT}
        assert len(wait_for(lambda: server.requests)) == 1
        awake.set()
        monkeypatch.setattr(errors, "OUTAGE_SECONDS", 0)
        assert source.get("/x", dict) == FINE.body


def test_one_heavy_query_does_not_cost_the_source():
    with serving(lambda request: FINE if request.path == "/light" else threading.Event().wait()) as server:
        source = client(server, timeout_seconds=60)
        source.get("/light", dict)
        assert impatient_failure(source) is Completeness.TIMEOUT
        assert source.get("/light", dict) == FINE.body


def self_signed(path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN={path.name}")
    day = timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, utc_now() - day, utc_now() + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.with_suffix(".crt").write_bytes(certificate.public_bytes(pem))
    path.with_suffix(".key").write_bytes(private)
    return str(path.with_suffix(".crt")), str(path.with_suffix(".key"))


def test_a_private_authority_and_a_client_certificate(tmp_path):
    (authority, server_key), (certificate, key) = (
        self_signed(tmp_path / "server"),
        self_signed(tmp_path / "me"),
    )
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    tls.load_cert_chain(authority, server_key)
    tls.verify_mode = ssl.CERT_REQUIRED
    with serving(lambda _: FINE, tls) as server:
        assert failure(client(server))[1].endswith("name its CA in ca_file")
        # Whether the alert or the reset arrives first is a race.
        assert re.search("cert_file|hung up|unreachable", failure(client(server, ca_file=authority))[1])
        assert "not a pair" in failure(client(server, cert_file=certificate, key_file=server_key))[1]
        assert server.requests == []
        assert (
            client(server, ca_file=authority, cert_file=certificate, key_file=key).get("/x", dict)
            == FINE.body
        )


def hang_up(_request):
    raise ConnectionResetError


@pytest.mark.parametrize(
    ("hiccup", "reason"), [(lambda _: Reply("<html>", 502), "Loki answered 502"), (hang_up, "hung up")]
)
def test_a_hiccup_is_tried_once_more_but_never_for_a_post(hiccup, reason):
    answers = iter([hiccup, lambda _: Reply({"a": 1}), *[hiccup] * 3])
    with serving(lambda request: next(answers)(request)) as server:
        source = client(server)
        assert source.get("/", dict) == {"a": 1}
        for method in ("GET", "POST"):
            with pytest.raises(SourceError, match=reason):
                source.request(method, "/", dict)
    assert [request.method for request in server.requests] == [*["GET"] * 4, "POST"]


def test_an_error_passed_on_with_status_200_is_quoted():
    with (
        serving(lambda _: Reply({"error": "no tenant"})) as server,
        pytest.raises(SourceError, match="no tenant"),
    ):
        client(server).get("/", list)


def test_https_to_a_plain_port_says_so():
    def plain(listener):
        with listener.accept()[0] as peer:
            peer.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            while peer.recv(4096):
                pass

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        pool.submit(plain, listener)
        source = Http("Loki", Endpoint(f"https://127.0.0.1:{listener.getsockname()[1]}"))
        assert failure(source)[1].endswith("it speaks http, not https")
