import pytest

from sreagent.contracts.finding import Strength
from tests.support.signals import app, causes, from_secret, log, run, shop, stated

SERVERS = {
    "mysql": app("store", port=3306, image="mysql:8", cluster_ip="10.96.0.9"),
    "postgres": app("store", port=5432, image="postgres:16", cluster_ip="10.96.0.9"),
    "redis": app("store", port=6379, image="valkey:8", cluster_ip="10.96.0.9"),
}
LINK_FAILURE = "com.mysql.cj.jdbc.exceptions.CommunicationsException: Communications link failure"
READ_ONLY = "SQLException: The MySQL server is running with the --read-only option so it cannot execute this"


def client(name="orders", **options):
    return app(name, container=from_secret(f"{name}-login"), **options)


@pytest.mark.parametrize(
    ("engine", "line"),
    [
        ("mysql", "Error 1045 (28000): Access denied for user 'orders'@'10.0.0.4' (using password: YES)"),
        ("postgres", 'pq: password authentication failed for user "orders"'),
        ("redis", "WRONGPASS invalid username-password pair or user is disabled."),
        ("redis", "NOAUTH Authentication required."),
    ],
)
def test_a_refused_login_is_the_clients_fault(engine, line):
    result = run("database-login", SERVERS[engine], client(ready=False), logs={"orders": log(line)})
    assert causes(result) == [("database-auth-failed", "orders")]
    assert stated(result)[0].facts["secret"] == "orders-login"
    assert stated(result)[0].facts["database"] == "store"


HOST_RULE = 'FATAL: no pg_hba.conf entry for host "10.0.0.4", user "orders"'
STORE = {"DATABASE_URL": "postgres://store:5432/shop"}


@pytest.mark.parametrize(
    ("engine", "line"),
    [
        ("postgres", HOST_RULE),
        ("mysql", "ERROR 1130 (HY000): Host '10.0.0.4' is not allowed to connect to this MySQL server"),
        ("redis", "error: DENIED Redis is running in protected mode because protected mode is enabled"),
    ],
)
def test_access_rules_that_shut_out_a_running_client_are_the_servers_fault(engine, line):
    result = run("database-login", SERVERS[engine], client(), logs={"orders": log(line)})
    assert causes(result) == [("database-refuses-clients", "store")]


def test_a_lone_new_client_that_the_rules_refuse_is_suspected_and_its_secret_is_not():
    result = run("database-login", SERVERS["postgres"], client(age=2), logs={"orders": log(HOST_RULE)})
    assert causes(result) == [("database-auth-failed", "orders")]
    assert "Secret" not in stated(result)[0].summary


@pytest.mark.parametrize(
    ("others", "blamed"),
    [
        ([client("stock", env=STORE)], {"store"}),
        ([app("stock", env=STORE, container=from_secret("orders-login"))], {"orders", "stock"}),
        ([client("stock", env=STORE), client("served", env=STORE)], {"orders", "stock"}),
    ],
    ids=["all at once", "they share a Secret", "another is served"],
)
def test_a_server_that_refuses_every_login_at_once_is_blamed(others, blamed):
    logs = dict.fromkeys(("orders", "stock"), log("error: password authentication failed for user x"))
    result = run("database-login", SERVERS["postgres"], client(env=STORE), *others, logs=logs)
    assert {name for _, name in causes(result)} == blamed


def test_the_server_names_a_silent_client_by_its_address_and_not_its_own_agent():
    refusals = log(
        "[Note] Access denied for user 'o'@'10.0.0.4'", "[Note] Access denied for user 'root'@'::1'"
    )
    objects = (SERVERS["mysql"], client(ready=False, ip="10.0.0.4"))
    result = run("database-login", *objects, logs={"store": refusals, "orders": ""})
    assert causes(result) == [("database-auth-failed", "orders")]


def test_a_refusal_from_before_the_pod_held_the_address_is_not_its_own():
    refusals = log("[Note] Access denied for user 'o'@'10.0.0.4'", minutes_ago=8)
    objects = (SERVERS["mysql"], client(ready=False, ip="10.0.0.4", age=4))
    assert causes(run("database-login", *objects, logs={"store": refusals})) == []


def test_a_caller_that_passes_the_error_on_is_not_blamed():
    logs = dict.fromkeys(("web", "orders"), log('error: password authentication failed for user "orders"'))
    web = app("web", env={"ORDERS_URL": "http://orders:8080"})
    assert causes(run("database-login", SERVERS["postgres"], client(), web, logs=logs)) == [
        ("database-auth-failed", "orders")
    ]


@pytest.mark.parametrize(
    ("check", "engine", "line"),
    [
        ("database-writes", "mysql", READ_ONLY),
        (
            "database-writes",
            "mysql",
            "Error 1290 (HY000): The MySQL server is running with the --super-read-only option",
        ),
        ("database-writes", "mysql", "WARN SqlExceptionHelper : SQL Error: 1290, SQLState: HY000"),
        ("database-writes", "postgres", "cannot execute INSERT in a read-only transaction"),
        ("database-writes", "redis", "READONLY You can't write against a read only replica."),
        ("database-connections", "mysql", "(1040, 'Too many connections')"),
        ("database-connections", "postgres", "FATAL:  sorry, too many clients already"),
        ("database-connections", "postgres", "remaining connection slots are reserved for superusers"),
        ("database-connections", "redis", "ERR max number of clients reached"),
    ],
)
def test_a_refusal_of_every_client_is_the_servers_fault(check, engine, line):
    result = run(check, SERVERS[engine], client(), logs={"orders": log(line)})
    cause = "database-read-only" if check == "database-writes" else "database-connections-exhausted"
    assert causes(result) == [(cause, "store")]
    assert shop("orders") in stated(result)[0].explains


