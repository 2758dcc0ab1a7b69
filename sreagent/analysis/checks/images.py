"""Why an image cannot be pulled, in the words of containerd, CRI-O and Docker."""

import re
from collections.abc import Iterator

from sreagent.analysis.api import Finding, View, blame, check, dig, inventory, listing
from sreagent.analysis.kube.containers import Container, containers_of
from sreagent.analysis.kube.events import last_message, message_of, with_reason
from sreagent.analysis.kube.problems import Suspect, diagnose_each
from sreagent.contracts.record import record

_NOT_FOUND, _UNRESOLVABLE = "image-not-found", "image-registry-unresolvable"
_UNAUTHORIZED, _FAILED = "image-pull-unauthorized", "image-pull-failed"
_DOCKER_HUB = "docker.io"
_PULL_STATES = (
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
)


@record
class _Wording:
    pattern: str
    cause: str
    # Completes "X cannot pull IMAGE:".
    why: str
    certain: bool = True


# The first that matches counts.
_WORDINGS = (
    _Wording(
        r"invalid reference format|InvalidImageName|couldn't parse image", _NOT_FOUND, "that is no valid name"
    ),
    _Wording(
        r"pull policy of Never|ErrImageNeverPull",
        _NOT_FOUND,
        "it is not on the node, and the pull policy is Never",
    ),
    _Wording(
        r"lookup \S+( on \S+)?: |no such host|name resolution|server misbehaving"
        r"|Name or service not known|NXDOMAIN|could not resolve|dial tcp: i/o timeout",
        _UNRESOLVABLE,
        "the node cannot resolve the registry's name, {registry}",
    ),
    _Wording(
        r"(?<!proxyconnect tcp: )dial tcp (0\.0\.0\.0|127\.0\.0\.1|\[::1?\]):443: ",
        _UNRESOLVABLE,
        "the node resolves {registry} to itself, as a DNS block list or a hosts entry makes it do",
        certain=False,
    ),
    _Wording(
        r"too ?many ?requests|rate limit|QPS exceeded", _FAILED, "its pulls from {registry} are rate-limited"
    ),
    _Wording(r"x509: |tls: |HTTP response to HTTPS", _FAILED, "the node cannot set up TLS with {registry}"),
    _Wording(r"no space left", _FAILED, "the node has no disk space for it"),
    _Wording(
        r"no match for platform|no image found in (manifest list|image index)|no matching manifest",
        _NOT_FOUND,
        "it is not built for the node's platform",
    ),
    _Wording(
        r"manifest unknown|name unknown|code = NotFound", _NOT_FOUND, "{registry} has no such image or tag"
    ),
    _Wording(
        r"does not exist or may require|requested access to the resource is denied",
        _UNAUTHORIZED,
        "{registry} denies access, which it also does for a repository that does not exist; {credentials}",
        certain=False,
    ),
    _Wording(
        r"unauthori[sz]ed|forbidden|\bdenied\b|authentication required|authorization failed"
        r"|failed to authorize: (?!.*(dial|EOF|timeout))"
        r"|no basic auth credentials|invalid username|insufficient_scope",
        _UNAUTHORIZED,
        "{registry} refuses access, and {credentials}",
    ),
    _Wording(r"not found", _NOT_FOUND, "{registry} has no such image or tag"),
    _Wording(
        r"timeout|deadline exceeded|connection (refused|reset)|no route to host|unreachable"
        r"|EOF|Bad Gateway|Unavailable",
        _FAILED,
        "the node gets no answer from {registry}",
    ),
)
_OFFICIAL_TYPO = _Wording(
    "", _NOT_FOUND, "official images are public, so a denial means that there is none of this name"
)
_UNKNOWN_TO_PROXY = _Wording(
    "",
    _UNRESOLVABLE,
    "no other pod here pulls from {registry}, and this is how a proxy fails on a name that does not resolve",
    certain=False,
)
_RESERVED_NAME = _Wording(
    "", _UNRESOLVABLE, "{registry} is in a domain that public DNS never resolves", False
)
_UNEXPLAINED = _Wording("", "image-not-pulled", "its events no longer say why, or say so in unusual words")
_RESERVED = re.compile(r"\.(invalid|example|test)(:\d+)?$")
_PROXY_GAVE_UP = re.compile(
    r": (\d+ )?((unexpected )?EOF|Bad Gateway|Service Unavailable|Gateway Timeout)\W*$"
)
# Names and addresses may hold any word.
_NAMES = re.compile(r'\\?"[^"\s]*\\?"|https?://\S+')


