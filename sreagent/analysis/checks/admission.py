"""Webhooks and admission rules that refuse a workload's pods."""

import re
from collections.abc import Iterator

from sreagent.analysis.api import Finding, View, blame, check, inventory, quote
from sreagent.analysis.kube.problems import lacks_pods, refusal, refused_since

_WEBHOOK, _POLICY = "admission-webhook-blocking", "admission-policy-blocking"
# The API server's wording, the cause, and who does the refusing. The first that matches counts.
_REFUSALS = (
    (r'failed calling webhook "(?P<name>[^"]+)": (?P<why>.*)', _WEBHOOK, "the webhook {} cannot be reached"),
    (
        r'admission webhook "(?P<name>[^"]+)" denied the request:? ?(?P<why>.*)',
        _WEBHOOK,
        "the webhook {} refuses them",
    ),
    (
        r"AdmissionPolicy '(?P<name>[^']+)'.*? denied request: (?P<why>.*)",
        _POLICY,
        "the policy {} refuses them",
    ),
    (
        r'violates PodSecurity "(?P<name>[^"]+)": (?P<why>.*)',
        _POLICY,
        "they violate the Pod Security level {}",
    ),
    (
        r"forbidden: \[?(?P<why>(?:maximum|minimum) (?P<name>\S+) usage per .*)",
        _POLICY,
        "their {} is outside the namespace's LimitRange",
    ),
    (
        r"failed quota: (?P<name>[^:]+): (?P<why>must specify .*)",
        _POLICY,
        "they lack a request or limit that the quota {} requires",
    ),
    (r"forbidden: (?P<name>)(?P<why>.*)", _POLICY, "the API server refuses them{}"),
    (r"is invalid: (?P<name>)(?P<why>.*)", _POLICY, "their template is invalid{}"),
)
# These have checks of their own, which also know whether they still hold.
_ELSEWHERE = re.compile(r"(exceeded|unknown for) quota|error looking up service account")


@check("admission")
def admission(view: View, namespace: str) -> Iterator[Finding]:
    for workload in inventory(view, namespace).workloads:
        message = " ".join(refusal(view, workload).split()) if lacks_pods(view, workload) else ""
        if _ELSEWHERE.search(message):
            continue
        for pattern, cause, who in _REFUSALS:
            if match := re.search(pattern, message):
                refuser = who.format(match["name"])
                yield blame(
                    workload,
                    cause,
                    f"{workload.name} cannot create pods because {refuser}: {quote(match['why'])}",
                    proof=[message],
                    since=refused_since(workload),
                    facts={"webhook" if cause == _WEBHOOK else "policy": match["name"]},
                )
                break
