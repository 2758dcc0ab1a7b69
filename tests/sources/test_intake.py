import io
import json
from datetime import UTC, datetime

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from sreagent.contracts.alert import Alert
from sreagent.contracts.errors import UsageError
from sreagent.sources.intake import (
    MAX_PAGE_BYTES,
    alert_from_api,
    alert_to_api,
    page_to_webhook,
    parse_page,
    read_page,
)

START = datetime(2026, 3, 14, 3, 12, tzinfo=UTC)
END = datetime(2026, 3, 14, 3, 40, tzinfo=UTC)
LABELS = {"alertname": "KubePodCrashLooping", "namespace": "shop", "pod": "api-0"}
NOTES = {"summary": "api 重启 often"}
SOURCE = "http://prometheus:9090/graph?g0.expr=up%7Bjob%3D%22api%22%7D+%3D%3D+0&g0.tab=1"
# The fingerprint is the one that a real Alertmanager gives these labels.
ALERT = Alert("KubePodCrashLooping", LABELS, NOTES, START, None, "c7f0f0ad16fc1a26", 'up{job="api"} == 0')
ENTRY = {"labels": LABELS, "annotations": NOTES, "startsAt": "2026-03-14T03:12:00Z", "generatorURL": SOURCE}
WEBHOOK = {"version": "4", "status": "firing", "alerts": [ENTRY | {"endsAt": "0001-01-01T00:00:00Z"}]}
LISTED = ENTRY | {"status": {"state": "active"}, "endsAt": "2026-03-14T03:16:00Z"}
TEMPLATE = f"""Labels:
 - alertname = KubePodCrashLooping
 - namespace = shop
 - pod = api-0
Annotations:
 - summary = api 重启 often
Source: {SOURCE}
"""


def parse(data):
    return parse_page(data if isinstance(data, str) else json.dumps(data), "input")


def only(data):
    (alert,) = parse(data).alerts
    return alert


def shouted(data):
    if isinstance(data, list):
        return [shouted(item) for item in data]
    return {key.upper(): shouted(item) for key, item in data.items()} if isinstance(data, dict) else data


