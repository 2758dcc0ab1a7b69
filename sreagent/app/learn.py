"""`sreagent learn`: what a confirmed incident adds to the library, as drafts."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import yaml

from sreagent.app.incidents import NOTE_CHARACTERS, pick_incident
from sreagent.contracts.clock import rfc3339, utc_now
from sreagent.contracts.errors import UsageError
from sreagent.contracts.finding import Stance
from sreagent.contracts.incident import LEARNED, Confirmation, Event, Incident, IncidentState
from sreagent.contracts.text import markdown_block, markdown_text, one_line
from sreagent.harness.plugins import library_for
from sreagent.library.knowledge.cases import cases_mentioning, paged_objects
from sreagent.library.knowledge.drafts import Drafts, KnowledgeDraft, numbered_paths
from sreagent.library.knowledge.routes import AlertRoute, learned_routes, parse_route
from sreagent.library.knowledge.words import phrase
from sreagent.library.loader import Library
from sreagent.library.note import DRAFT, Note, PastCase
from sreagent.policy.identity import system_identity
from sreagent.policy.redaction import redact_text
from sreagent.report.view import IncidentView
from sreagent.workspace import Workspace

_MOST_NAMES = 10
_SEEN = re.compile(r"^## Seen[ \t]*\n.*?(?=\s*^## |\s*\Z)", re.MULTILINE | re.DOTALL)


class DeltaKind(StrEnum):
    SEEN_AGAIN = "seen again"
    NEW_CASE = "new case"
    NEW_ROUTE = "new route"


@dataclass(frozen=True)
class Delta:
    kind: DeltaKind
    draft: KnowledgeDraft
    why: str


def learn(workspace: Workspace, incident_id: str, note: str) -> tuple[Incident, list[Delta]]:
    """No delta means that the library, or a waiting draft, has all of it already."""
    if len(note) > NOTE_CHARACTERS:
        raise UsageError(f"--note takes at most {NOTE_CHARACTERS} characters")
    confirmed = (item for item in workspace.incidents.newest_first() if item.confirmation)
    incident = (None if incident_id else next(confirmed, None)) or pick_incident(workspace, incident_id)
    if incident.confirmation is None:
        way = "" if incident.state is IncidentState.CLOSED else "; `sreagent confirm` gives it one"
        raise UsageError(f"{incident.id} has no confirmed cause to learn from{way}")
    lesson = _Lesson(
        library_for(workspace, incident), IncidentView.of(workspace, incident), incident.confirmation
    )
    deltas = [*lesson.case(redact_text(note, workspace.secrets(incident.id)).strip()), *lesson.routes()]
    for delta in deltas:
        workspace.audit.append(
            "knowledge.drafted", incident=incident.id, path=delta.draft.path, by=system_identity()
        )
    workspace.incidents.add_event(incident.id, Event(utc_now(), LEARNED, f"{system_identity()} ran learn"))
    return incident, deltas


class _Lesson:
    def __init__(self, library: Library, view: IncidentView, confirmation: Confirmation) -> None:
        self._library, self._view, self._confirmation = library, view, confirmation
        self._drafts = Drafts(library)
        self._incident = view.incident
        self._alerts = _union(one_line(alert.name, 200) for alert in view.incident.page.alerts)[:_MOST_NAMES]
        self._about = paged_objects(view.incident.target)[:_MOST_NAMES]
        self._deciding = _union(
            found.origin
            for found in view.proof
            if found.finding
            and (found.finding.stance, found.finding.cause) == (Stance.FOR, confirmation.cause)
        )

    def case(self, note: str) -> Iterator[Delta]:
        cause, subject = self._confirmation.cause, self._confirmation.subject
        path = self._matching_case()
        text = self._latest(path) if path else None
        if text is None:
            path, old = self._free_path("cases", f"{subject}-{cause}", ".md"), self._new_case()
        else:
            old = Note.parse(path, text)
        known = self._incident.id in old.items("derived_from")
        if known and markdown_text(note) in old.body:
            return
        front = old.front | {
            "status": DRAFT,
            "alerts": _union(old.items("alerts"), self._alerts),
            "about": _union(old.items("about"), self._about),
            "checks": _union(old.items("checks"), self._checks()),
            "fix": one_line(note or self._view.fix, 400) or old.text("fix"),
            "derived_from": _union(old.items("derived_from"), [self._incident.id]),
        }
        line = f"- {self._incident.id}: {markdown_text(note)}" if known else self._sighting(note)
        draft = self._drafts.put(path, f"---\n{_yaml(front)}---\n\n{_with_sighting(old.body, line)}\n")
        new = text is None or (draft.current is None and front["derived_from"] == [self._incident.id])
        named = cause if cause in self._library.causes else f"“{cause}”"
        why = f"{'No case has' if new else 'This case already has'} {named} on {subject}."
        yield Delta(DeltaKind.NEW_CASE if new else DeltaKind.SEEN_AGAIN, draft, why)

    def routes(self) -> Iterator[Delta]:
        """An alert that no skill names is a new signal. It is routed to the skills that found the cause."""
        skills = self._library.skills
        declared = {name.casefold() for skill in skills.values() for name in skill.alerts}
        used = [skills[name] for name in self._incident.skills if name in skills]
        finders = _union(
            next((skill.name for skill in used if any(step.check == check for step in skill.steps)), "")
            for check in self._deciding
        )
        learned = learned_routes(self._library)
        for alert in self._alerts:
            if alert.casefold() in declared or set(finders) <= set(learned.get(alert.casefold(), ())):
                continue
            path, old = self._route_of(alert)
            if set(finders) <= set(old.skills):
                continue
            route = {
                "alert": old.alert,
                "skills": _union(old.skills, finders),
                "derived_from": _union(old.derived_from, [self._incident.id]),
            }
            why = f"No route leads from {alert} to {', '.join(finders)}, which found the cause."
            yield Delta(DeltaKind.NEW_ROUTE, self._drafts.put(path, _yaml(route)), why)

    def _checks(self) -> list[str]:
        """With those for the symptoms, on which the cause's confidence rests."""
        cited = (found.origin for found in self._view.proof if found.finding and self._deciding)
        return [check for check in _union(cited) if check in self._planned]

    @property
    def _planned(self) -> set[str]:
        """A model's own finding has an origin too, but cannot be run again."""
        return {step.check for skill in self._library.skills.values() for step in skill.steps}

    def _matching_case(self) -> str:
        cause, subject = self._confirmation.cause, self._confirmation.subject
        paths = (path for path in self._drafts.paths() if path.startswith("cases/"))
        waiting = (PastCase.parse(path, self._drafts.get(path).text) for path in paths)
        stored = cases_mentioning(self._library, [f"{phrase(str(subject))} AND {phrase(cause)}"])
        return next((case.path for case in (*waiting, *stored) if case.blames(cause, subject)), "")

    def _route_of(self, alert: str) -> tuple[str, AlertRoute]:
        for path in numbered_paths("routes", alert, ".yaml"):
            text = self._latest(path)
            route = AlertRoute(alert, ()) if text is None else parse_route(text, path)
            if route.alert.casefold() == alert.casefold():
                return path, route
        raise AssertionError

    def _latest(self, path: str) -> str | None:
        """A waiting draft is built on, so that no earlier incident's lesson is lost."""
        if path not in self._drafts.paths():
            return self._drafts.in_library(path)
        draft = self._drafts.get(path)
        self._drafts.refuse_if_outdated(draft)
        return draft.text

    def _free_path(self, folder: str, name: str, suffix: str) -> str:
        return next(path for path in numbered_paths(folder, name, suffix) if self._latest(path) is None)

    def _new_case(self) -> Note:
        cause, subject = self._confirmation.cause, self._confirmation.subject
        known, target = self._library.causes.get(cause), self._incident.target
        front = {
            "title": f"{subject}: {known.title if known else cause}",
            # Phase A reads this, so it holds nothing but the page.
            "signature": f"{', '.join(self._alerts) or 'A page'} on {', '.join(self._about) or 'anything'}",
            "status": DRAFT,
            "cause": cause,
            "object": str(subject),
            # A finding about one workload may quote its callee, so these are all that the incident read.
            "namespaces": _union(target.own_and_related),
        }
        shown = []
        for found in self._view.proof[:4]:
            shown.append(f"- {markdown_text(found.summary)}")
            if found.finding and found.finding.proof:
                shown.append(markdown_block("\n".join(found.finding.proof[:4])))
        sections = {
            "What showed it": "\n\n".join(shown) or "No check did: this is a person's diagnosis.",
            "What changed, and what else was going on": "\n".join(
                f"- {markdown_text(found.summary)}" for found in self._view.context[:3]
            ),
        }
        return Note(
            "", front, "\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items() if body)
        )

    def _sighting(self, note: str) -> str:
        incident, confirmation = self._incident, self._confirmation
        overruled = ", who overruled the diagnosis" if confirmation.overruled else ""
        when = f"{rfc3339(incident.target.window.end)} on {incident.target.context}"
        return "- " + markdown_text(
            f"{incident.id}, {when}, confirmed by {confirmation.by}{overruled}. {note or self._view.fix}"
        )


def _with_sighting(body: str, line: str) -> str:
    seen = _SEEN.search(body)
    if seen is None:
        return f"{body.strip()}\n\n## Seen\n\n{line}".lstrip()
    return f"{body[: seen.end()]}\n{line}{body[seen.end() :]}".strip()


def _union(*groups: Iterable[str]) -> list[str]:
    return [item for item in dict.fromkeys(itertools.chain(*groups)) if item]


def _yaml(fields: dict[str, Any]) -> str:
    """An item a line, which keeps diffs and merges small."""
    filled = {name: value for name, value in fields.items() if value}
    return yaml.safe_dump(filled, allow_unicode=True, sort_keys=False, width=1000)
