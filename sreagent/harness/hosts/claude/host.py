"""The Host that asks a model. Each step is one bounded context; the loop decides whether another follows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sreagent.contracts.conclusion import Verdict
from sreagent.contracts.errors import HostUnavailable
from sreagent.contracts.incident import Draft, IncidentState
from sreagent.contracts.tokens import clip_tokens
from sreagent.guard.settings import Settings
from sreagent.harness.briefing import describe_page
from sreagent.harness.citations import EVIDENCE_ID, unknown_ids
from sreagent.harness.hosts.claude.fixes import describe_workflows
from sreagent.harness.hosts.claude.launch import require_login
from sreagent.harness.hosts.claude.model import as_data, converse, instructions
from sreagent.harness.hosts.claude.openings import diagnosis, opening
from sreagent.harness.hosts.claude.preflight import tested_settings
from sreagent.harness.hosts.claude.quotes import FORK
from sreagent.harness.hosts.claude.reviews import NO_OPINION, doubt_health, review_diagnosis
from sreagent.harness.hosts.claude.talk import Reply, StopReason, Talk
from sreagent.harness.hosts.claude.toolbox import (
    CONCLUDE,
    DRAFTING,
    Toolbox,
    Unanswered,
    actions_for,
    agent_grant,
    triage_toolbox,
)
from sreagent.harness.hosts.claude.trajectory import ToolCall, keep_trajectory, trajectory_of
from sreagent.harness.hosts.rules import RulesHost
from sreagent.harness.investigation import Investigation
from sreagent.policy.registry import Caller, load_registry

# Endings without a conclusion, and conclusions sent back, before the rules finish instead.
_MOST_MISSES = 3
_MOST_SENT_BACK = 4
# Of the room beside the instructions and the tools, this much goes to the opening and the rest to the work.
_OPENING_SHARE = 0.7
_FORK_COST_SHARE = 0.25
_FOLLOW_UP_CONTEXTS = 3
_TASK_TOKENS = 2000


class ClaudeHost:
    def __init__(self) -> None:
        self._rules = RulesHost()
        self._settings: Settings | None = None
        self._misses = self._sent_back = 0
        self._last: Reply | None = None
        # How many of the trajectory's calls earlier runs made.
        self._inherited: int | None = None

    def step(self, run: Investigation) -> None:
        if run.testable():
            self._rules.step(run)
            return
        toolbox = triage_toolbox(run, self._fork)

        def sent_back() -> int:
            return self._sent_back + sum(call.action == CONCLUDE and call.failed for call in toolbox.calls)

        def is_done() -> bool:
            return run.judgement is not None or sent_back() >= _MOST_SENT_BACK

        task = (
            f"Investigate. You have about {run.budget.limits.steps - run.budget.steps} turns, forks included."
        )
        if self._misses:
            task += " You stopped without a conclusion. Only plan_conclude ends the investigation."
        reply = self._work("triage", task, toolbox, is_done)
        self._sent_back = sent_back()
        self._misses += reply.ending is StopReason.ANSWERED or not toolbox.calls
        gave_up = self._misses >= _MOST_MISSES or self._sent_back >= _MOST_SENT_BACK
        if gave_up and run.judgement is None and not run.stop_reason():
            raise HostUnavailable("it gave no conclusion that its evidence carries")

    def doubt_no_fault(self, run: Investigation) -> str | None:
        computed = self._rules.doubt_no_fault(run)
        # The checks' own verdict can do without a model's opinion. A model's cannot.
        unheard = "" if run.weigh().verdict is Verdict.NO_FAULT else NO_OPINION
        if computed or _halt(run):
            return unheard if unheard and not computed else computed
        try:
            doubt = doubt_health(run)
        except HostUnavailable:
            if not unheard:
                raise
            doubt = unheard
        keep_trajectory(run, replace(trajectory_of(run), doubt=doubt))
        return doubt

    def object_to(self, run: Investigation) -> list[str]:
        return [*self._rules.object_to(run), *([] if _halt(run) else review_diagnosis(run))]

    def draft(self, run: Investigation) -> list[Draft]:
        filled = self._rules.draft(run)
        given = run.disclosure.words("\n".join(draft.command for draft in filled))
        task = f"{diagnosis(run)}\nThe runbook has given:\n{given}".rstrip()
        toolbox = self._follow_up_tools(run, without=(FORK,))
        task = f"{as_data(task, _TASK_TOKENS)}\nWorkflows:\n{describe_workflows()}\nDraft what is missing."
        self._follow_up("draft", task, toolbox)
        drafts: dict[str, Draft] = {}
        for draft in (*filled, *toolbox.drafts):
            drafts.setdefault(draft.command, draft)
        return list(drafts.values())

    def answer(self, run: Investigation, question: str) -> str:
        asked = clip_tokens(question, _TASK_TOKENS)
        task = f"{as_data(diagnosis(run), _TASK_TOKENS)}\nThe engineer asks: {asked}"
        said = self._follow_up("answer", task, self._follow_up_tools(run, without=tuple(DRAFTING))).strip()
        if not said:
            run.tell("notice", f"The model gave no answer ({_halt(run) or 'it ran out of room'}).")
        elif invented := unknown_ids(said, run.evidence.get):
            said += f"\nWarning: there is no evidence {', '.join(invented)}. Do not trust what rests on it."
        elif not EVIDENCE_ID.search(said) and not run.incident.conclusion:
            said += "\nWarning: this answer cites no evidence."
        return said or self._rules.answer(run, question)

    def _follow_up_tools(self, run: Investigation, without: tuple[str, ...]) -> Toolbox:
        closed = ("plan.", "check.", *without)
        actions = [action for action in actions_for(Caller.AGENT) if not action.id.startswith(closed)]
        return Toolbox(run, agent_grant(run), actions, self._fork, follows_evidence=True)

    def _follow_up(self, name: str, task: str, toolbox: Toolbox) -> str:
        replies = (self._work(name, task, toolbox) for _ in range(_FOLLOW_UP_CONTEXTS))
        return next((reply.text for reply in replies if reply.ending is not StopReason.FULL), "")

    def _work(
        self, name: str, task: str, toolbox: Toolbox, is_done: Callable[[], bool] = lambda: False
    ) -> Reply:
        """One context of the main agent."""
        run = toolbox.run
        if _halt(run):
            return Reply(StopReason.HALTED, "", 0)
        talk = replace(self._talk(name, toolbox), is_done=is_done)
        kept = self._remembered(run)
        calls, room = kept if name == "triage" else toolbox.calls, talk.window - talk.tokens
        start = opening(run, task, calls, self._last, int(room * _OPENING_SHARE), kept)
        reply = converse(run.workspace, replace(talk, opening=start))
        self._last = replace(reply, notes=(*(self._last.notes if self._last else ()), *reply.notes))
        run.budget.main_context_tokens = max(run.budget.main_context_tokens, reply.largest_request)
        return reply

    def _remembered(self, run: Investigation) -> tuple[ToolCall, ...]:
        """An earlier run may have read the logs of an application that has been restricted since."""
        calls = trajectory_of(run).calls
        self._inherited = len(calls) if self._inherited is None else self._inherited
        return calls[self._inherited :] if run.disclosure.restricted else calls

    def _fork(self, question: str, toolbox: Toolbox) -> str:
        run, limits = toolbox.run, load_registry()[FORK].limits
        talk = replace(
            self._talk("fork", toolbox),
            opening=f"{as_data(describe_page(run), _TASK_TOKENS)}\nThe question: {question}",
            halt=lambda: _halt(run) or ("" if toolbox.grant.seconds_left else "its deadline has passed"),
            context_tokens=limits["context_tokens"],
            turns=limits["steps"],
            cost_share=_FORK_COST_SHARE,
        )
        reply = converse(run.workspace, talk)
        if not reply.text.strip():
            raise Unanswered("it said nothing" if reply.ending is StopReason.ANSWERED else reply.ending)
        return reply.text

    def _talk(self, name: str, toolbox: Toolbox) -> Talk:
        run = toolbox.run
        require_login(run.workspace.config)
        self._settings = self._settings or tested_settings(run)
        return Talk(
            instructions(name),
            run.budget,
            partial(_halt, run),
            incident_id=run.incident.id,
            tools=toolbox.tools,
            settings=self._settings,
        )


def _halt(run: Investigation) -> str:
    """A question about an incident that was closed before is still answered."""
    if run.incident.state is IncidentState.CLOSED and not run.workspace.revocations.covering(run.incident.id):
        return run.budget.ended()
    return run.stop_reason()
