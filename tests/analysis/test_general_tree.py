from datetime import timedelta

import pytest

from sreagent.analysis.metrics.alert_rules import parse_rule, still_firing
from sreagent.contracts.alert import Alert
from sreagent.contracts.finding import Stance
from sreagent.contracts.reading import Series, Silence
from tests.support.signals import FIRED, PAGE, app, causes, curve, run, shop, stated, step, thing
from tests.support.views import NOW, view_with

LAG = Alert("QueueBehind", starts_at=FIRED, expression="sum(kafka_consumergroup_lag) > 1000")
ERRORS = Alert("Errors", {"service": "web"}, expression="errors > 5")


def test_consumer_lag_leads_to_the_consumer_and_not_to_the_exporter():
    def lag(group, partition, after):
        return step(20, after, consumergroup=group, partition=partition, pod="exporter", namespace="shop")

    queries = {
        "sum(kafka_consumergroup_lag{})": [step(80, 9040)],
        "kafka_consumergroup_lag": [
            lag("billing", "0", 5000),
            lag("billing", "1", 4000),
            lag("mail", "0", 20),
        ],
    }
    apps = (app("exporter"), app("invoicer", env={"GROUP_ID": "billing"}), app("mail"))
    logs = {"invoicer": "invoice sent\n"}
    (finding,) = run("alert-expression", *apps, alert=LAG, queries=queries, logs=logs).findings
    assert (finding.stance, finding.subject) == (Stance.SYMPTOM, shop("invoicer"))
    assert finding.since == NOW - timedelta(minutes=13)
    assert "consumergroup=billing, which is 100% of the change" in finding.summary
    assert "It is 9040 now, past the threshold of 1000." in finding.summary


def test_a_ratio_is_not_told_in_the_values_of_its_numerator():
    alert = Alert("Errors", starts_at=FIRED, expression="sum(failed) / sum(served) > 0.05")
    queries = {
        "sum(failed{}) / sum(served{})": [step(0.01, 0.2)],
        "failed": [step(3, 60, service="web"), step(1, 1, service="mail")],
    }
    (finding,) = run("alert-expression", app("web"), app("mail"), alert=alert, queries=queries).findings
    assert finding.subject == shop("web")
    assert "went from 0.01 to 0.2" in finding.summary
    assert "60" not in finding.summary


@pytest.mark.parametrize(
    "measure",
    [
        r'up{path=~"/v1\\.0/\\d+"}',
        r'up{note="say \"when\" # now"}',
        r"up{path=~`\d+`}",
        r"""up{note='a "b"'}""",
        'up{"service.name"="web"}',
        'sum by ("k8s.pod.name")(up{job="a"})',
        r'label_replace(up{job="a"}, "host", "$1", "instance", "(.*)\\.local")',
    ],
)
def test_strings_and_quoted_label_names_survive_reprinting(measure):
    assert parse_rule(f"{measure} > 1 # it's \"high").measured == measure


def test_a_quoted_metric_name_survives_reprinting():
    assert parse_rule('{"http.requests"} > 1').measured == '{__name__="http.requests"}'


def test_an_alert_that_flaps_and_is_calm_now():
    queries = {"errors": [curve(lambda left: 9 if left % 20 >= 10 else 1, service="web")]}
    result = run("alert-expression", app("web"), alert=ERRORS, queries=queries)
    assert {finding.stance for finding in result.findings} == {Stance.CONTEXT}
    assert result.findings[0].facts["crossings"] == "6"


def test_a_measure_that_never_reached_its_threshold_is_a_sign_of_health():
    (finding,) = run("alert-expression", app("web"), alert=ERRORS, queries={"errors": [step(1, 2)]}).findings
    assert finding.stance is Stance.HEALTHY
    assert "between 1 and 2" in finding.summary


@pytest.mark.parametrize("alert", [PAGE, ERRORS, Alert("Logs", expression='{app="x"} |= "error"')])
def test_an_expression_that_cannot_be_evaluated_is_a_gap(alert):
    result = run("alert-expression", app("web"), alert=alert)
    assert result.gaps
    assert not result.conclusive


def measured(value, service="web", until=0):
    series = curve(lambda _: value, service=service)
    return [Series(series.labels, series.points[: len(series.points) - until])]


@pytest.mark.parametrize(
    ("queries", "expected"),
    [
        ({"errors > 5": measured(9)}, True),
        ({"errors > 5": measured(9, until=10), "errors": measured(1)}, False),
        ({"errors > 5": measured(9, "mail"), "errors": measured(1)}, False),
        ({"errors > 5": [], "errors": []}, None),
        ({"errors > 5": [], "errors": measured(1, until=20)}, None),
        ({"errors": measured(9)}, True),
        ({}, None),
    ],
    ids=["firing", "over", "another service", "metric gone", "metric stopped", "by threshold", "no source"],
)
def test_the_second_opinion(queries, expected):
    assert still_firing(view_with(alert=ERRORS, queries=queries)) is expected


def test_an_absence_rule_is_over_when_its_result_is_empty():
    alert = Alert("Gone", expression="absent(up)")
    assert still_firing(view_with(alert=alert, queries={"absent(up)": []})) is False


@pytest.mark.parametrize(
    ("alert", "env", "command"),
    [
        (Alert("ALBUnhealthyHosts"), {}, "aws elbv2"),
        (PAGE, {"DB_HOST": "main.c1.eu-west-1.rds.amazonaws.com"}, "aws rds"),
        (Alert("NodeClockSkewDetected"), {}, "timedatectl"),
    ],
)
def test_what_cannot_be_seen_comes_with_its_command(alert, env, command):
    result = run("blind-spots", app("web", env=env), alert=alert)
    assert [gap.command.startswith(command) for gap in result.gaps] == [True]


def test_other_alerts_and_silences():
    alerts = [
        PAGE,
        Alert("Watchdog"),
        Alert("Slow", {"namespace": "shop", "service": "web"}, starts_at=FIRED),
        Alert("Old", {"namespace": "shop", "service": "mail"}, starts_at=FIRED - timedelta(days=3)),
        Alert("Elsewhere", {"namespace": "pay", "service": "web"}, starts_at=FIRED),
    ]
    silences = [Silence(f'namespace="{name}"', "04:00", "oncall", "upgrade") for name in ("shop", "pay")]
    result = run("other-alerts", app("web"), app("mail"), alerts=alerts, silences=silences)
    assert [finding.summary for finding in stated(result, Stance.SYMPTOM)] == [
        "Also firing for shop/web: Slow."
    ]
    assert [finding.summary for finding in stated(result, Stance.CONTEXT)] == [
        'oncall silenced namespace="shop" until 04:00: “upgrade”.',
        "Also firing for shop/mail: Old.",
    ]


def test_a_busy_node_with_its_largest_user_and_a_failed_unit():
    signals = {
        "node:cpu_percent": [step(30, 97, node="n1"), step(30, 99, node="elsewhere")],
        "service:cpu_cores": [step(1, 7, service="web")],
        "node_systemd_unit_state": [step(0, 1, node="n1", name="chronyd.service", state="failed")],
    }
    objects = (thing("Node", "n1", ""), app("web"))
    (busy,) = run("node-load", *objects, signals=signals).findings
    assert busy.summary == "Node n1 uses 97% of its CPU; the largest users seen are web (7 a pod)."
    assert causes(run("node-services", *objects, signals=signals)) == [("node-service-failed", "n1")]
