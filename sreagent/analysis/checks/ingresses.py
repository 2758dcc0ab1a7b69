"""Ingresses that no controller serves, or whose certificate is missing."""

from collections.abc import Iterator

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    Stance,
    Subject,
    View,
    by_name,
    check,
    dig,
    listing,
    name_of,
    need,
)
from sreagent.analysis.kube.pods import created_at
from sreagent.analysis.kube.problems import seconds_since
from sreagent.analysis.logs.errors.anomalies import unusual_errors
from sreagent.analysis.network.addresses import service_at
from sreagent.analysis.network.routes import ingress_routes
from sreagent.analysis.scope.words import is_asked_about, is_open_question

_DEFAULT_CLASS = "ingressclass.kubernetes.io/is-default-class"
_ABOUT_THE_EDGE = r"ingress|\b404\b|outside|external|browser|\burl\b|site\b|domain|public|internet"
_ABOUT_TLS = r"ingress|cert|tls|ssl|https|browser"
# The class that GKE's controller serves with no IngressClass.
_BUILT_IN = ("gce", "gce-internal")


@check("ingresses")
def ingresses(view: View, namespace: str) -> Iterator[Finding]:
    for ingress in need(view.objects("ingresses", namespace)):
        if seconds_since(view, created_at(ingress)) > view.thresholds["start_grace_seconds"]:
            yield from _unserved(view, namespace, ingress)
            yield from _without_certificate(view, namespace, ingress)


def _unserved(view: View, namespace: str, ingress: KubeObject) -> Iterator[Finding]:
    """An address shows that some controller has picked it up, whatever its class."""
    wanted = dig(ingress, "spec", "ingressClassName")
    annotated = dig(ingress, "metadata", "annotations", "kubernetes.io/ingress.class")
    if dig(ingress, "status", "loadBalancer", "ingress") or (wanted or annotated) in _BUILT_IN:
        return
    asked = is_asked_about(view, name_of(ingress), _ABOUT_THE_EDGE)
    classes = by_name(view if asked else view.branch(), "ingressclasses")
    if classes is None or (wanted or annotated) in classes:
        return
    has = f"the cluster has {listing(classes)}" if classes else "the cluster has none"
    if wanted or annotated:
        why = f"its IngressClass {wanted or annotated} does not exist ({has})"
    elif any(dig(item, "metadata", "annotations", _DEFAULT_CLASS) == "true" for item in classes.values()):
        return
    else:
        why = f"it names no IngressClass, and none is the default ({has})"
    summary = f"No controller serves the Ingress {name_of(ingress)}: {why}."
    proof = f"ingressClassName: {wanted or annotated or '(none)'}; no address in its status"
    facts = {"wanted": next(iter(classes))} if len(classes) == 1 else {}
    # Some controllers serve an Ingress that has no class, or only the old annotation, and publish no address.
    certain = asked or bool(wanted and (classes or is_asked_about(view, "", r"reach|access")))
    yield _finding(
        view, namespace, ingress, "ingress-class-missing" if certain else "", summary, proof, facts, asked
    )


def _without_certificate(view: View, namespace: str, ingress: KubeObject) -> Iterator[Finding]:
    for name in filter(None, (entry.get("secretName") for entry in dig(ingress, "spec", "tls", default=[]))):
        asked = is_asked_about(view, name_of(ingress), _ABOUT_TLS)
        secrets = by_name(view if asked else view.branch(), "secrets", namespace)
        if secrets is not None and name not in secrets:
            summary = (
                f"The Ingress {name_of(ingress)} has no certificate to serve: its Secret {name} does "
                f"not exist in {namespace}."
            )
            cause = "ingress-certificate-missing" if asked or is_open_question(view) else ""
            yield _finding(
                view, namespace, ingress, cause, summary, f"tls.secretName: {name}", {"secret": name}, asked
            )


def _finding(
    view: View,
    namespace: str,
    ingress: KubeObject,
    cause: str,
    summary: str,
    proof: str,
    facts: dict[str, str],
    asked: bool,
) -> Finding:
    """With no cause it is context. So it is where the backend logs errors, since requests then do arrive."""
    backends = (service_at(view, route.backend) for route in ingress_routes(ingress, namespace))
    workloads = [workload for backed in backends if backed for workload in backed.workloads]
    if not asked and any(unusual_errors(view, each) for each in workloads):
        cause = ""
    return Finding(
        workloads[0].subject if workloads else Subject.workload(namespace, name_of(ingress)),
        Stance.FOR if cause else Stance.CONTEXT,
        summary,
        cause,
        proof=(proof,),
        since=created_at(ingress),
        explains=tuple(each.subject for each in workloads[1:]),
        facts={"kind": workloads[0].kind if workloads else "Ingress", "ingress": name_of(ingress), **facts},
    )
