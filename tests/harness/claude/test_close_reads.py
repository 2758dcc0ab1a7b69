"""What an agent can read beyond a summary, and how far."""

import json
import re
from dataclasses import replace

import pytest
from jsonschema import Draft202012Validator

from sreagent import paths
from sreagent.contracts.clock import parse_time
from sreagent.contracts.finding import CheckResult
from sreagent.contracts.span import Span
from sreagent.contracts.tokens import CUT, count_tokens
from sreagent.harness.excerpts import field_at
from sreagent.harness.hosts.claude.objects import describe_objects
from sreagent.harness.hosts.claude.openings import opening
from sreagent.harness.hosts.claude.quotes import find_quote
from sreagent.harness.hosts.claude.spans import describe_spans
from sreagent.policy.registry import load_registry
from tests.support.cases import PLANTED_PASSWORD, workload, write_case
from tests.support.claude_host import proven
from tests.support.signals import ago

CHECKOUT = {"namespace": "shop", "workload": "checkout"}


def elsewhere(name, namespace):
    items = workload(name)
    for item in items:
        item["metadata"]["namespace"] = namespace
    return items


def test_a_config_file_is_read_by_line_to_its_end(tools_for, tmp_path):
    lines = [*(f"\tlocation /page{n} {{ }}" for n in range(100)), "a b " * 200 + "proxy_read_timeout 1s;"]
    data = {"nginx.conf": "\n".join(lines), "db.url": f"postgres://app:{PLANTED_PASSWORD}@db/shop"}
    config = {"kind": "ConfigMap", "metadata": {"name": "proxy", "namespace": "shop"}, "data": data}
    tools = tools_for(write_case(tmp_path / "case", extra=[config]))
    which = {"kind": "configmaps", "namespace": "shop", "name": "proxy"}

    pages = [tools.call("k8s.get", which).result]
    while "[goes on at line" in pages[-1]:
        pages.append(tools.call("k8s.get", which | {"line": int(pages[-1].split()[-3])}).result)
    whole = "\n".join(pages)
    assert all(f"location /page{n} " in whole for n in range(100)) and "proxy_read_timeout 1s" in whole
    assert 450 < max(map(count_tokens, pages)) <= 500 and PLANTED_PASSWORD not in whole
    part = tools.call("k8s.get", which | {"path": "data.nginx.conf", "line": 8}).result
    assert part.splitlines()[1] == "\tlocation /page7 { }"
    found = tools.call("evidence.excerpt", {"evidence": part.split()[0], "words": ["read_timeout"]}).result
    assert "nginx.conf:101" in found and "proxy_read_timeout 1s;" in found
    assert tools.call("evidence.excerpt", {"evidence": part.split()[0]}).result == part
    turned = {"evidence": pages[0].split()[0], "line": int(pages[0].split()[-3])}
    assert tools.call("evidence.excerpt", turned).result.splitlines()[1:] == pages[1].splitlines()[1:]


@pytest.mark.parametrize(
    ("path", "value"),
    [("c[web].x", 1), ("c.1.x", 2), ("c.x", [1, 2]), ("c[*].x", [1, 2]), ("['a.b/c']", 3), ("c.y", None)],
)
def test_field_paths(path, value):
    assert field_at({"c": [{"name": "web", "x": 1}, {"x": 2}], "a.b/c": 3}, path) == value


def test_lists_take_selectors_and_columns(tools_for, case):
    tools, pods = tools_for(case), {"kind": "pods", "namespace": "shop"}
    columns = ["spec.containers.resources.limits.memory", "spec.priority"]
    listed = tools.call("k8s.list", pods | {"selector": "app!=catalog,app", "columns": columns}).result
    assert listed.splitlines()[1:] == ['checkout-rev2-x | ["64Mi"] | <none>']
    assert "is not key=value" in tools.call("k8s.list", pods | {"selector": "a in (b)"}).result