def test_of_two_servers_the_one_named_for_the_client_is_taken_as_a_guess():
    servers = [app(name, port=3306, image="percona:8") for name in ("authdb-mysql", "salesdb-mysql")]
    result = run("database-writes", *servers, client("sales-orders"), logs={"sales-orders": log(READ_ONLY)})
    assert causes(result) == [("database-read-only", "salesdb-mysql")]
    assert stated(result)[0].strength is Strength.CORROBORATING


def test_a_visible_address_outweighs_a_likeness_of_names():
    servers = [app(name, port=3306, image="mysql:8") for name in ("main", "orders-db")]
    orders = app("orders", env={"DB_URL": "jdbc:mysql://main:3306/orders"})
    result = run("database-writes", *servers, orders, logs={"orders": log(READ_ONLY)})
    assert causes(result) == [("database-read-only", "main")]
    assert stated(result)[0].strength is Strength.DIRECT


def test_a_managed_server_is_named_by_its_host_with_the_command_that_shows_it():
    orders = app("orders", env={"MYSQL_HOST": "db.eu.example.com"})
    result = run("database-writes", SERVERS["mysql"], orders, logs={"orders": log(READ_ONLY)})
    assert causes(result) == [("database-read-only", "db.eu.example.com")]
    assert any("@@read_only" in gap.command for gap in result.gaps)


@pytest.mark.parametrize(("later", "expected"), [("", 1), (log("INFO saved", minutes_ago=2), 0)])
def test_an_old_refusal_stands_only_until_the_client_works_on(later, expected):
    logs = {"orders": log(READ_ONLY, minutes_ago=15) + later}
    assert len(causes(run("database-writes", SERVERS["mysql"], client(), logs=logs))) == expected


@pytest.mark.parametrize(("name", "expected"), [("store", 1), ("store-replica", 0)])
def test_a_lone_server_that_is_set_read_only(name, expected):
    server = app(name, port=3306, image="mysql:8", container={"args": ["--read-only=ON"]})
    orders = app("orders", env={"DB_HOST": name})
    assert len(causes(run("database-writes", server, orders, logs={"orders": ""}))) == expected


def test_a_server_that_cannot_save_is_left_to_the_volume_checks():
    logs = {
        "orders": log("MISCONF Redis is configured to save RDB snapshots, but it's unable to persist"),
        "store": log("Write error saving DB on disk: No space left on device"),
    }
    assert causes(run("database-writes", SERVERS["redis"], client(), logs=logs)) == []


def test_a_clients_own_pool_running_dry_is_not_the_server():
    line = "ERROR HikariPool-1 - Connection is not available, request timed out after 30000ms"
    assert causes(run("database-connections", SERVERS["mysql"], client(), logs={"orders": log(line)})) == []


def test_without_logs_nothing_is_ruled_out():
    result = run("database-login", SERVERS["mysql"], client(ready=False))
    assert not result.conclusive
    assert any(gap.command.startswith("kubectl logs") for gap in result.gaps)


def test_a_hidden_port_is_inferred_when_one_client_alone_cannot_connect():
    result = run("database-port", SERVERS["mysql"], client(ready=False), logs={"orders": log(LINK_FAILURE)})
    assert causes(result) == [("database-wrong-port", "orders")]
    assert stated(result)[0].strength is Strength.CORROBORATING


@pytest.mark.parametrize(
    ("objects", "logs"),
    [
        ([app("store", port=3306, ready=False), client(ready=False)], {}),
        ([SERVERS["mysql"], client(ready=False), client("bills", ready=False)], {"bills": log(LINK_FAILURE)}),
        (
            [SERVERS["mysql"], client(ready=False)],
            {"orders": log(LINK_FAILURE, "UnknownHostException: store")},
        ),
        ([SERVERS["mysql"], app("orders", ready=False, env={"DB_ADDR": "store:3306"})], {}),
        ([SERVERS["mysql"], client()], {"orders": log(LINK_FAILURE, times=1)}),
    ],
    ids=["server down", "every client", "name unresolved", "port seen to be right", "one hiccup"],
)
def test_no_wrong_port_is_inferred(objects, logs):
    assert causes(run("database-port", *objects, logs={"orders": log(LINK_FAILURE)} | logs)) == []


@pytest.mark.parametrize(
    ("engine", "line"),
    [
        ("mysql", "Error: connect ECONNREFUSED 10.96.0.9:3307"),
        ("postgres", 'connection to server at "store" (10.96.0.9), port 5433 failed: Connection refused'),
        ("redis", "dial tcp 10.96.0.9:6380: i/o timeout"),
    ],
)
def test_a_logged_port_is_held_against_the_service(engine, line):
    result = run("addresses", SERVERS[engine], client(ready=False), logs={"orders": log(line)})
    assert causes(result) == [("database-wrong-port", "orders")]


def test_a_client_that_runs_from_its_databases_image_is_no_server():
    refused = log(
        'psql: error: connection to server at "db" failed: FATAL: password authentication failed for user "a"'
    )
    loop = {
        "command": ["sh", "-c", "while sleep 10; do psql -h db -U postgres -c 'select 1'; done"],
        "ports": [],
    }
    client = app("invoices", image="postgres:15", port=None, container=loop | from_secret("login"))
    result = run(
        "database-login", client, app("db", image="postgres:15", port=5432), logs={"invoices": refused}
    )
    assert causes(result) == [("database-auth-failed", "invoices")]
    assert "Secret login" in result.findings[0].summary
