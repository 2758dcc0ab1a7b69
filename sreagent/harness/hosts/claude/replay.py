"""A recorded model run played again, through the same tools and checks, with no model and no key."""

import json
import re
from pathlib import Path
from typing import Any

from sreagent.contracts.errors import HostUnavailable, Refused
from sreagent.harness.citations import EVIDENCE_ID
from sreagent.harness.hosts.claude.progress import PHASE_B_OPEN
from sreagent.harness.hosts.claude.quotes import find_quote
from sreagent.harness.hosts.claude.toolbox import Toolbox, Unanswered, triage_toolbox
from sreagent.harness.hosts.claude.trajectory import ToolCall, landmarks, read_trajectory
from sreagent.harness.hosts.rules import RulesHost
from sreagent.harness.investigation import Investigation

_GONE = "ev-0"


class ReplayHost(RulesHost):
    """For `investigate(..., stand_in=)`. If the calls reach no conclusion now, the rules finish."""

    def __init__(self, trajectory: Path) -> None:
        self._trajectory = read_trajectory(trajectory)

    def step(self, run: Investigation) -> None:
        if run.testable():
            super().step(run)
            return

        def fork(_question: str, tools: Toolbox) -> str:
            for inner in call.calls:
                tools.call(inner.action, _translated(run, inner))
            if not call.answer:
                raise Unanswered("it gave none when it was recorded")
            return call.answer

        toolbox = triage_toolbox(run, fork)
        for call in self._trajectory.calls:
            done = toolbox.call(call.action, _translated(run, call))
            if done.failed and call.result.startswith(PHASE_B_OPEN):
                toolbox.call("plan.exhaust", {"reason": "the finding that it verified is no longer made"})
            if run.judgement:
                break
        if run.judgement is None and not run.stop_reason():
            raise HostUnavailable("its recorded calls reach no valid conclusion")

    def doubt_no_fault(self, run: Investigation) -> str | None:
        computed, recorded = super().doubt_no_fault(run), self._trajectory.doubt
        return computed if computed or recorded is None else recorded


def _translated(run: Investigation, call: ToolCall) -> dict[str, Any]:
    """Its parameters with the ids that the cited evidence has in this run."""
    ids = {name: one for one, name in landmarks(run).items()}
    text = EVIDENCE_ID.sub(
        lambda old: ids.get(call.cited.get(old[0], ""), _GONE), json.dumps(call.parameters)
    )
    parameters = dict(json.loads(text))
    if call.failed or not call.action.startswith("plan."):
        return parameters
    for part in (parameters, *parameters.get("candidates", []), parameters.get("refutation", {})):
        _drop_what_is_gone(run, part)
    if parameters.get("refutation", {}).get("quotes") == []:
        del parameters["refutation"]
    # In a sentence such an id is only a pointer that leads nowhere. As the cause it is still sent back.
    return dict(json.loads(re.sub(rf'(?<!"cause": ")\b{_GONE}\b', "ev-?", json.dumps(parameters))))


def _drop_what_is_gone(run: Investigation, part: dict[str, Any]) -> None:
    """The checks change. What is left of a claim must carry it alone."""
    if isinstance(part.get("evidence"), list):
        part["evidence"] = [one for one in part["evidence"] if one != _GONE]
    for name in part.keys() & {"quotes", "recovery"}:
        part[name] = [found for quote in part[name] if (found := _where_it_is_now(run, quote))]


def _where_it_is_now(run: Investigation, quote: dict[str, str]) -> dict[str, str] | None:
    """A quote that is not in the evidence that it cites is looked for in the rest."""
    cited = quote["evidence"] if quote["evidence"] in run.evidence else next(iter(run.evidence), "")
    try:
        find_quote(run, cited, quote["text"])
    except Refused:
        return None
    return quote | {"evidence": cited}
