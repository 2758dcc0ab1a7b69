"""What another agent may do here: start a triage and read, as our own model would. It decides nothing."""

import json
import re
import threading
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sreagent.app.alert_input import take_in
from sreagent.app.triage import with_cluster
from sreagent.contracts.alert import Page
from sreagent.contracts.clock import parse_duration
from sreagent.contracts.errors import Refused, SreagentError, UsageError
from sreagent.contracts.incident import IncidentState
from sreagent.contracts.session import HostName
from sreagent.contracts.text import one_line, printable
from sreagent.gateway.schemas import mismatch
from sreagent.harness.disclosure import Disclosure
from sreagent.harness.fork import cap
from sreagent.harness.gaps import condense
from sreagent.harness.hosts.claude.toolbox import Toolbox, Unanswered, actions_for, agent_grant
from sreagent.harness.runner import RunSetup, open_incident, running
from sreagent.policy.registry import Caller
from sreagent.report.publish import investigate
from sreagent.report.view import IncidentView
from sreagent.sources.intake import parse_page
from sreagent.sources.kubectl import checked_name
from sreagent.sources.snapshot import SnapshotSource
from sreagent.workspace import Workspace

TRIAGE = "triage"
# These record a judgement, draft a command or spend on a model.
_NOT_OFFERED = ("plan.", "command.", "fix.", "fork.")
_ALERT_NAME = re.compile(r"[A-Za-z_][\w:]*|[0-9a-f]{16}")
_TEXT = {"type": "string", "maxLength": 253}
_TRIAGE_INPUT: dict[str, Any] = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "alert": {
            "type": ["string", "object"],
            "description": "The alert's JSON, its name, or plain words. Never a path. Leave out to sweep.",
        },
        "namespace": _TEXT,
        "context": _TEXT | {"description": "The kubeconfig context."},
        "since": _TEXT | {"description": "How far to look back, such as 30m."},
    },
}
_INCIDENT = _TEXT | {"description": "An id from triage. Leave out for this session's latest."}


@dataclass(frozen=True)
class Bounds:
    """What the person who started the server has fixed."""

    context: str = ""
    namespace: str = ""
    snapshot: Path | None = None


@dataclass(frozen=True)
class Offered:
    name: str
    description: str
    schema: dict[str, Any]


class McpTools:
    def __init__(self, workspace: Workspace, bounds: Bounds) -> None:
        self._workspace = workspace
        self._snapshot = SnapshotSource(bounds.snapshot) if bounds.snapshot else None
        self._bounds = bounds
        if bounds.namespace:
            checked_name(bounds.namespace, "namespace")
        self._actions = {a.tool: a for a in actions_for(Caller.AGENT) if not a.id.startswith(_NOT_OFFERED)}
        self._latest = ""
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)

    @property
    def tools(self) -> list[Offered]:
        about = "Investigate an alert with reads only. Gives the cause, its evidence and an incident's id."
        offered = [Offered(TRIAGE, about, _TRIAGE_INPUT)]
        for name, action in self._actions.items():
            properties = action.input.get("properties", {}) | {"incident": _INCIDENT}
            offered.append(Offered(name, action.description, action.input | {"properties": properties}))
        return offered

    def call(self, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        """The text for the caller, redacted and capped, and whether the call failed."""
        # Many clients send null for a parameter that they leave out.
        arguments = {name: value for name, value in arguments.items() if value is not None}
        try:
            text, failed = (self._triage(arguments), False) if tool == TRIAGE else self._read(tool, arguments)
        except SreagentError as error:
            text, failed = str(error), True
        return cap(printable(text)), failed

    def _triage(self, arguments: dict[str, Any]) -> str:
        if problem := mismatch(_TRIAGE_INPUT, arguments):
            raise UsageError(f"bad parameters for triage: {problem}")
        context, namespace = (
            self._within(name, arguments.get(name, "")) for name in ("context", "namespace")
        )
        alert = arguments.get("alert", "")
        page = self._page(alert.strip() if isinstance(alert, str) else json.dumps(alert), context, namespace)
        setting = RunSetup(
            self._bounds.context if self._snapshot else context,
            # The caller is a model already, and may not spend on ours.
            HostName.RULES,
            snapshot=self._snapshot,
            namespace=namespace and checked_name(namespace, "namespace"),
            since=parse_duration(arguments["since"]) if arguments.get("since") else None,
        )
        setting = with_cluster(self._workspace.config, page, setting)
        incident = open_incident(self._workspace, page, setting)
        try:
            view = investigate(self._workspace, incident.id)
        except UsageError:
            self._workspace.incidents.delete(incident.id)
            raise
        self._latest = incident.id
        self._turns.setdefault(incident.id, threading.Lock())
        return _account(view, Disclosure.of(self._workspace, view.incident))

    def _page(self, text: str, context: str, namespace: str) -> Page:
        """The text is never looked for among files, nor followed as a link."""
        config = self._workspace.config
        if not text:
            return take_in(config, None, None).page
        if not self._snapshot and _ALERT_NAME.fullmatch(text):
            from sreagent.sources.alertmanager import find_alerts

            if page := find_alerts(config, text, context, namespace):
                return page
        return parse_page(text, "the alert")

    def _within(self, name: str, asked: str) -> str:
        fixed: str = getattr(self._bounds, name)
        if fixed and asked not in ("", fixed):
            raise Refused(f"this server is confined to {name} {fixed}")
        return fixed or asked

    def _read(self, tool: str, arguments: dict[str, Any]) -> tuple[str, bool]:
        if tool not in self._actions:
            raise Refused(f"there is no tool {one_line(tool, 60)!r}; only a person confirms or approves")
        parameters = dict(arguments)
        incident_id = str(parameters.pop("incident", "") or self._latest).strip().lower()
        if not incident_id:
            raise UsageError("call triage first, or name an incident")
        # The bounds would mean nothing if any stored incident lent its own.
        if self._bounds != Bounds() and incident_id not in self._turns:
            raise Refused("this server reads only for the incidents that it has triaged")
        if self._workspace.incidents.get(incident_id).state is IncidentState.CLOSED:
            raise Refused(f"{incident_id} is closed")
        with self._turns[incident_id], running(self._workspace, incident_id, lambda _event: None) as run:
            toolbox = Toolbox(run, agent_grant(run), list(self._actions.values()), _no_fork)
            done = toolbox.call(self._actions[tool].id, parameters)
        return done.result, done.failed


def _no_fork(_question: str, _toolbox: Toolbox) -> str:
    raise Unanswered("no model runs here")


def _account(view: IncidentView, told: Disclosure) -> str:
    """What matters most comes first, since the end may be cut."""
    incident, judgement = view.incident, told.judgement(view.judgement)
    lines = [
        f"{incident.id} on {incident.target.context}, namespaces {', '.join(incident.target.namespaces)}; "
        f"verdict {judgement.verdict}, outcome {view.conclusion.outcome}, phase {incident.phase}.",
        told.notice or one_line(judgement.headline, 400),
        *(
            f"{item.cause} on {item.subject} ({item.confidence}, {item.role}): {' '.join(item.evidence[:4])}"
            for item in judgement.candidates[:3]
        ),
        f"Nothing was changed. A person goes on with: sreagent show {incident.id}",
        *(
            f"Not seen: {one_line(str(gap), 160)}"
            for gap in condense(told.gaps(view.conclusion.gaps), names=2)[:2]
        ),
        *(f"{found.id} {one_line(found.summary, 240)}" for found in map(told.evidence, view.all_cited)),
    ]
    return "\n".join(lines)
