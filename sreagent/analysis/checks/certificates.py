"""Certificates that have expired or soon will, by cert-manager's records and by what clients log."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from sreagent.analysis.api import (
    Finding,
    KubeObject,
    MissingData,
    Output,
    Stance,
    Subject,
    View,
    Workload,
    check,
    dig,
    facts,
    inventory,
    name_of,
    observed,
    quote,
    strength,
)
from sreagent.analysis.findings import paged_subject
from sreagent.analysis.kube.pods import condition
from sreagent.analysis.logs.reading.workloads import began, optional_logs, persistent
from sreagent.analysis.metrics.series import moment
from sreagent.analysis.network.addresses import destination, service_at
from sreagent.analysis.network.call_graph import dependents
from sreagent.analysis.network.routes import ingress_routes
from sreagent.contracts.clock import parse_time, rfc3339, short_duration
from sreagent.contracts.log_pattern import ErrorKind
from sreagent.contracts.record import record

KIND = "certificates.cert-manager.io"
SIGNAL = "certificate:expiry_timestamp_seconds"

_HOST = re.compile(r"(?:https|grpcs)://([a-z0-9.-]+)|host='([a-z0-9.-]+)'")
_ABOUT_CERTIFICATES = re.compile(r"cert|tls|ssl", re.IGNORECASE)


@record
class _Expiry:
    name: str
    at: datetime
    # Empty if only the metric is known.
    certificate: KubeObject


@check("certificates")
def certificates(view: View, namespace: str) -> Output:
    yield from _rejected(view, namespace)
    alerted = bool(_ABOUT_CERTIFICATES.search(view.page.title))
    expiries = _recorded(view, namespace) or _measured(view if alerted else view.branch(), namespace)
    if not expiries:
        raise MissingData
    horizon = timedelta(days=view.thresholds["certificate_alerted_days" if alerted else "certificate_days"])
    for expiry in expiries:
        renewal = parse_time(dig(expiry.certificate, "status", "renewalTime"))
        # A short-lived certificate is always about to expire, and is in order until its renewal is overdue.
        in_order = renewal > view.now if renewal else not alerted and expiry.at > view.now
        if expiry.at <= view.now or (expiry.at - view.now <= horizon and not in_order):
            yield _expiring(view, namespace, expiry, alerted)
        elif not renewal and expiry.at - view.now <= horizon:
            # Nothing says when it is due for renewal, so it is worth knowing and no cause.
            summary = f"Certificate {expiry.name} expires in {short_duration(expiry.at - view.now)}."
            found = _expiring(view, namespace, expiry, alerted)
            yield replace(found, stance=Stance.CONTEXT, cause="", summary=summary, explains=())
        elif expiry.name in view.page.label_values("name") and alerted:
            summary = (
                f"Certificate {expiry.name} is valid for another {short_duration(expiry.at - view.now)}."
            )
            known = {"kind": "Certificate", "about": "certificate"}
            yield Finding(paged_subject(view), Stance.HEALTHY, summary, facts=known)


def _recorded(view: View, namespace: str) -> list[_Expiry]:
    items = view.objects(KIND, namespace) if KIND in (view.custom_kinds(namespace) or ()) else None
    dated = ((item, parse_time(dig(item, "status", "notAfter"))) for item in items or ())
    return [_Expiry(name_of(item), at, item) for item, at in dated if at]


def _measured(view: View, namespace: str) -> list[_Expiry]:
    series = (item for item in view.signal(SIGNAL, namespace) or () if item.points)
    dated = (item for item in series if 0 < item.points[-1][1] < 2**32)
    return [_Expiry(item.labels.get("name", ""), moment(item.points[-1][1]), {}) for item in dated]


def _user(view: View, namespace: str, secret: str) -> Workload | None:
    """The workload that mounts the Secret, or that stands behind an Ingress which serves it."""
    for workload in inventory(view, namespace).workloads:
        volumes = dig(workload.template, "spec", "volumes", default=[])
        if any(dig(volume, "secret", "secretName") == secret for volume in volumes):
            return workload
    for ingress in view.objects("ingresses", namespace) or []:
        if any(entry.get("secretName") == secret for entry in dig(ingress, "spec", "tls", default=[])):
            behind = (service_at(view, route.backend) for route in ingress_routes(ingress, namespace))
            return next((backed.workloads[0] for backed in behind if backed and backed.workloads), None)
    return None


def _expiring(view: View, namespace: str, expiry: _Expiry, alerted: bool) -> Finding:
    """One that is still valid breaks nothing yet, so it is a cause only of an alert about certificates."""
    secret = dig(expiry.certificate, "spec", "secretName", default=expiry.name)
    user, expired = _user(view, namespace, secret), expiry.at <= view.now
    subject = user.subject if user else Subject.workload(namespace, expiry.name)
    left = short_duration(expiry.at - view.now)
    state = condition(expiry.certificate, "Issuing") or condition(expiry.certificate, "Ready")
    return Finding(
        subject,
        Stance.FOR,
        f"Certificate {expiry.name}{f' of {user.name}' if user else ''} "
        f"{f'expired {left} ago' if expired else f'expires in {left}'} and has not been renewed.",
        "certificate-expiring",
        strength(alerted or (expired and user is not None)),
        (f"notAfter: {rfc3339(expiry.at)}", *([quote(state["message"])] if state.get("message") else [])),
        expiry.at if expired else None,
        (Subject.workload(namespace, expiry.name), *(dependents(view, subject) if expired else ())),
        {"kind": user.kind if user else "Certificate", "certificate": expiry.name, "secret": secret},
    )


def _rejected(view: View, namespace: str) -> Iterator[Finding]:
    for client, hits in optional_logs(view, namespace).about(ErrorKind.CERTIFICATE_EXPIRED):
        if not persistent(view, hits):
            continue
        named = _HOST.search(hits[0].line)
        host = (named[1] or named[2]) if named else ""
        summary = f"{client.name} is refusing an expired certificate{f' from {host}' if host else ''}."
        yield observed(client, Stance.SYMPTOM, summary, hits[0].proof, since=began(hits))
        backed = service_at(view, destination(view, namespace, host)) if host else None
        server = backed.workloads[0] if backed and backed.workloads else client
        yield Finding(
            server.subject,
            Stance.FOR,
            summary,
            "certificate-expiring",
            strength(False),
            (hits[0].proof,),
            began(hits),
            (client.subject, *dependents(view, client.subject)),
            facts(server, host=host),
        )
