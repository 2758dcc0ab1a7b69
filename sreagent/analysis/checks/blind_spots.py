"""Names what an incident involves but no source here can see, with the read command that would show it."""

import re
from collections.abc import Iterator
from contextlib import suppress

from sreagent.analysis.api import Gap, MissingData, Output, View, cluster_check, dig
from sreagent.analysis.network.addresses import addresses
from sreagent.analysis.network.call_graph import call_graph, reachable
from sreagent.analysis.network.services import services
from sreagent.contracts.record import record

MAX_GAPS = 4


@record
class _Spot:
    what: str
    # Looked for in the alert's text and labels, and in the hosts that workloads are configured with.
    pattern: str
    command: str


_SPOTS = (
    _Spot(
        "the AWS load balancer",
        r"\b(?:application|network)?[aen]lb\b|applicationelb|target.?group",
        "aws elbv2 describe-target-groups",
    ),
    _Spot(
        "the RDS database", r"\brds\b|aurora|dbinstanceidentifier", "aws rds describe-events --duration 120"
    ),
    _Spot("ElastiCache", r"elasticache|cache\.amazonaws", "aws elasticache describe-events --duration 120"),
    _Spot("the SQS queue", r"\bsqs\b", "aws sqs list-queues"),
    _Spot("Cloud SQL", r"cloud.?sql", "gcloud sql instances list"),
    _Spot(
        "the Google Cloud load balancer", r"\bgclb\b|forwarding.?rule", "gcloud compute backend-services list"
    ),
    _Spot(
        "the Azure database",
        r"database\.(?:azure\.com|windows\.net)",
        "az monitor activity-log list --offset 2h",
    ),
    _Spot(
        "the Kafka brokers",
        r"kafka|consumer.?group",
        "kafka-consumer-groups.sh --bootstrap-server BROKER --describe --all-groups",
    ),
    _Spot("the message broker's queues", r"rabbit.?mq", "rabbitmqctl list_queues name messages consumers"),
    _Spot("the load balancer", r"load.?balancer", "kubectl get services,ingresses --all-namespaces -o wide"),
)
# Only the alert's name is searched for these. The first that fits is taken.
_ON_THE_HOST = (
    _Spot("the node's disks", r"^node.*(?:filesystem|disk)", "df -h; df -i; iostat -x 1 3"),
    _Spot("the node's RAID array", r"^node.*raid", "cat /proc/mdstat"),
    _Spot("the node's clock", r"^node.*clock", "timedatectl status"),
    _Spot("the node's interfaces", r"^node.*(?:network|bonding)", "ip -s link"),
    _Spot("the node's connection table", r"^node.*conntrack", "conntrack -S"),
    _Spot("the node's open files", r"^node.*filedescriptor", "cat /proc/sys/fs/file-nr"),
    _Spot("the node's journal", r"^node.*(?:systemd|textfile)", "journalctl -p err --since -1h"),
    _Spot("the node's processes", r"^node.*(?:cpu|memory|saturation)", "top -b -n 1"),
    _Spot("the kubelet's certificates", r"^kubelet.*certificate", "kubectl get certificatesigningrequests"),
    _Spot("the API server's clients", r"^kubeclient", "kubeadm certs check-expiration"),
    _Spot("the aggregated APIs", r"^kubeaggregated", "kubectl get apiservices"),
    _Spot("the API server's own health", r"^kubeapi", "kubectl get --raw '/readyz?verbose'"),
    _Spot("the components' versions", r"^kubeversion", "kubectl get nodes -o wide"),
    _Spot(
        "the scrape errors",
        r"^targetdown|^kubestatemetrics",
        "promtool query instant PROMETHEUS_URL 'up == 0'",
    ),
)


@cluster_check("blind-spots")
def blind_spots(view: View) -> Output:
    gaps: dict[str, Gap] = {}
    for alert in view.page.alerts:
        named = (spot for spot in _ON_THE_HOST if re.search(spot.pattern, alert.name.lower()))
        if spot := next(named, None):
            gaps[spot.what] = Gap(spot.what, "no source here shows it", spot.command)
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_", " ", alert.name)
        text = " ".join((words, alert.summary, *alert.labels, *alert.labels.values())).lower()
        if spot := _spot_in(text):
            gaps[spot.what] = Gap(
                spot.what, "the alert is about it, and no source here shows it", spot.command
            )
    for user, host in _outside_hosts(view):
        if (spot := _spot_in(host)) and spot.what not in gaps:
            gaps[spot.what] = Gap(
                f"{spot.what} at {host}", f"{user} uses it, outside the cluster", spot.command
            )
    yield from list(gaps.values())[:MAX_GAPS]
    if gaps:
        raise MissingData


def _spot_in(text: str) -> _Spot | None:
    return next((spot for spot in _SPOTS if re.search(spot.pattern, text)), None)


def _outside_hosts(view: View) -> Iterator[tuple[str, str]]:
    """Those that the alert's workloads, or their callees, dial or are exposed through."""
    focus = set(view.target.focus)
    near = {subject.name for subject in focus | reachable(call_graph(view), focus)}
    for namespace in view.target.namespaces:
        with suppress(MissingData):
            for name, configured in addresses(view, namespace).items():
                outside = (
                    each.host for each in configured if each.host.count(".") > 1 and ".svc" not in each.host
                )
                yield from ((name, host) for host in outside if not focus or name in near)
            for backed in services(view, namespace).by_name.values():
                entries = dig(backed.service, "status", "loadBalancer", "ingress", default=[])
                hosts = [
                    dig(backed.service, "spec", "externalName"),
                    *(entry.get("hostname") for entry in entries),
                ]
                if not focus or near & {backed.name, *(each.name for each in backed.workloads)}:
                    yield from ((f"Service {backed.name}", host) for host in hosts if host)
