"""Secrets are listed through a template, so that their values never leave kubectl."""

from urllib.parse import unquote_plus

from sreagent.contracts.reading import KubeObject

# Annotations stay out too: `kubectl apply` keeps a copy of the values there.
_TEMPLATE = (
    "{{range .items}}"
    '{{.metadata.namespace}};{{.metadata.name}};{{.metadata.creationTimestamp}};{{urlquery (or .type "")}};'
    "{{range $key, $_ := .data}}{{$key}} {{end}};"
    '{{range .metadata.managedFields}}{{urlquery (or .manager "")}},{{.operation}},{{or .time ""}} {{end}}'
    '{{"\\n"}}{{end}}'
)


def secrets_argv(namespace: str) -> list[str]:
    scope = f"--namespace={namespace}" if namespace else "--all-namespaces"
    # Helm keeps whole releases in Secrets, so pages are small.
    return ["get", "secrets", scope, "--chunk-size=100", "-o", f"go-template={_TEMPLATE}"]


def parse_secrets(output: str) -> list[KubeObject]:
    return [_secret(*line.split(";")) for line in output.splitlines()]


def _secret(namespace: str, name: str, created: str, type_: str, keys: str, writes: str) -> KubeObject:
    managed = [
        {"manager": unquote_plus(manager), "operation": operation, "time": time}
        for manager, operation, time in (write.split(",") for write in writes.split())
    ]
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {
            "name": name,
            "namespace": namespace,
            "creationTimestamp": created,
            "managedFields": managed,
        },
        "type": unquote_plus(type_),
        "data": dict.fromkeys(keys.split(), ""),
    }
