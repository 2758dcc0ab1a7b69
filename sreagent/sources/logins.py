"""A person's bearer token: taken from their kubeconfig on a laptop, and reviewed by a cluster on a server."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sreagent.config import LOOPBACK
from sreagent.contracts.documents import read_text
from sreagent.contracts.errors import UsageError
from sreagent.contracts.operation import Person
from sreagent.contracts.record import record
from sreagent.sources import process
from sreagent.sources.errors import SourceError
from sreagent.sources.kubectl import Kubectl, error_of, read_kubeconfig

REVIEW_SECONDS = 5.0
LOGIN_SECONDS = 60.0


@record
class AccessQuestion:
    verb: str
    # As `kubectl auth can-i` takes it: pods/log, deployments.apps.
    resource: str
    # Empty for the whole cluster.
    namespace: str = ""


def is_private_route(url: str) -> bool:
    """Whether a token sent there stays off the network, or is encrypted on it."""
    address = urlsplit(url)
    return address.scheme == "https" or address.hostname in LOOPBACK


def own_token(context: str, pass_env: Iterable[str]) -> str:
    """What kubectl would send for the context, or for the current one."""
    kubeconfig = read_kubeconfig(pass_env)
    name = kubeconfig.context(context or kubeconfig.current).name
    result = Kubectl(name, pass_env).run(["config", "view", "--minify", "--raw", "-o", "json"])
    if not result.ok:
        raise error_of(result)
    login: dict[str, Any] = next((item["user"] for item in json.loads(result.stdout)["users"] or []), {})
    token = login.get("token") or ((login.get("auth-provider") or {}).get("config") or {}).get("id-token")
    if login.get("tokenFile"):
        token = read_text(Path(login["tokenFile"]))
    if not token and login.get("exec"):
        token = _from_plugin(login["exec"], pass_env)
    if not token:
        raise UsageError(
            f"the login of context {name} has no bearer token, and the server needs one; "
            "set server.context or server.token_command in config.yaml"
        )
    return str(token).strip()


def _from_plugin(plugin: dict[str, Any], pass_env: Iterable[str]) -> str:
    request = {"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": {"interactive": False}}
    environment = process.login_environment(pass_env) | {"KUBERNETES_EXEC_INFO": json.dumps(request)}
    environment |= {item["name"]: item["value"] for item in plugin.get("env") or []}
    argv = [plugin["command"], *(plugin.get("args") or [])]
    result = process.run(argv, environment=environment, timeout=LOGIN_SECONDS)
    if not result.ok:
        raise SourceError(f"the login failed; log in to the cluster again ({result.stderr})")
    try:
        return str(json.loads(result.stdout)["status"]["token"])
    except (ValueError, LookupError, TypeError):
        return ""


def review_token(kubectl: Kubectl, token: str) -> Person | None:
    """None if the cluster does not know the token. Raises SourceError if it cannot be asked."""
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": {"token": token}}
    argv = ["create", "--raw", "/apis/authentication.k8s.io/v1/tokenreviews", "-f", "-"]
    result = kubectl.run(argv, stdin=json.dumps(review), timeout=REVIEW_SECONDS)
    if not result.ok:
        raise error_of(result)
    status = json.loads(result.stdout).get("status") or {}
    user = status.get("user") or {}
    if not (status.get("authenticated") and user.get("username")):
        return None
    return Person(user["username"], tuple(user.get("groups") or ()), token)


def review_rights(kubectl: Kubectl, person: Person, rights: Sequence[AccessQuestion]) -> list[bool]:
    """Whether the person has each right. Raises SourceError if the cluster cannot be asked."""
    reviews = {"apiVersion": "v1", "kind": "List", "items": [_review(person, right) for right in rights]}
    argv = ["create", "--validate=false", "-f", "-", "-o", "jsonpath={.status.allowed} "]
    result = kubectl.run(argv, stdin=json.dumps(reviews), timeout=REVIEW_SECONDS + len(rights) / 4)
    answers = result.stdout.split()
    if not result.ok or len(answers) != len(rights):
        raise error_of(result)
    return [answer == "true" for answer in answers]


def _review(person: Person, right: AccessQuestion) -> dict[str, Any]:
    qualified, _, subresource = right.resource.partition("/")
    resource, _, group = qualified.partition(".")
    attributes = {"verb": right.verb, "group": group, "resource": resource, "subresource": subresource}
    return {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "spec": {
            "user": person.name,
            "groups": person.groups,
            "resourceAttributes": attributes | {"namespace": right.namespace},
        },
    }
