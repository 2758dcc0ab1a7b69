"""What a fresh context starts from: the plan and the store, never an earlier context."""

import json
from collections.abc import Sequence

from sreagent.analysis.network.call_graph import call_graph
from sreagent.contracts.text import one_line
from sreagent.contracts.tokens import clip_tokens, count_tokens
from sreagent.harness.briefing import briefing, describe_page
from sreagent.harness.hosts.claude.model import as_data
from sreagent.harness.hosts.claude.progress import hypothesis_line
from sreagent.harness.hosts.claude.talk import Reply
from sreagent.harness.hosts.claude.trajectory import ToolCall
from sreagent.harness.investigation import Investigation

_FINDING_TOKENS = 6000
_CALL_TOKENS = 600
_NOTE_CHARACTERS = 600


def opening(
    run: Investigation,
    task: str,
    calls: Sequence[ToolCall],
    last: Reply | None,
    room: int,
    of_triage: Sequence[ToolCall] = (),
) -> str:
    """`calls` is what the model has just been doing, and `last` how its previous context ended."""
    room -= count_tokens(task) + 2
    unseen = last.unseen if last else 0
    notes = [one_line(note, _NOTE_CHARACTERS) for note in reversed(last.notes if last else ())]
    memory = [
        _hypotheses(of_triage, room // 8),
        clip_tokens("\n".join(["Your notes, newest first:", *notes]), room // 12) if notes else "",
        _latest(calls, unseen, room * 5 // 8),
    ]
    left = room - sum(map(count_tokens, memory)) - 30
    if run.results:
        lists = count_tokens(briefing(run, finding_tokens=0))
        brief = briefing(run, finding_tokens=min(left - lists, _FINDING_TOKENS))
        brief += _calls(run)
    else:
        brief = describe_page(run)
    return as_data("\n\n".join(filter(None, [clip_tokens(brief, left), *memory])), room) + f"\n\n{task}"


def diagnosis(run: Investigation) -> str:
    """The cause as it stands, with what it rests on."""
    conclusion = run.incident.conclusion
    if conclusion is None:
        return "There is no diagnosis."
    told = run.disclosure
    judgement = told.judgement(conclusion.judgement)
    lines = [f"Verdict: {judgement.headline}"]
    for first in judgement.candidates[:1]:
        lines = [
            f"Diagnosis ({judgement.status}, {first.confidence} confidence): {first.cause} on {first.place}. "
            f"{first.summary}",
            *(
                f"For: {one} {one_line(told.evidence(run.evidence[one]).summary, 400)}"
                for one in first.evidence[:5]
            ),
            f"Against: {', '.join(first.contradicting) or 'nothing'}.",
        ]
    lines += [f"Also listed: {one.cause} on {one.place}. {one.summary}" for one in judgement.candidates[1:4]]
    if reasoning := judgement.reasoning:
        said = (reasoning.explanation, reasoning.against, reasoning.disagreement, *reasoning.next_steps)
        lines.append(f"The model that triaged it wrote: {' '.join(filter(None, said))}")
    return "\n".join(lines)


def _calls(run: Investigation) -> str:
    graph = sorted(call_graph(run.view.branch()).items())
    edges = [f"{one} > {', '.join(sorted(map(str, callees)))}" for one, callees in graph if callees]
    if len(namespaces := run.incident.target.own_and_related) == 1:
        edges = [edge.replace(f" {namespaces[0]}/", " ") for edge in edges]
    return clip_tokens("\n\nKnown calls: " + "; ".join(edges), _CALL_TOKENS) if edges else ""


def _hypotheses(calls: Sequence[ToolCall], room: int) -> str:
    recorded = (call.parameters for call in calls if call.action == "plan.verify" and not call.failed)
    latest = {parameters["statement"]: hypothesis_line(parameters) for parameters in recorded}
    lines = "\n".join(reversed(latest.values()))
    return clip_tokens(f"Your hypotheses, newest first:\n{lines}", room) if latest else ""


def _latest(calls: Sequence[ToolCall], unseen: int, room: int) -> str:
    """The results that it has not seen, and the newest others, are whole. Older ones get a line."""
    entries: list[str] = []
    short = [f"> {_asked(call)}: {one_line(call.result.partition(chr(10))[0], 60)}" for call in calls[::-1]]
    left = room - sum(count_tokens(line) + 1 for line in short[:unseen]) - 40
    for age, (call, line) in enumerate(zip(reversed(calls), short, strict=True)):
        whole = f"> {_asked(call)}\n{call.result}"
        fits = left - count_tokens(whole) >= (0 if age < unseen else room // 2)
        entries.append(whole if fits else line)
        left -= count_tokens(entries[-1]) - count_tokens(line) * (age < unseen)
    title = "Your calls so far, newest first. evidence_excerpt reopens one that is cut short:\n"
    return clip_tokens(title + "\n".join(entries), room) if entries else ""


def _asked(call: ToolCall) -> str:
    return f"{call.action} {one_line(json.dumps(call.parameters, ensure_ascii=False), 120)}"
