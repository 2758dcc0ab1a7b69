"""A question about a cluster. Its reads are guarded and audited as an incident's are, and not kept."""

import re

from sreagent.app.incidents import QUESTION_CHARACTERS
from sreagent.app.triage import TriageRequest, begin
from sreagent.contracts.errors import UsageError
from sreagent.contracts.text import one_line
from sreagent.harness.citations import EVIDENCE_ID
from sreagent.harness.hosts.base import with_host
from sreagent.harness.investigation import Listener
from sreagent.harness.runner import running
from sreagent.harness.scope import prepare
from sreagent.policy.redaction import redact_text
from sreagent.workspace import Workspace

_ASKS_FOR_A_FACT = re.compile(
    r"(?i)\s*(?:(?:which|how many|how much|list (?:all|the|every))\s[^\n]*"
    r"|(?:what|where|who|how old|(?:do|does) [^\n]{1,80} (?:have|use|mount|set))\s[^\n]*\?)\s*"
)
# "What is wrong with checkout?" asks for a triage.
_PROBLEM_WORDS = re.compile(
    r"(?i)\b(?:why|wrong|caus|happen|going on|matter|up with|problem|issue|br[eo]a?k|fail|crash|kill|restart"
    r"|slow|latenc|down|error|stuck|pending|unhealthy|alert|fir(?:e|ing)|incident|outage|chang"
    r"|tim\w* ?out|5\w\w\b)"
)


def is_question(text: str) -> bool:
    return bool(_ASKS_FOR_A_FACT.fullmatch(text)) and not _PROBLEM_WORDS.search(text)


def ask_cluster(workspace: Workspace, request: TriageRequest, listener: Listener) -> str:
    """`request.alert` is the question. The answer ends with the read behind each id that it cites."""
    question = request.alert or ""
    if not question.strip() or len(question) > QUESTION_CHARACTERS:
        raise UsageError(f"a question takes 1 to {QUESTION_CHARACTERS} characters")
    incident = begin(workspace, request, request.host or workspace.config.host)
    try:
        with running(workspace, incident.id, listener) as run:
            prepare(run)
            # No check runs, so it has no hypotheses.
            run.update(skills={})
            run.open_phase_b("a person asks")
            answer = with_host(run, lambda host: host.answer(run, redact_text(question, run.secrets)))
            cited = (
                run.evidence[one] for one in dict.fromkeys(EVIDENCE_ID.findall(answer)) if one in run.evidence
            )
            reads = [f"  {found.id}  {one_line(found.summary.splitlines()[0], 200)}" for found in cited]
            notices = [
                event.text for event in workspace.incidents.events(incident.id) if event.kind == "notice"
            ]
            return run.masked("\n".join([answer, *(["", "Read:", *reads] if reads else []), *notices]))
    finally:
        workspace.incidents.delete(incident.id)
