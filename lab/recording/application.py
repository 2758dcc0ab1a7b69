"""An invented bicycle-hire service: portal calls booking, booking calls fares, and both use ledger-db."""

from dataclasses import replace
from typing import Any

from lab.api import Object
from lab.images import PANIC, REGISTRY, Exit, Image
from lab.manifests import deployment, http_probe, resource, service, statefulset

NAMESPACE = "rentals"
SHARED = "shared-data"
NAMESPACES = (NAMESPACE, SHARED)
POOLS = {"node-a": "general", "node-b": "general", "node-c": "memory"}
PODS = 4
DATABASE_CLAIM = {"namespace": NAMESPACE, "persistentvolumeclaim": "data-ledger-db-0"}


def image(name_and_tag: str) -> str:
    return f"{REGISTRY}/rentals/{name_and_tag}"


def _go(path: str, **fields: Any) -> Image:
    return Image(
        ports={8080: "http"},
        boot_log=('level=info msg="starting"',),
        listening_log=('level=info msg="listening" addr=:8080',),
        traffic_log=(f"level=info GET {path}/{{n}} status=200",),
        **fields,
    )


_PORTAL = _go("/stations", calls=("BOOKING_URL",), latency_ms=6)
_BOOKING = _go(
    "/api/bookings",
    calls=("FARES_URL", "DATABASE_URL"),
    writes=True,
    memory_mi=70,
    needs_env=("HOLD_MINUTES",),
)
_FARES = Image(
    ports={8080: "http", 9090: "grpc"},
    dialect="java",
    memory_mi=610,
    cpu_cores=0.3,
    latency_ms=20,
    startup_seconds=42,
    calls=("DATABASE_URL", "CACHE_URL"),
    boot_log=(
        "INFO [main] c.e.Fares - Starting with -Xmx512m",
        "INFO [main] c.e.Fares - Loading tariffs",
    ),
    listening_log=("INFO [main] c.e.Fares - Started on ports 8080 (http) and 9090 (grpc)",),
    traffic_log=("INFO [http-3] c.e.Handler - Quoted trip {n}",),
)
_POSTGRES = Image(
    ports={5432: "postgres"},
    dialect="postgres",
    memory_mi=180,
    latency_ms=3,
    startup_seconds=3,
    listening_log=('[1] LOG:  listening on IPv4 address "0.0.0.0", port 5432',),
    traffic_log=("[27] LOG:  checkpoint complete: wrote {ms} buffers",),
)
_REDIS = Image(
    ports={6379: "redis"},
    memory_mi=200,
    latency_ms=1,
    boot_log=("1:M * Loading RDB produced by version 7.4.1",),
    listening_log=("1:M * Ready to accept connections tcp",),
)
_NIL_POINTER = (
    'level=error msg="recovered from panic" status=500 err="nil pointer dereference in holds.go:88"'
)
_MIGRATION = (
    'level=fatal msg="migration 0042 failed" err="column \\"dock_id\\" of relation \\"trips\\" exists"'
)

IMAGES = {
    image("portal:2.8.0"): _PORTAL,
    image("portal:2.8.1"): _PORTAL,
    image("booking:4.1.2"): _BOOKING,
    image("booking:4.1.3"): _BOOKING,
    image("booking:4.2.0"): replace(_BOOKING, exit=Exit(0.3, 2, PANIC)),
    image("booking:4.2.1"): replace(_BOOKING, error_log=(_NIL_POINTER,)),
    image("booking:4.3.0"): replace(_BOOKING, leak_mi_per_minute=1.5),
    image("booking:4.3.1"): replace(_BOOKING, data_folder="/var/spool/booking"),
    image("fares:7.0.4"): _FARES,
    image("fares:7.0.5"): _FARES,
    image("migrate:4.1.3"): Image(exit=Exit(2, 1, (_MIGRATION,))),
    image("exporter:0.9.0"): replace(_go("/metrics"), startup_seconds=2),
    image("receipts:1.6.0"): _go("/receipts"),
    image("survey:0.3.0"): Image(exit=Exit(1, 1, ('level=fatal msg="licence key has lapsed"',))),
    image("settle:3.2.0"): Image(exit=Exit(0.2, 0, ('level=info msg="settled" trips={n}',))),
    image("settle:3.2.1"): Image(exit=Exit(0.2, 1, ('level=error msg="bank file has no trailer record"',))),
    "postgres:17.2": _POSTGRES,
    "redis:7.4.1": _REDIS,
}


