"""Second opinions: one call each, with a fresh context and no tools. They can doubt, never approve."""

import re

from sreagent.contracts.finding import Stance
from sreagent.contracts.text import one_line
from sreagent.contracts.tokens import clip_tokens
from sreagent.harness.briefing import describe_gaps, describe_page
from sreagent.harness.budget import Budget
from sreagent.harness.fork import SUMMARY_TOKENS
from sreagent.harness.hosts.claude.model import ask_once, instructions, prompt
from sreagent.harness.hosts.claude.openings import diagnosis
from sreagent.harness.hosts.claude.quotes import FORK
from sreagent.harness.investigation import Investigation
from sreagent.workspace import Workspace

_OBJECTION = re.compile(r"^[\W\d]*OBJECTION\W+(\S.*)", re.MULTILINE | re.IGNORECASE)
NO_OPINION = "no second opinion could be had"
_MOST_OBJECTIONS = 5
_EVIDENCE_TOKENS = 12_000
_UNREADABLE = "The second model's review could not be read, so count it as not done."


def model_objections(
    workspace: Workspace, system: str, material: str, budget: Budget | None = None
) -> list[str]:
    """`system` says what is under review; the form of the answer is added here. Raises HostUnavailable."""
    said = ask_once(workspace, f"{system}\n{instructions('objections')}", material, budget)
    if found := _OBJECTION.findall(said):
        return [f"A second model objects: {one_line(line, 400)}" for line in found[:_MOST_OBJECTIONS]]
    return [] if _is_only(said, "NONE") else [_UNREADABLE]


def review_diagnosis(run: Investigation) -> list[str]:
    candidates = run.incident.candidates
    if not candidates:
        return []
    cited = [one for candidate in candidates for one in (*candidate.contradicting, *candidate.evidence)]
    material = f"{diagnosis(run)}\n\n{_dossier(run, [*cited, *run.evidence])}"
    return model_objections(run.workspace, prompt("review"), material, run.budget)


def doubt_health(run: Investigation) -> str:
    """It sees nothing that the first model wrote. Only a plain agreement is no doubt."""
    computed = [found for found in run.evidence.values() if found.origin != FORK]
    computed.sort(key=lambda found: bool(found.finding and found.finding.stance is Stance.HEALTHY))
    dossier = _dossier(run, [found.id for found in computed])
    said = ask_once(run.workspace, instructions("second-opinion"), dossier, run.budget)
    if _is_only(said, "CLEAR"):
        return ""
    reason = one_line(re.sub(r"^\W*KEEP\W*", "", said), 300).rstrip(".")
    return f"a second opinion disagrees ({reason})" if reason else NO_OPINION


def _dossier(run: Investigation, ids: list[str]) -> str:
    lines = []
    for found in map(run.disclosure.evidence, (run.evidence[one] for one in dict.fromkeys(ids))):
        proof = found.finding.proof[:2] if found.finding else ()
        lines += [
            f"{found.id} ({found.origin}) {clip_tokens(found.summary, SUMMARY_TOKENS)}",
            *(f"  > {one_line(line, 200)}" for line in proof),
        ]
    evidence = clip_tokens("\n".join(lines) or "none", _EVIDENCE_TOKENS)
    return f"{describe_page(run)}\n\n{describe_gaps(run)}\n\nEvidence:\n{evidence}"


def _is_only(said: str, word: str) -> bool:
    return bool(re.fullmatch(rf"\W*{word}\W*", said, re.IGNORECASE))