FORMS = {
    "webhook": (WEBHOOK, "alertmanager"),
    "Grafana": (WEBHOOK | {"orgId": 1, "title": "[FIRING:1] other", "state": "alerting"}, "grafana"),
    "API list": ([LISTED], "alertmanager"),
    "API groups": ([{"labels": {"namespace": "shop"}, "alerts": [LISTED]}], "alertmanager"),
    "one alert": (ENTRY, "file"),
    "upper case": (shouted(WEBHOOK | {"status": "FIRING"}), "alertmanager"),
    "nulls": (ENTRY | {"endsAt": None, "status": "", "labels": LABELS | {"a": None, "b": ""}}, "file"),
    "common labels": ({"commonLabels": LABELS, "alerts": [ENTRY | {"labels": None}, None]}, "alertmanager"),
    "flat": (LABELS | NOTES | {"starts_at": 1773457920, "expr": ALERT.expression}, "file"),
    "YAML": ("# saved\n---\n" + yaml.safe_dump(ENTRY, allow_unicode=True), "file"),
    "YAML webhook": (yaml.safe_dump(WEBHOOK), "alertmanager"),
    "flat YAML": (yaml.safe_dump(LABELS | NOTES | {"startsAt": START, "generatorURL": SOURCE}), "file"),
    "fenced": (f"```json\n{json.dumps(ENTRY)}\n```", "file"),
    "template": (f"{TEMPLATE}Started: 2026-03-14 03:12:00 +0000 UTC", "text"),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_alert(form, encoding):
    data, sender = FORMS[form]
    text = data if isinstance(data, str) else json.dumps(data, indent=2, ensure_ascii=False)
    page = read_page(io.BytesIO(text.replace("\n", "\r\n").encode(encoding)), "input")
    assert (page.alerts, page.origin) == ((ALERT,), sender)


@pytest.mark.parametrize(
    "spelling",
    [
        *(
            "2026-03-14T11:12:00+08:00",
            "2026-03-14t03:12:00.000000000z",
            "2026-03-14 03:12",
            "20260314T031200Z",
        ),
        *(
            "2026-03-14 04:12:00 +0100 CET m=+0.5",
            "Sat, 14 Mar 2026 03:12:00 GMT",
            "March 14, 2026 at 3:12 AM",
        ),
        *("2026/3/14 3:12:00", "14.03.2026 03:12", "3/14/2026 3:12:00 AM", "14/03/2026 04:12 +01:00"),
        *("Sat Mar 14 03:12:00 UTC 2026", "Sat 14 Mar 2026 03:12:00 AM UTC", "March 14th, 2026 3:12am"),
        *("2026年3月14日 03:12", "2026-03-14T04:12:00+01:00[Europe/Berlin]"),
        *(1773457920, 1773457920000, "1773457920.0"),
    ],
)
def test_date_spellings(spelling):
    assert only(ENTRY | {"startsAt": spelling}).starts_at == START


@pytest.mark.parametrize(
    ("fields", "resolved_at"),
    [
        ({"status": "Resolved", "endsAt": "2026-03-14T03:40:00Z"}, END),
        ({"endsAt": "2020-01-01T00:00:00Z"}, datetime(2020, 1, 1, tzinfo=UTC)),
        ({"endsAt": "9999-01-01T00:00:00Z"}, None),
        ({"status": "firing", "endsAt": "2020-01-01T00:00:00Z"}, None),
        ({"status": {"state": "suppressed"}, "endsAt": "2020-01-01T00:00:00Z"}, None),
    ],
)
def test_when_an_alert_is_resolved(fields, resolved_at):
    assert alert_from_api(ENTRY | fields).resolved_at == resolved_at


def test_label_values_keep_their_spelling():
    expected = {"v": "1.10", "code": "500", "on": "true", "Team": "no"}
    assert only('{"labels": {"v": 1.10, "code": 500, "on": true, "Team": "no"}}').labels == expected
    assert only("x: &x {v: 1.10}\nlabels: {<<: *x, code: 500, on: true, Team: no, a: ~}").labels == expected


def test_several_documents_are_one_page():
    assert parse(f"{json.dumps(ENTRY)}\n{json.dumps(ENTRY)}").alerts == (ALERT, ALERT)


def test_prometheus_leaves_out_what_is_only_pending():
    firing = {"labels": LABELS, "state": "firing", "activeAt": "2026-03-14T03:12:00Z", "value": "1e+00"}
    pending = {"labels": {"alertname": "Later"}, "state": "pending"}
    alert = only({"status": "success", "data": {"alerts": [pending, firing]}})
    assert (alert.labels, alert.starts_at, alert.fingerprint) == (LABELS, START, ALERT.fingerprint)


def test_legacy_grafana():
    matches = [{"value": 9, "tags": {"pod": "api-0"}}, {"value": 7, "tags": None}]
    webhook = {"ruleName": "High load", "state": "alerting", "message": "Slow", "tags": {"namespace": "shop"}}
    first, second = parse(webhook | {"evalMatches": matches}).alerts
    assert first.labels == {"alertname": "High load", "namespace": "shop", "pod": "api-0"}
    assert (second.name, second.summary, second.resolved_at) == ("High load", "Slow", None)
    assert only(webhook | {"state": "ok", "evalMatches": []}).resolved_at


def pagerduty(kind, **data):
    incident = {"id": "Q1", "created_at": "2026-03-14T03:12:00Z", "service": {"summary": "Checkout"}} | data
    return {"event": {"event_type": kind, "occurred_at": "2026-03-14T03:40:00Z", "data": incident}}


def test_pagerduty():
    page = parse(pagerduty("incident.triggered", title="[FIRING:1] HighErrorRate shop (critical)"))
    labels = {"alertname": "HighErrorRate", "pagerduty_service": "Checkout"}
    notes = {"summary": "[FIRING:1] HighErrorRate shop (critical)"}
    assert (page.origin, page.alerts) == (
        "pagerduty",
        (Alert("HighErrorRate", labels, notes, START, None, "Q1"),),
    )
    assert only(pagerduty("incident.resolved", title="[FIRING:1] A")).resolved_at == END
    assert only(pagerduty("incident.annotated", incident={"summary": "api is down"})).summary == "api is down"
    detailed = pagerduty(
        "incident.triggered", title="x", custom_details={"firing": TEMPLATE, "num_firing": 1}
    )
    assert only(detailed).labels == LABELS | {"pagerduty_service": "Checkout"}
    assert only(pagerduty("incident.triggered", title="x", body={"details": LABELS})).name == ALERT.name


@pytest.mark.parametrize(
    "text",
    [
        'ALERTS{alertname="KubePodCrashLooping", namespace="shop", pod="api-0"}',
        '{alertname="KubePodCrashLooping",namespace="shop",pod="api-0"}',
        'KubePodCrashLooping{namespace="shop", pod="api-0"}',
        "alertname=KubePodCrashLooping namespace=shop, pod='api-0'",
        "[FIRING:1] KubePodCrashLooping (namespace=shop pod=api-0)",
        "Alert name: KubePodCrashLooping\nNamespace: shop\nPod: api-0\nSummary: it fails: often",
        "<http://am/#/alerts|[FIRING:1] KubePodCrashLooping>\n*Alert:* It fails - `critical`\n*Details:*\n"
        "  • *namespace:* `shop`\n  • *pod:* `api-0`",
        "Subject: [FIRING:1] KubePodCrashLooping shop\nFrom: am\n\n[1] Firing\nLabels\n"
        "alertname = KubePodCrashLooping\nnamespace = shop\npod = api-0\nAnnotations\nhint = x\nSource",
        "**Firing**\n\nValue: A=1\n" + TEMPLATE + "Silence: http://grafana/silence?matcher=a%3Db",
        "alertname=“KubePodCrashLooping” namespace=“shop” pod=“api-0”",
        "[FIRING:1]  (KubePodCrashLooping namespace=shop pod=api-0)",
        "alertname=\x1b[32mKubePodCrashLooping\x1b[0m namespace=shop pod=api-0",
        "&gt; alertname = KubePodCrashLooping\n&gt; namespace = shop\n&gt; pod = api-0",
    ],
)
def test_pasted_text(text):
    alert = only(text)
    assert (alert.name, alert.labels, alert.resolved_at) == (ALERT.name, LABELS, None)


def test_a_pasted_group():
    other = TEMPLATE.replace("api-0", "api-1")
    first, second = parse(
        f"[FIRING:1] KubePodCrashLooping\nAlerts Firing:\n{TEMPLATE}Alerts Resolved:\n{other}"
    ).alerts
    assert (first.labels, first.resolved_at, first.expression) == (LABELS, None, ALERT.expression)
    assert (second.labels["pod"], second.summary, bool(second.resolved_at)) == (
        "api-1",
        NOTES["summary"],
        True,
    )
    assert parse('{namespace="shop", pod="a"}\n{namespace="shop", pod="b"}').label_values("pod") == ("a", "b")
    assert only("[RESOLVED] TargetDown shop").resolved_at


@pytest.mark.parametrize(
    "words",
    [
        "checkout is slow",
        "[prod] checkout: 500s since 03:12",
        "[03:12] checkout is down",
        "error: cannot reach http://api/?a=b",
        "service: checkout is down",
        "PostgreSQL is down",
        "结账服务很慢",
        '"checkout" is down\nsince the release',
    ],
)
def test_plain_words(words):
    alert = only(f" {words}\n")
    assert (alert.name, alert.labels, alert.annotations) == ("", {}, {"summary": words})


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
REFUSED = {
    "empty": (" \n", "it is empty"),
    "cut off": (json.dumps(WEBHOOK)[:60], "not valid JSON at line 1"),
    "no first brace": (json.dumps(WEBHOOK)[1:], "not valid JSON"),
    "trailing comma": ('{\n"labels": {"a": "b"},\n}', "not valid JSON at line 3"),
    "Python": (repr(WEBHOOK), "not valid JSON"),
    "other JSON": ({"kind": "Pod", "metadata": {}}, r"not an alert.*\(it has kind, metadata\)"),
    "other YAML": ("kind: Pod\nmetadata:\n  labels: {a: b}", "not an alert"),
    "numbers": ("[1, 2]", "not an alert"),
    "null": ("null", "not an alert"),
    "empty object": ("{}", "not an alert"),
    "empty list": ("[]", "holds no alerts"),
    "empty webhook": ({"alerts": [], "commonLabels": {}}, "holds no alerts"),
    "alerts as text": ({"alerts": "x"}, "`alerts` must be a list"),
    "labels as list": ({"labels": ["a"]}, "labels must be a map"),
    "nested label": ({"labels": {"a": {"b": 1}}}, "label 'a' must have one value"),
    "error reply": ({"status": "error", "error": "timed\nout"}, "error reply.*timed out"),
    "ping": (pagerduty("pagey.ping"), "'pagey.ping' describes no incident"),
    "bad time": (ENTRY | {"startsAt": "soon"}, "startsAt 'soon' is not a time"),
    "unknown zone": (ENTRY | {"startsAt": "2026-03-14 03:12 CST"}, "is not a time"),
    "ambiguous date": (ENTRY | {"startsAt": "03/04/2026 03:12"}, "day first or month first"),
    "broken YAML": ("labels:\n  a: b\n c: d", "not valid YAML at line 3"),
    "Python tag": ("labels: !!python/object:os.system {}", "not valid YAML"),
    "alias bomb": (BOMB, "aliases expand"),
    "deep JSON": ("[" * 100_000, "nested too deeply"),
    "deep YAML": ("labels: " + "[" * 100_000, "nested too deeply"),
    "two YAML alerts in one": ("labels: {a: b}\nlabels: {a: c}", "already set on line 1; put `---`"),
    "web page": ("<!DOCTYPE html>\n<title>Sign in</title>", "a web page"),
    "amtool's table": ("Alertname  Starts At  Summary  State\nA  2026-03-14  x  active", "-o json"),
    "a dump": ('{\n  "kind": "NodeList"\n}\n==== START logs', "--output-directory"),
    "binary": ("a\0b", "binary data"),
    "long text": ("word " * 60_000, "256 KiB"),
    "many alerts": ([{"labels": {"a": "b"}}] * 2001, "2000 alerts"),
    "repeated notes": ({"commonAnnotations": {"a": "x" * 2**20}, "alerts": [ENTRY] * 9}, "4 MiB"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_input_gets_one_line_that_names_the_cause(case):
    data, cause = REFUSED[case]
    with pytest.raises(UsageError, match=f"^input: .*{cause}.*$"):
        parse(data)


def test_a_json_file_is_never_plain_words():
    with pytest.raises(UsageError, match="not valid JSON"):
        parse_page("502 Bad Gateway", "alert.json")


def test_reading_stops_at_the_limit():
    stream = io.BytesIO(b" " * 2 * MAX_PAGE_BYTES)
    with pytest.raises(UsageError, match="4 MiB"):
        read_page(stream, "input")
    assert stream.tell() == MAX_PAGE_BYTES + 1


def test_other_encodings_are_named():
    with pytest.raises(UsageError, match="not UTF-8"):
        read_page(io.BytesIO("café is down".encode("latin-1")), "input")


@pytest.mark.parametrize(
    "data",
    [
        "checkout is slow",
        pagerduty("incident.resolved", title="A is down"),
        [LISTED, {"labels": {"alertname": "B"}, "startsAt": "2026-03-14T03:12:00.123456789Z"}],
        ENTRY | {"status": "resolved", "endsAt": "2026-03-14T03:40:00Z"},
    ],
)
def test_what_is_written_reads_back_the_same(data):
    page = parse(data)
    assert parse(page_to_webhook(page)).alerts == page.alerts
    assert tuple(alert_from_api(alert_to_api(alert)) for alert in page.alerts) == page.alerts


KEYS = st.sampled_from(
    [*ENTRY, "alerts", "alertname", "status", "endsAt", "data", "event", "event_type", "title", "ruleName"]
)
SCALARS = st.none() | st.booleans() | st.floats() | st.text(max_size=5) | st.just("incident.resolved")
DOCUMENTS = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner))
LINES = st.lists(
    st.sampled_from([*TEMPLATE.splitlines(True), *'{}[]=:"*- \n', "[FIRING:1]", "Alert", "\ud800"])
)


@settings(max_examples=200)
@given(DOCUMENTS.map(json.dumps) | DOCUMENTS.map(yaml.safe_dump) | LINES.map("".join))
def test_any_input_gives_a_page_that_can_be_stored_or_a_usage_error(text):
    try:
        page = parse(text)
    except UsageError as error:
        assert str(error).isprintable()
    else:
        stored = json.dumps(page_to_webhook(page), ensure_ascii=False).encode()
        assert read_page(io.BytesIO(stored), "stored").alerts == page.alerts


def test_a_template_with_a_heading_and_a_summary_for_each_alert():
    block = "*Alert:* {}\n*Namespace:* {}\n*Summary:* it fails\n"
    page = parse("[FIRING:2]\n" + block.format("PodDown", "shop") + block.format("JobFailed", "bank"))
    assert [(alert.name, alert.labels["namespace"], alert.summary) for alert in page.alerts] == [
        ("PodDown", "shop", "it fails"),
        ("JobFailed", "bank", "it fails"),
    ]


@pytest.mark.parametrize(
    "details", [{"firing": [ENTRY]}, {"firing": json.dumps([ENTRY])}, {"firing": "1", "resolved": 0} | LABELS]
)
def test_pagerduty_details_hold_the_alerts_or_only_count_them(details):
    alert = only(pagerduty("incident.triggered", title="x", custom_details=details | {"num_firing": 1}))
    assert (alert.name, alert.labels) == (ALERT.name, LABELS | {"pagerduty_service": "Checkout"})


def test_grafanas_list_leaves_out_what_is_well():
    states = ("Normal", "Normal (NoData)", "Pending (Error)", "Alerting (NoData)")
    alerts = [{"labels": {"alertname": state}, "state": state} for state in states]
    assert only({"data": {"alerts": alerts}}).name == "Alerting (NoData)"
    assert only({"data": {"alerts": alerts[1:2]}}).resolved_at


def test_a_webhook_that_was_cut_short_says_by_how_much():
    assert [parse(WEBHOOK | {"truncatedAlerts": count}).omitted for count in (0, None, 40)] == [0, 0, 40]
