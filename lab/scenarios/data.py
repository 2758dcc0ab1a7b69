"""The database, and a cache that lives in another namespace."""

from lab.api import Object
from lab.manifests import deployment, service
from lab.recording import alerts
from lab.recording.application import NAMESPACE, SHARED, env, from_secret, image, memory, secret
from lab.recording.scenario import Family
from lab.recording.stage import DAY, Stage
from lab.scenarios import distractions

database = Family("database", "dev", "database", leaky=True)
cache = Family("shared-cache", "holdout")


@database.fault("database-auth-failed", "booking", stack="database")
def client_given_an_old_login(stage: Stage) -> Object:
    stage.create(secret("booking-login", password="bell-and-basket"))
    stage.release("booking", env=[from_secret("DB_PASSWORD", "booking-login")])
    stage.elapse(11)
    return alerts.errors(stage)


@database.fault("database-wrong-port", "fares", stack="jvm", difficulty="medium")
def client_dials_the_poolers_port(stage: Stage) -> Object:
    stage.release("fares", env=env(DATABASE_URL="jdbc:postgresql://ledger-db:6432/rentals"))
    stage.elapse(11)
    return alerts.vague(stage, alerts.errors(stage))


@database.fault("database-read-only", "ledger-db", stack="database", difficulty="medium")
def database_left_read_only(stage: Stage) -> Object:
    stage.release("ledger-db", "statefulsets", args=["-c", "default_transaction_read_only=on"])
    stage.elapse(11)
    return alerts.errors(stage)


@database.fault("database-connections-exhausted", "ledger-db", stack="database", difficulty="hard")
def pools_outgrow_the_database(stage: Stage) -> Object:
    stage.release("ledger-db", "statefulsets", args=["-c", "max_connections=30"])
    stage.elapse(6 * DAY)
    stage.scale("booking", 2)
    stage.elapse(11)
    return alerts.errors(stage)


@database.fault("database-read-only", "ledger-db", stack="database", difficulty="hard", data="conflicting")
def read_only_after_a_login_scare(stage: Stage) -> Object:
    """The logs also hold refused logins, from a mistake that was put right before the page."""
    stage.create(secret("fares-login", password="bell-and-basket"))
    stage.release("fares", env=[from_secret("DB_PASSWORD", "fares-login")])
    stage.elapse(1)
    stage.release("ledger-db", "statefulsets", args=["-c", "default_transaction_read_only=on"])
    stage.elapse(5)
    stage.release("fares", env=[from_secret("DB_PASSWORD")])
    stage.elapse(9)
    return alerts.vague(stage)


@database.fault("database-auth-failed", "fares", stack="jvm", noise="yes", difficulty="hard")
def old_login_beside_a_crashing_release(stage: Stage) -> Object:
    """Two faults at once. booking's new pod crashes, but its old one serves; fares explains the errors."""
    stage.release("booking", image=image("booking:4.2.0"))
    stage.elapse(40)
    stage.telemetry.other_alerts.append(alerts.crash_looping(stage, "booking"))
    stage.create(secret("fares-login", password="bell-and-basket"))
    stage.release("fares", env=[from_secret("DB_PASSWORD", "fares-login")])
    stage.elapse(11)
    return alerts.errors(stage)


@database.lookalike(stack="database")
def database_restarted_and_recovered(stage: Stage) -> Object:
    stage.scale("ledger-db", 0, "statefulsets")
    stage.elapse(5)
    page = alerts.errors(stage)
    stage.scale("ledger-db", 1, "statefulsets")
    return distractions.passed(stage, page, 20)


def _share_cache(stage: Stage) -> None:
    redis = deployment("rate-cache", "redis:7.4.1", port=6379, memory="512Mi")
    redis["spec"]["strategy"] = {"type": "Recreate"}
    stage.create(redis, service("rate-cache", 6379), namespace=SHARED)
    stage.release("fares", env=env(CACHE_URL=f"redis://rate-cache.{SHARED}.svc.cluster.local:6379"))
    stage.telemetry.topology[NAMESPACE]["fares"].append(f"rate-cache.{SHARED}")
    stage.elapse(4 * DAY)


@cache.fault("oom-killed", "rate-cache", reach="other-namespace", stack="database", difficulty="hard")
def shared_cache_out_of_memory(stage: Stage) -> Object:
    _share_cache(stage)
    stage.lab.set_container(SHARED, "rate-cache", resources=memory("128Mi"))
    stage.elapse(13)
    return alerts.errors(stage)


@cache.fault("scaled-to-zero", "rate-cache", reach="other-namespace", change="unrelated", difficulty="hard")
def shared_cache_switched_off(stage: Stage) -> Object:
    _share_cache(stage)
    distractions.harmless_release(stage)
    stage.scale("rate-cache", 0, namespace=SHARED)
    stage.elapse(11)
    return alerts.vague(stage, alerts.errors(stage))


@cache.fault(
    "service-wrong-target-port",
    "rate-cache",
    reach="other-namespace",
    stack="network",
    difficulty="hard",
    data="stale-topology",
)
def shared_cache_missing_from_the_topology(stage: Stage) -> Object:
    _share_cache(stage)
    stage.telemetry.topology[NAMESPACE]["fares"].pop()
    stage.patch("services", "rate-cache", {"spec": {"ports": [{"port": 6379, "targetPort": 6380}]}}, SHARED)
    stage.elapse(11)
    return alerts.errors(stage)


@cache.lookalike(reach="other-namespace", stack="database")
def shared_cache_came_back(stage: Stage) -> Object:
    _share_cache(stage)
    stage.scale("rate-cache", 0, namespace=SHARED)
    stage.elapse(5)
    page = alerts.errors(stage)
    stage.scale("rate-cache", 1, namespace=SHARED)
    return distractions.passed(stage, page, 20)