@check("image-pulls")
def image_pulls(view: View, namespace: str) -> Iterator[Finding]:
    return diagnose_each(view, namespace, _failed_pulls)


def _failed_pulls(view: View, suspect: Suspect) -> Iterator[Finding]:
    for container in suspect.containers:
        if container.waiting not in _PULL_STATES:
            continue
        image = str(container.spec.get("image", ""))
        events = map(message_of, reversed(with_reason(suspect.events, "Failed", "InspectFailed")))
        for message in (
            container.waiting_message,
            *(text for text in events if f'"{image}"' in text),
            container.waiting,
        ):
            if wording := _read(view, suspect, image, message):
                yield _finding(suspect, container, wording, message)
                break
        else:
            wording = _RESERVED_NAME if _RESERVED.search(_split_image(image)[0]) else _UNEXPLAINED
            yield _finding(suspect, container, wording, container.waiting_message or container.waiting)


def _read(view: View, suspect: Suspect, image: str, message: str) -> _Wording | None:
    words = _NAMES.sub("_", message).replace(image, "_")
    wording = next((entry for entry in _WORDINGS if re.search(entry.pattern, words, re.IGNORECASE)), None)
    registry, path = _split_image(image)
    if (
        wording
        and (wording.cause, wording.certain) == (_UNAUTHORIZED, False)
        and registry == _DOCKER_HUB
        and "/" not in path.removeprefix("library/")
    ):
        return _OFFICIAL_TYPO
    if _PROXY_GAVE_UP.search(words) and wording and wording.cause == _FAILED:
        working = view.derived(_working_registries, suspect.workload.namespace)
        return _UNKNOWN_TO_PROXY if working and registry not in {_DOCKER_HUB, *working} else wording
    return wording


def _working_registries(view: View, namespace: str) -> set[str]:
    pods = (pod for workload in inventory(view, namespace).workloads for pod in workload.pods[:1])
    started = (item for pod in pods for item in containers_of(pod) if item.running or item.last_exit)
    return {_split_image(item.spec.get("image", ""))[0] for item in started}


def _split_image(image: str) -> tuple[str, str]:
    """The registry and the rest."""
    first, slash, rest = image.partition("/")
    return (
        (first, rest)
        if slash and (re.search("[.:]", first) or first == "localhost")
        else (_DOCKER_HUB, image)
    )


def _finding(suspect: Suspect, container: Container, wording: _Wording, message: str) -> Finding:
    image = str(container.spec.get("image", ""))
    registry = _split_image(image)[0]
    secrets = [entry.get("name", "") for entry in dig(suspect.pod, "spec", "imagePullSecrets", default=[])]
    lost = (
        last_message(suspect.events, "FailedToRetrieveImagePullSecret")
        if wording.cause == _UNAUTHORIZED
        else ""
    )
    if not secrets:
        credentials = "the pod has no pull secret"
    else:
        credentials = f"its pull secret {listing(secrets)} {'does not exist' if lost else 'is not accepted'}"
    why = wording.why.format(registry=registry, credentials=credentials)
    return blame(
        suspect.workload,
        wording.cause,
        f"{suspect.workload.name} cannot pull {image}: {why}.",
        proof=[message, lost],
        since=suspect.since,
        direct=wording.certain,
        facts=container.facts
        | {
            "image": image,
            "registry": registry,
            "secret": ",".join(secrets),
            "pull_secret": "".join(secrets[:1]),
        },
    )
