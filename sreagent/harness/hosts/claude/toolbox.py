"""One agent's tools. Every call is authorized afresh, and what it returns is redacted and capped."""

import json
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sreagent.contracts.errors import HostUnavailable, Refused, SreagentError
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.incident import Draft
from sreagent.contracts.reading import Completeness, Gap
from sreagent.contracts.session import Phase
from sreagent.contracts.text import one_line, printable
from sreagent.contracts.tokens import clip_tokens
from sreagent.gateway.executors import EXECUTORS
from sreagent.gateway.grant import Grant
from sreagent.gateway.scrub import scrub
from sreagent.harness.citations import EVIDENCE_ID
from sreagent.harness.fork import LATE, SUMMARY_TOKENS, failure_gap
from sreagent.harness.hosts.claude import details, fixes, progress, readings, reference
from sreagent.harness.hosts.claude.quotes import FORK
from sreagent.harness.hosts.claude.reach import widened
from sreagent.harness.hosts.claude.readings import ID_TOKENS, Digest
from sreagent.harness.hosts.claude.subjects import words_in
from sreagent.harness.hosts.claude.talk import Tool
from sreagent.harness.hosts.claude.trajectory import ToolCall, keep_trajectory, landmarks, trajectory_of
from sreagent.harness.investigation import Investigation
from sreagent.policy.redaction import redact_text
from sreagent.policy.registry import Action, Caller, load_registry

EXCERPT, CHANGES, CONCLUDE = "evidence.excerpt", "changes.list", "plan.conclude"

DRAFTING = {"command.draft": fixes.draft_command, "fix.propose": fixes.choose_workflow}
_CLOSE_READS = {"k8s.get": details.get_object, "logs.read": details.read_logs, EXCERPT: readings.excerpt}

_HANDLERS: dict[str, Callable[[Investigation, Mapping[str, Any]], str]] = {
    "check.run": partial(reference.run_named_check, phase=Phase.INVESTIGATE),
    "check.history": partial(reference.run_named_check, phase=Phase.DECIDE),
    "skill.read": reference.read_skill,
    "knowledge.read": reference.read_knowledge,
    "knowledge.search": reference.search_knowledge,
    "plan.verify": progress.verify,
    "plan.exhaust": progress.exhaust,
    CONCLUDE: progress.conclude,
}
_FORKS_AT_ONCE = 4


class Unanswered(Exception):
    """A fork ended without an answer. The message says why."""


# Has a question answered with the given tools: by a model, or from a recording.
Forker = Callable[[str, "Toolbox"], str]


def actions_for(caller: Caller) -> list[Action]:
    return [action for action in load_registry().values() if caller in action.callers]


def agent_grant(run: Investigation) -> Grant:
    target = run.incident.target
    namespaces = frozenset({*target.own_and_related, "kube-system"})
    return run.grant.child(Caller.AGENT, namespaces=namespaces)


