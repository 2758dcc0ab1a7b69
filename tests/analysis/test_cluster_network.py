import pytest

from sreagent.contracts.finding import Stance, Strength
from tests.support.signals import app, causes, curve, log, run, stated, thing

LOOKUP = log("error: dial tcp: lookup stock on 10.9.9.9:53: i/o timeout")
CALLS = {"STOCK_ADDR": "stock:8080"}
WEB = {"podSelector": {"matchLabels": {"app": "web"}}}
NODES = [
    thing("Node", name, "", status={"conditions": [{"type": "Ready", "status": "True"}]})
    for name in ("n1", "n2")
]


def policy(selected, **spec):
    return thing("NetworkPolicy", "fence", spec={"podSelector": {"matchLabels": {"app": selected}}, **spec})


def probe(service, node, value):
    return curve(lambda _: value, namespace="shop", service=service, node=node)


@pytest.mark.parametrize(
    "spec",
    [
        {"dnsPolicy": "None", "dnsConfig": {"nameservers": ["10.9.9.9"]}},
        {"dnsPolicy": "Default"},
        {"hostNetwork": True},
    ],
)
def test_a_pods_own_resolver(spec):
    result = run("dns", app("stock"), app("web", spec=spec), logs={"web": LOOKUP})
    assert causes(result) == [("pod-dns-broken", "web")]
    assert stated(result)[0].strength is Strength.DIRECT
    assert causes(run("dns", app("stock"), app("web", spec=spec), logs={"web": ""})) == []


def test_a_name_that_does_not_exist_is_no_dns_fault():
    assert causes(run("dns", app("web"), logs={"web": LOOKUP})) == []


def test_many_workloads_that_cannot_resolve_point_to_the_cluster():
    names = ("web", "mail", "bills")
    result = run("dns", app("stock"), *map(app, names), logs=dict.fromkeys(names, LOOKUP))
    assert causes(result) == [("cluster-dns-failing", "kube-system")]


@pytest.mark.parametrize(
    ("rules", "blocked"),
    [
        ([], True),
        ([{}], False),
        ([{"from": [WEB]}], False),
        ([{"from": [{"podSelector": {"matchLabels": {"app": "mail"}}}]}], True),
        ([{"from": [WEB], "ports": [{"port": 9090}]}], True),
        ([{"ports": [{"port": 8000, "endPort": 8100}]}], False),
        ([{"ports": [{"port": 8080, "protocol": "UDP"}]}], True),
        ([{"from": [{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "ops"}}}]}], True),
        ([{"from": [{"namespaceSelector": {}}]}], False),
        ([{"from": [{"ipBlock": {"cidr": "10.0.0.0/8"}}]}], False),
        ([{"from": [{"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.0.0.0/24"]}}]}], True),
    ],
)
def test_ingress_rules(rules, blocked):
    result = run(
        "network-policy", app("stock"), app("web", env=CALLS, ip="10.0.0.4"), policy("stock", ingress=rules)
    )
    assert causes(result) == ([("network-policy-blocking", "stock")] if blocked else [])


def test_egress_that_forgets_dns():
    to_stock = {"to": [{"podSelector": {"matchLabels": {"app": "stock"}}}]}
    to_dns = {"ports": [{"port": 53, "protocol": "UDP"}]}

    def summaries(*rules):
        fence = policy("web", policyTypes=["Egress"], egress=list(rules))
        return [
            each.summary for each in stated(run("network-policy", app("stock"), app("web", env=CALLS), fence))
        ]

    assert summaries(to_stock) == ["NetworkPolicy fence lets web send no DNS queries (UDP port 53)."]
    assert summaries(to_dns) == ["NetworkPolicy fence lets web send nothing to stock."]
    assert summaries(to_stock, to_dns) == []


def test_a_policy_that_is_not_enforced_is_only_context():
    signals = {"probe_success": [probe("stock", "n2", 1)]}
    result = run("network-policy", app("stock"), app("web", env=CALLS), policy("stock"), signals=signals)
    assert [finding.stance for finding in result.findings] == [Stance.CONTEXT]


@pytest.mark.parametrize(("active", "expected"), [(0, [("kube-proxy-down", "n1")]), (1, [])])
def test_the_unit_decides_whether_kube_proxy_runs(active, expected):
    signals = {
        "node_systemd_unit_state": [
            curve(lambda _: active, node="n1", name="kube-proxy.service", state="active")
        ],
        "probe_success": [
            probe(name, node, node == "n2") for name in ("web", "stock") for node in ("n1", "n2")
        ],
    }
    assert causes(run("kube-proxy", NODES, app("web"), signals=signals)) == expected


def test_kube_proxy_as_a_pod():
    proxy = app("kube-proxy", port=None, namespace="kube-system", ready=False, node="n2")
    assert causes(run("kube-proxy", NODES, app("web"), proxy)) == [("kube-proxy-down", "n2")]