def test_logs_by_workload_time_words_and_neighbours(tools_for, tmp_path):
    log = "".join(f"{ago(9 - n)} {'ERROR no stock' if n % 4 == 0 else f'INFO step {n}'}\n" for n in range(9))
    tools = tools_for(write_case(tmp_path / "case", log=log))

    kinds = tools.call("logs.read", CHECKOUT).result.splitlines()[1:]
    assert kinds[0] == f"{ago(1)[11:19]} ERROR no stock [3 alike, first at {ago(9)[11:19]}]"
    asked = {"words": ["stock"], "since": ago(6)[11:19], "until": ago(3), "around": 1}
    heading, *lines = tools.call("logs.read", CHECKOUT | asked).result.splitlines()
    assert "1 lines match" in heading
    assert [line[9:] for line in lines[:3]] == ["INFO step 3", "ERROR no stock", "INFO step 5"]
    as_for_kubectl = {"workload": "deploy/checkout", "words": ["stock"], "since": "6m"}
    assert "2 lines match" in tools.call("logs.read", CHECKOUT | as_for_kubectl).result
    assert "is not a time" in tools.call("logs.read", CHECKOUT | {"since": "noon"}).result


def test_json_logs_are_short_and_timed_and_an_empty_log_says_so(tools_for, tmp_path):
    at = parse_time(ago(1))
    record = {
        "level": 50,
        "time": int(at.timestamp()) * 1000,
        "trace_id": "abc123",
        "err": "EMFILE",
        "msg": "no",
    }
    case = write_case(tmp_path / "case", log=json.dumps(record) + "\n")
    (case / "snapshot/shop/catalog-rev2-x/logs.txt").write_text("")
    tools = tools_for(case)

    note, short = tools.call("logs.read", CHECKOUT | {"words": ["EMFILE"]}).result.splitlines()
    assert short == f"{at:%H:%M:%S} ERROR no err=EMFILE"
    quote = find_quote(tools.run, note.split()[0], short)
    assert (quote.at, quote.shows_problem, quote.is_in(json.dumps(record))) == (at, True, True)
    assert '"trace_id": "abc123"' in tools.call("logs.read", CHECKOUT | {"words": ["abc123"]}).result
    assert tools.call("logs.read", CHECKOUT | {"workload": "catalog"}).result.endswith("the log is empty")


def test_an_endpoint_slice_shows_its_addresses():
    endpoints = [{"addresses": ["10.1.0.7"]}, {"addresses": ["10.1.0.8"], "conditions": {"ready": False}}]
    served = {
        "kind": "EndpointSlice",
        "metadata": {"name": "web-x"},
        "endpoints": endpoints,
        "ports": [{"port": 80}],
    }
    empty = served | {"metadata": {"name": "db-x"}, "endpoints": None, "ports": None}
    assert describe_objects([served, empty]) == (
        "2 found, 2 unhealthy",
        ["web-x 1/2 addresses ready 10.1.0.7 port 80", "db-x 0/0 addresses ready"],
    )


def test_a_recording_answers_the_alerts_query_without_its_threshold(tools_for):
    tools = tools_for(paths.bundled("evals", "real", "fresh", "consumer-reads-another-database"))
    measure = "max by (namespace, queue) (queue_depth)"
    assert "from 0 to 47" in tools.call("metrics.query", {"expression": measure}).result
    assert tools.call("metrics.query", {"expression": f"{measure} > 99"}).failed


def test_traces_show_where_the_time_goes():
    spans = []
    for second, query in enumerate([0.01, 0.01, 0.01, 2, 2, 2]):
        here = {"trace_id": str(second), "namespace": "shop", "start": second}
        spans.append(
            Span(**here, span_id="a", parent_id="", service="web", name="GET", duration=query + 0.005)
        )
        spans.append(Span(**here, span_id="b", parent_id="a", service="api", name="SELECT", duration=query))
    assert describe_spans(spans, "")[1] == [
        "api SELECT: 6x, 10 -> 2000 ms, slower, longest 2000",
        "web GET: 6x, 5 -> 5 ms, longest 5",
    ]


def test_the_timeline_and_history_wait_for_phase_b(tools_for, case):
    tools = tools_for(case)
    old = {"kind": "replicasets", "namespace": "shop", "name": "checkout-rev1"}
    assert "is locked" in tools.call("changes.list", {}).result and tools.call("k8s.get", old).failed
    assert tools.run.gaps == []
    tools.call("plan.exhaust", {"reason": "a test"})
    assert "512Mi" in tools.call("changes.list", {}).result and "512Mi" in tools.call("k8s.get", old).result