@dataclass
class Toolbox:
    run: Investigation
    grant: Grant
    actions: list[Action]
    forker: Forker
    # The most tokens that one result may have.
    room: int = SUMMARY_TOKENS
    # Whether a namespace opens once evidence names it.
    follows_evidence: bool = False
    on_call: Callable[[ToolCall], None] = lambda _call: None
    calls: list[ToolCall] = field(default_factory=list)
    notes: list[Evidence] = field(default_factory=list)
    drafts: list[Draft] = field(default_factory=list)
    # Reads and forks run side by side; whatever changes the run takes turns. Forks share it.
    _turn: threading.RLock = field(default_factory=threading.RLock)
    _fork_places: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(_FORKS_AT_ONCE))

    @property
    def tools(self) -> tuple[Tool, ...]:
        def serve(action: str, parameters: dict[str, Any]) -> tuple[str, bool]:
            done = self.call(action, parameters)
            return done.result, done.failed

        return tuple(
            Tool(action, partial(serve, action.id), parallel=action.id not in (*_HANDLERS, *DRAFTING))
            for action in (
                *self.actions,
                *(one for plugin in self.run.plugins for one in plugin.actions(self.grant.caller)),
            )
        )

    def call(self, action: str, parameters: dict[str, Any]) -> ToolCall:
        """Raises only if the store or the audit log is broken."""
        call = ToolCall(action, readings.respelled(action, parameters))
        try:
            call = self._carry_out(call)
        except Refused as refusal:
            call = replace(
                call, result=f"{'Sent back' if action == CONCLUDE else 'No result'}: {refusal}", failed=True
            )
        except SreagentError:
            raise
        except Exception as error:
            gap = failure_gap(action, error)
            self.run.gaps.append(gap)
            call = replace(call, result=str(gap), failed=True)
        return self._finish(call)

    def _carry_out(self, call: ToolCall) -> ToolCall:
        run, action, parameters = self.run, call.action, call.parameters
        if self.follows_evidence:
            with self._turn:
                self.grant = widened(run, self.grant, parameters.get("namespace"))
        if action in EXECUTORS:
            digest = readings.read(run, action, parameters, self.grant, self.room)
            return replace(call, result=self._note(action, digest))
        for plugin in [] if action in load_registry() else run.plugins:
            if any(offered.id == action for offered in plugin.actions(self.grant.caller)):
                text, reading_id = plugin.call(action, parameters, self.grant)
                # It names no subject, so it can back a cause that our own reads show, and never carry one.
                return replace(call, result=self._note(action, Digest(text, [], [reading_id])))
        return self._in_harness(call)

    def _in_harness(self, call: ToolCall) -> ToolCall:
        run, action, parameters = self.run, call.action, call.parameters
        try:
            admitted = run.gateway.admit(action, parameters, self.grant)
        except Refused as refused:
            if action in _CLOSE_READS:
                raise readings.refusal(run, action, parameters, f"{Completeness.DENIED}: {refused}") from None
            raise
        if admitted not in self.actions:
            raise Refused(f"{action} is not one of this agent's tools")
        if action == FORK:
            with self._fork_places:
                return self._fork(call, admitted)
        if action == EXCERPT and not parameters.get("words"):
            return replace(call, result=self._reopen(parameters))
        if action in _CLOSE_READS:
            digest = _CLOSE_READS[action](run, parameters, self.grant, self.room)
            return replace(call, result=self._note(action, digest))
        with self._turn:
            if action == CHANGES:
                return replace(call, result=details.list_changes(run, parameters, self.room))
            if action in DRAFTING:
                return replace(call, result=self._keep(DRAFTING[action](run, parameters)))
            return replace(call, result=_HANDLERS[action](run, parameters))

    def _reopen(self, parameters: Mapping[str, Any]) -> str:
        """Only one page of a read is kept as evidence, so another page is that read again."""
        pageable = {action.id for action in self.actions if "line" in action.input.get("properties", {})}
        for made in self.calls if "line" in parameters else ():
            is_a_read = made.action in pageable and (made.action != EXCERPT or made.parameters.get("words"))
            if is_a_read and made.result.startswith(f"{parameters['evidence']} "):
                again = ToolCall(made.action, made.parameters | {"line": parameters["line"]})
                return self._carry_out(again).result
        return readings.reopen(self.run, parameters, self.room)

    def _note(self, origin: str, digest: Digest) -> str:
        text = clip_tokens(redact_text(printable(digest.text), self.run.secrets), self.room)
        with self._turn:
            note = self.run.note(origin, text, digest.subjects, digest.based_on)
            self.notes.append(note)
        return f"{note.id} {digest.text}"

    def _keep(self, draft: Draft) -> str:
        self.drafts.append(draft)
        return f"Drafted for a person; nothing ran. The command gate says: {draft.note or 'nothing'}"

    def _fork(self, call: ToolCall, action: Action) -> ToolCall:
        run, question = self.run, call.parameters["question"]
        grant = self.grant.child(Caller.FORK, seconds=run.budget.limits.fork_seconds)
        room = action.limits["read_tokens"]
        actions = actions_for(Caller.FORK)
        fork = Toolbox(run, grant, actions, self.forker, room, self.follows_evidence, _turn=self._turn)
        with self._turn:
            run.tell("fork", f"Asking: {one_line(question, 200)}")
        try:
            answer, failure = self.forker(question, fork), ""
        except (Unanswered, HostUnavailable) as error:
            answer, failure = "", str(error)
        call = replace(call, calls=tuple(fork.calls))
        if not grant.seconds_left:
            run.workspace.audit.append("fork.late", incident=run.incident.id, run=grant.run_id)
            failure = LATE
        if not failure:
            return replace(call, answer=answer, result=self._note(FORK, _fork_digest(answer, fork.notes)))
        gap = Gap(f"the question {one_line(redact_text(question), 120)!r}", failure)
        with self._turn:
            run.gaps.append(gap)
            run.tell("fork", f"No answer to {gap}")
        read = "".join(f"\n{note.id} {note.summary.partition(chr(10))[0]}" for note in fork.notes)
        return replace(call, result=f"No answer: {failure}. It had read:{read or ' nothing'}", failed=True)

    def _finish(self, call: ToolCall) -> ToolCall:
        result = clip_tokens(redact_text(printable(call.result), self.run.secrets), self.room)
        ids = set(EVIDENCE_ID.findall(json.dumps(call.parameters)))
        with self._turn:
            cited = {one: name for one, name in landmarks(self.run).items() if one in ids}
            call = replace(
                call, parameters=self.run.masked(scrub(call.parameters)), result=result, cited=cited
            )
            self.calls.append(call)
            if self.grant.caller is Caller.AGENT:
                self.run.budget.count_summary(result)
            self.on_call(call)
        return call


def triage_toolbox(run: Investigation, forker: Forker) -> Toolbox:
    """The main agent's tools, with every call kept in the incident's trajectory."""

    def keep(call: ToolCall) -> None:
        trajectory = trajectory_of(run)
        keep_trajectory(run, replace(trajectory, calls=(*trajectory.calls, call)))

    actions = [action for action in actions_for(Caller.AGENT) if action.id not in DRAFTING]
    return Toolbox(run, agent_grant(run), actions, forker, follows_evidence=True, on_call=keep)


def _fork_digest(answer: str, notes: list[Evidence]) -> Digest:
    """A fork's words are evidence only about what it both read and named."""
    text = clip_tokens(f"A model's reading: {answer}", SUMMARY_TOKENS - ID_TOKENS)
    words = words_in(text)
    subjects = (one for note in notes for one in note.subjects if one.name in words)
    based_on = (reading for note in notes for reading in note.based_on)
    return Digest(text, list(dict.fromkeys(subjects)), list(dict.fromkeys(based_on)))
