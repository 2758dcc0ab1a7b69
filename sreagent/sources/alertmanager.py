"""Alertmanager's v2 API, read only. One server may hold the alerts of several clusters."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from sreagent.config import Config, Endpoint
from sreagent.contracts.alert import Alert, Page
from sreagent.contracts.reading import Reading, Silence
from sreagent.contracts.record import record
from sreagent.sources.api_server import ApiServer
from sreagent.sources.errors import SourceError, reading
from sreagent.sources.http import Http
from sreagent.sources.intake import alert_from_api
from sreagent.sources.kubectl import Kubectl, read_kubeconfig
from sreagent.sources.selectors import quoted

MAX_ALERTS = 2000

_FINGERPRINT = re.compile(r"[0-9a-f]{16}")
# By whether a matcher is a regular expression, and whether it asks for equality.
_OPERATORS = {(False, True): "=", (False, False): "!=", (True, True): "=~", (True, False): "!~"}


@record
class _Matcher:
    name: str
    value: str
    isRegex: bool = False
    isEqual: bool = True

    def __str__(self) -> str:
        return f"{self.name}{_OPERATORS[self.isRegex, self.isEqual]}{quoted(self.value)}"


@record
class _Silence:
    matchers: list[_Matcher]
    status: dict[str, str]
    endsAt: str
    createdBy: str = ""
    comment: str = ""


class Alertmanager:
    def __init__(self, http: Http, config: Config, context: str) -> None:
        self._http = http
        self._label = config.cluster_label
        self._context = context
        cluster = config.cluster(context)
        # The values that each label may have in this cluster's alerts, if they carry it at all.
        self._ours = {name: {value} for name, value in cluster.matchers.items()}
        if cluster.labels or self._label in self._ours:
            self._ours.setdefault(self._label, set()).update({context, *cluster.labels})
        self._theirs = {
            label
            for name, other in config.clusters.items()
            if name != context and not (other.server and other.server == cluster.server)
            for label in (name, *other.labels)
        }

    def alerts(self) -> Reading[list[Alert]]:
        """Silenced and inhibited alerts too: they are still firing."""
        alerts, doubt = self.own(_firing(self._http))
        return reading(
            alerts[:MAX_ALERTS], doubt, f"only the first {MAX_ALERTS}" if alerts[MAX_ALERTS:] else ""
        )

    def own(self, alerts: list[Alert]) -> tuple[list[Alert], str]:
        """This cluster's alerts, and the reason if some could not be told apart."""
        kept = [alert for alert in alerts if all(self._admits(*label) for label in alert.labels.items())]
        seen = {alert.labels.get(self._label) for alert in kept} - {None}
        if self._label in self._ours or len(seen) <= 1:
            return kept, ""
        kept = [alert for alert in kept if alert.labels.get(self._label) in (None, self._context)]
        doubt = f"they come from several clusters; set `labels` for {self._context} in config.yaml"
        return kept, "" if self._context in seen else doubt

    def silences(self) -> Reading[list[Silence]]:
        return Reading(
            [
                Silence(", ".join(map(str, one.matchers)), one.endsAt, one.createdBy, one.comment)
                for one in self._http.get("/api/v2/silences", list[_Silence])
                if one.status.get("state") == "active"
                and all(self._admits(m.name, m.value) for m in one.matchers if m.isEqual and not m.isRegex)
            ]
        )

    def _admits(self, name: str, value: str) -> bool:
        if name in self._ours:
            return value in self._ours[name]
        return name != self._label or value not in self._theirs


def find_alerts(
    config: Config, name_or_fingerprint: str, context: str = "", namespace: str = ""
) -> Page | None:
    """The firing alerts of that name, in any letter case. `context` and `namespace` narrow the search.

    A name is worth a triage even with Alertmanager down. A fingerprint is not, so that raises SourceError.
    """
    word = name_or_fingerprint.strip().casefold()

    def search(owner: str, endpoint: Endpoint) -> list[Alert] | SourceError:
        api = ApiServer(Kubectl(at_hand, config.pass_env)) if endpoint.service else None
        http = Http("Alertmanager", endpoint, config.pass_env, api)
        try:
            alerts = _firing(http)
        except SourceError as error:
            return error
        if context or owner:
            alerts = Alertmanager(http, config, context or owner).own(alerts)[0]
        # A cluster's own Alertmanager has no need to say which cluster it is, but the triage has.
        whose = {config.cluster_label: owner} if owner else {}
        return [
            replace(alert, labels=whose | alert.labels)
            for alert in alerts
            if alert.answers_to(word, namespace)
        ]

    endpoints = _endpoints(config, context)
    if any(endpoint.service for endpoint in endpoints.values()):
        # To ask the others would be to log in to every cluster.
        at_hand = context or read_kubeconfig(config.pass_env).current
        endpoints = {
            owner: endpoint
            for owner, endpoint in endpoints.items()
            if not endpoint.service or (at_hand and owner in ("", at_hand))
        }
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(search, endpoints, endpoints.values()))
    found = [alert for answer in answers if isinstance(answer, list) for alert in answer]
    errors = [answer for answer in answers if isinstance(answer, SourceError)]
    if not found and errors and _FINGERPRINT.fullmatch(word):
        raise errors[0]
    unique = {tuple(sorted(alert.labels.items())): alert for alert in found}
    return Page(tuple(unique.values())[:MAX_ALERTS], "alertmanager") if found else None


def _endpoints(config: Config, context: str) -> dict[str, Endpoint]:
    """By the context that each belongs to, with "" for the shared one."""
    own = {name: cluster.alertmanager for name, cluster in config.clusters.items() if cluster.alertmanager}
    if context in own:
        return {context: own[context]}
    shared = {"": config.alertmanager} if config.alertmanager else {}
    return shared if context else shared | own


def _firing(http: Http) -> list[Alert]:
    return [alert_from_api(item) for item in http.get("/api/v2/alerts", list[dict[str, Any]])]
