"""What must be in place before a container starts, and the kubelet's words when it is not."""

from collections.abc import Iterator

from lab.api import Object
from lab.images import KNOWN_REGISTRIES, PRIVATE_REGISTRY
from lab.kubelet.world import World


class NotInPlace(Exception):
    pass


def pull_error(world: World, namespace: str, pod_spec: Object, image: str) -> str:
    """In containerd's wording; empty if the image can be pulled."""
    first, slash, _ = image.partition("/")
    reference = image if slash and "." in first else f"docker.io/{'' if slash else 'library/'}{image}"
    host, _, rest = reference.partition("/")
    repository, _, tag = rest.partition(":")
    url = f"https://{host}/v2/{repository}/manifests/{tag or 'latest'}"
    failed = f'failed to pull and unpack image "{reference}": failed to resolve reference "{reference}"'
    logins = [world.data("secrets", namespace, each["name"]) for each in pod_spec.get("imagePullSecrets", [])]
    if host not in KNOWN_REGISTRIES:
        return f'{failed}: failed to do request: Head "{url}": dial tcp: lookup {host}: no such host'
    if host == PRIVATE_REGISTRY and not any(logins):
        return f"{failed}: unexpected status from HEAD request to {url}: 401 Unauthorized"
    if image not in world.images:
        return f"rpc error: code = NotFound desc = {failed}: {reference}: not found"
    return ""


def _referenced(world: World, namespace: str, word: str, name: str, optional: bool) -> dict[str, str]:
    data = world.data(f"{word}s", namespace, name)
    if data is None and not optional:
        raise NotInPlace(f'{word} "{name}" not found')
    return data or {}


def mount_errors(world: World, namespace: str, pod_spec: Object) -> Iterator[str]:
    for volume in pod_spec.get("volumes", []):
        word, source = (
            ("secret", volume["secret"]) if "secret" in volume else ("configmap", volume.get("configMap"))
        )
        if source is None:
            continue
        failed = f'MountVolume.SetUp failed for volume "{volume["name"]}" : '
        optional = source.get("optional", False)
        try:
            data = _referenced(world, namespace, word, source.get("secretName") or source["name"], optional)
        except NotInPlace as error:
            yield failed + str(error)
            continue
        absent = [item["key"] for item in source.get("items", []) if item["key"] not in data]
        if absent and not optional:
            what = "secret" if word == "secret" else "config"
            prefix = "" if word == "secret" else "configmap "
            yield f"{failed}{prefix}references non-existent {what} key: {absent[0]}"


def environment(world: World, namespace: str, container: Object) -> dict[str, str]:
    values: dict[str, str] = {}
    for entry in container.get("envFrom", []):
        word, source = (
            ("secret", entry["secretRef"]) if "secretRef" in entry else ("configmap", entry["configMapRef"])
        )
        values |= _referenced(world, namespace, word, source["name"], source.get("optional", False))
    for entry in container.get("env", []):
        values[entry["name"]] = entry.get("value", "")
        for field, kind in (("secretKeyRef", "Secret"), ("configMapKeyRef", "ConfigMap")):
            if source := entry.get("valueFrom", {}).get(field):
                optional = source.get("optional", False)
                data = _referenced(world, namespace, kind.lower(), source["name"], optional)
                if source["key"] not in data and not optional:
                    raise NotInPlace(
                        f"couldn't find key {source['key']} in {kind} {namespace}/{source['name']}"
                    )
                values[entry["name"]] = data.get(source["key"], "")
    return values