def env(**values: str) -> list[Object]:
    return [{"name": name, "value": value} for name, value in values.items()]


def from_secret(variable: str, secret: str = "ledger-login", key: str = "password") -> Object:
    return {"name": variable, "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}


def secret(name: str, **values: str) -> Object:
    return resource("v1", "Secret", name, stringData=values)


def memory(amount: str) -> Object:
    return {"requests": {"memory": amount}, "limits": {"memory": amount}}


def volume(name: str, size: str = "20Gi", **spec: Any) -> Object:
    nfs = {"server": "files.example.com", "path": f"/exports/{name}"}
    base = {
        "capacity": {"storage": size},
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": "shared-disk",
    }
    return resource("v1", "PersistentVolume", name, spec=base | {"nfs": nfs} | spec)


def claim(name: str, size: str = "20Gi", **spec: Any) -> Object:
    base = {"accessModes": ["ReadWriteOnce"], "storageClassName": "shared-disk"}
    return resource(
        "v1", "PersistentVolumeClaim", name, spec=base | {"resources": {"requests": {"storage": size}}} | spec
    )


def routes(bookings: str = "booking") -> list[Object]:
    backends = {"/": "portal", "/api/bookings": bookings, "/api/fares": "fares"}
    paths = [
        {"path": path, "pathType": "Prefix", "backend": {"service": {"name": name, "port": {"number": 8080}}}}
        for path, name in backends.items()
    ]
    return [{"host": "rentals.example.com", "http": {"paths": paths}}]


def storage() -> list[Object]:
    manual = resource(
        "storage.k8s.io/v1", "StorageClass", "shared-disk", provisioner="kubernetes.io/no-provisioner"
    )
    return [manual, volume("disk-1")]


def _portal() -> Object:
    pod = {"nodeSelector": {"pool": "general"}}
    address = env(BOOKING_URL="http://booking:8080")
    return deployment("portal", image("portal:2.8.0"), pod=pod, env=address, readinessProbe=http_probe())


def _booking() -> Object:
    addresses = env(FARES_URL="http://fares:8080", DATABASE_URL="postgres://ledger-db:5432/rentals")
    return deployment(
        "booking",
        image("booking:4.1.2"),
        pod={"nodeSelector": {"pool": "general"}},
        memory="256Mi",
        env=[*addresses, from_secret("DB_PASSWORD")],
        envFrom=[{"configMapRef": {"name": "booking-settings"}}],
        readinessProbe=http_probe(),
    )


def _fares() -> Object:
    item = deployment(
        "fares",
        image("fares:7.0.4"),
        pod={"nodeSelector": {"pool": "memory"}},
        resources={
            "requests": {"cpu": "400m", "memory": "768Mi"},
            "limits": {"cpu": "500m", "memory": "768Mi"},
        },
        env=[*env(DATABASE_URL="jdbc:postgresql://ledger-db:5432/rentals"), from_secret("DB_PASSWORD")],
        readinessProbe=http_probe(initialDelaySeconds=20),
        livenessProbe=http_probe(initialDelaySeconds=60),
    )
    item["spec"]["strategy"] = {"type": "Recreate"}
    return item


def _database() -> Object:
    item = statefulset(
        "ledger-db",
        "postgres:17.2",
        pod={"nodeSelector": {"pool": "memory"}},
        port=5432,
        memory="1Gi",
        env=[from_secret("POSTGRES_PASSWORD")],
        volumeMounts=[{"name": "data", "mountPath": "/var/lib/postgresql/data"}],
    )
    item["spec"]["volumeClaimTemplates"] = [claim("data")]
    return item


def objects() -> list[Object]:
    return [
        claim("data-ledger-db-0"),
        secret("ledger-login", password="spoke-and-chain"),
        resource("v1", "ConfigMap", "booking-settings", data={"HOLD_MINUTES": "15", "DB_POOL_SIZE": "20"}),
        *(service(name) for name in ("portal", "booking", "fares")),
        service("ledger-db", 5432),
        resource("networking.k8s.io/v1", "Ingress", "rentals", spec={"rules": routes()}),
        _portal(),
        _booking(),
        _fares(),
        _database(),
    ]


def topology() -> dict[str, dict[str, list[str]]]:
    return {NAMESPACE: {"portal": ["booking"], "booking": ["fares", "ledger-db"], "fares": ["ledger-db"]}}
