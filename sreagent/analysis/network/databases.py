"""The databases that run in a namespace, and which of them a client uses."""

import re
from collections.abc import Sequence

from sreagent.analysis.kube.inventory import Workload, dig, inventory, labels_of
from sreagent.analysis.kube.pods import command_line, is_ready
from sreagent.analysis.network.names import words
from sreagent.analysis.view import View
from sreagent.contracts.log_pattern import Engine
from sreagent.contracts.record import record

PORTS = {3306: Engine.MYSQL, 5432: Engine.POSTGRESQL, 6379: Engine.REDIS, 27017: Engine.MONGODB}

_PRODUCTS = {
    Engine.MYSQL: re.compile(r"mysql|mariadb|percona(?!.*(?:mongo|postgres))"),
    Engine.POSTGRESQL: re.compile(r"postgres|postgis|timescale|spilo|pgvector|pgbouncer|^pg(?:host|port|$)"),
    Engine.REDIS: re.compile(r"redis|valkey|keydb|dragonfly"),
    Engine.MONGODB: re.compile(r"mongo"),
}
_ACCESSORY = re.compile(r"exporter|operator|admin|backup|client|commander|insight|express|sentinel")
_CLIENT_PROGRAM = re.compile(r"\b(psql|pg_dump|pgbench|mysqldump|mysql +-|redis-cli|valkey-cli|mongosh)")
_SERVER_PROGRAM = re.compile(
    r"entrypoint|mysqld\b|mariadbd|-server\b|mongod\b|pg_ctl|patroni|postgres +-[cD] \w*[=/]"
)
_ROLE_WORDS = frozenset(
    ["db", "database", "data", "primary", "master", "leader", "cluster", "server", "service", "main", "ha"]
)


@record
class DatabaseServer:
    workload: Workload
    engine: Engine

    @property
    def healthy(self) -> bool:
        return bool(self.workload.pods) and all(map(is_ready, self.workload.pods))


def databases(view: View, namespace: str) -> list[DatabaseServer]:
    return view.derived(_find, namespace)


def engine_named(text: str) -> Engine | None:
    return next((engine for engine, product in _PRODUCTS.items() if product.search(text.lower())), None)


def named_alike(
    client: Workload, secrets: Sequence[str], candidates: Sequence[DatabaseServer]
) -> list[DatabaseServer]:
    """Those that are named for the client, for one of its Secrets or for its release."""
    release = [
        labels_of(client.template).get(f"app.kubernetes.io/{key}", "") for key in ("instance", "part-of")
    ]
    own = {word for name in (client.name, *secrets, *release) for word in _telling_words(name)}
    scores = [len(own & _telling_words(database.workload.name)) for database in candidates]
    return [database for database, score in zip(candidates, scores, strict=True) if 0 < score == max(scores)]


def _telling_words(name: str) -> set[str]:
    kept = (word for word in words(name) if word not in _ROLE_WORDS and not engine_named(word))
    return {word.removesuffix("db").removesuffix("s") or word for word in kept}


def _find(view: View, namespace: str) -> list[DatabaseServer]:
    found = ((workload, _engine_of(workload)) for workload in inventory(view, namespace).workloads)
    return [DatabaseServer(workload, engine) for workload, engine in found if engine]


def _engine_of(workload: Workload) -> Engine | None:
    """By the main container: a database or its proxy beside an application does not make it one."""
    if workload.kind in ("Job", "CronJob") or not workload.containers:
        return None
    served = (container for container in workload.containers if not container["name"].endswith("proxy"))
    container = next(served, workload.containers[0])
    image = container.get("image", "").partition("@")[0].rpartition("/")[2].partition(":")[0]
    ports = [port.get("containerPort") for port in dig(container, "ports", default=[])]
    by_port = next((PORTS[port] for port in ports if port in PORTS), None)
    command = command_line(container)
    # A database's image is also the handiest one for its command-line client.
    client = _CLIENT_PROGRAM.search(command) and not _SERVER_PROGRAM.search(command)
    return by_port or (None if client or _ACCESSORY.search(image) else engine_named(image))