def test_a_namespace_opens_once_evidence_names_it(tools_for, tmp_path, workspace):
    extra = [*elsewhere("ledger", "bank"), *elsewhere("vault", "secrets")]
    tools = tools_for(write_case(tmp_path / "case", extra=extra, log="see ledger in namespace=bank\n"))
    bank = {"kind": "pods", "namespace": "bank"}

    assert tools.call("k8s.list", bank).failed
    assert "outside this incident's scope" in str(tools.run.gaps[0])
    tools.call("logs.read", CHECKOUT | {"words": ["namespace=secrets"]})
    assert tools.call("k8s.list", bank | {"namespace": "secrets"}).failed
    naming = tools.call("logs.read", CHECKOUT | {"words": ["ledger"]}).result.split()[0]
    assert "ledger-rev2-x" in tools.call("k8s.list", bank).result
    (record,) = [one for one in workspace.audit.records() if one.event == "scope.widened"]
    assert (record.fields["namespace"], record.fields["evidence"]) == ("bank", naming)


def test_every_tool_schema_has_only_known_keywords():
    """In YAML's flow style, an unquoted comma turns the rest of a description into a key."""
    known = {*Draft202012Validator.VALIDATORS, "description", "title", "default"}

    def check(schema):
        assert set(schema) <= known
        for inner in (*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])):
            check(inner)

    for action in load_registry().values():
        Draft202012Validator.check_schema(action.input)
        check(action.input)


def test_the_opening_has_whole_findings_and_a_metric_reopens_with_its_numbers(tools_for):
    tools = tools_for(paths.bundled("evals", "real", "dev", "migration-holds-a-table-lock"))
    run = tools.run
    many = (replace(run.findings[0].finding, summary=f"Finding {n} is long. " * 9) for n in range(20))
    run.keep(CheckResult("planted", tuple(many), (), conclusive=True))
    assert run.summary_of("planted").endswith(CUT)
    start = opening(run, "Go.", [], None, 30_000)
    assert CUT not in start and all(found.summary in start for found in run.findings)

    measure = next(found.id for found in run.findings if found.origin == "alert-expression")
    for asked in ({}, {"words": ["gateway"]}):
        result = tools.call("evidence.excerpt", {"evidence": measure, **asked}).result
        assert re.search(r"to 18:22:13: [\d. ]+ 3\.98 [\d. ]+ 2\.44$", result, re.MULTILINE)


def test_a_slightly_wrong_read_works_or_says_what_to_change(tools_for, tmp_path):
    tools = tools_for(write_case(tmp_path / "case", log=f"{ago(2)} FATAL one\n{ago(1)} ERROR two\n"))

    def logs(**given):
        return tools.call("logs.read", {"namespace": "shop", "workload": "checkout", **given}).result

    def listed(column):
        return tools.call("k8s.list", {"kind": "deployments.apps", "columns": [column]}).result

    either = logs(words=["fatal|error"], container="")
    assert "FATAL one" in either and "ERROR two" in either
    assert "write a|b for either" in logs(words=["fatal", "error"])
    assert "did you mean 'checkout'?" in logs(workload="chekout")
    containers = "spec.template.spec.containers"
    assert "64Mi" in listed(f"{{.{containers}[*].resources.limits.memory}}")
    assert "64Mi" in listed(f'{containers}[?(@.name=="checkout")].resources.limits.memory')
    assert "check that path" in listed(f"{containers}.limits.memory")


def test_a_cause_in_a_second_namespace_reaches_the_verdict(tools_for, tmp_path):
    log = f"{ago(1)} INFO using ledger.bank.svc\n"
    case = write_case(tmp_path / "case", oom=False, extra=elsewhere("ledger", "bank"), log=log)
    (case / "snapshot/bank/ledger-rev2-x").mkdir()
    (case / "snapshot/bank/ledger-rev2-x/logs.txt").write_text(f"{ago(1)} ERROR tax table 2031 is empty\n")
    tools = tools_for(case)
    tools.call("plan.exhaust", {"reason": "a test"})
    tools.call("logs.read", CHECKOUT)
    read = tools.call("logs.read", {"namespace": "bank", "workload": "ledger"}).result.split()[0]

    for name in ("bank/ledger", "ledger", "ledger.bank.svc", "ledger.bank"):
        claim = proven(read, "tax table 2031 is empty") | {"object": name}
        said = tools.call("plan.conclude", {"verdict": "fault", "candidates": [claim]}).result
        assert said.startswith("Accepted: fault") and tools.run.judgement.candidates[0].place == "bank/ledger"
