"""What an agent may look up: checks, skills and the knowledge library, each as far as the phase allows."""

from collections.abc import Iterator, Mapping
from typing import Any

from sreagent.analysis.registry import all_checks
from sreagent.contracts.documents import read_text, suggestion
from sreagent.contracts.errors import Refused, UsageError
from sreagent.contracts.session import Phase
from sreagent.contracts.text import one_line
from sreagent.contracts.tokens import count_tokens
from sreagent.harness.fork import SUMMARY_TOKENS
from sreagent.harness.hosts.claude.subjects import words_in
from sreagent.harness.investigation import Investigation
from sreagent.harness.spec import Standing
from sreagent.library.markdown import split_front_matter
from sreagent.library.shelf import Library
from sreagent.policy.phases import is_open, knowledge_phase
from sreagent.policy.redaction import redact_text

_CHECK_TOOLS = {Phase.INVESTIGATE: "check_run", Phase.DECIDE: "check_history"}
_PAGE_TOKENS = SUMMARY_TOKENS - 40
_HITS = 8


def run_named_check(run: Investigation, parameters: Mapping[str, Any], phase: Phase) -> str:
    """Each phase's checks have their own action, so that the hook can tell them apart by the tool's name."""
    name, checks = parameters["name"], all_checks()
    if name not in checks:
        raise Refused(f"there is no check {name!r}; {suggestion(name, checks)}")
    if (needed := checks[name].phase) is not phase:
        raise Refused(f"{name} is a check of phase {needed}, which only {_CHECK_TOOLS[needed]} runs")
    if name in (item.check for item in run.plan.with_standing(Standing.SKIPPED)):
        raise Refused(f"a person has marked {name} as skipped")
    run.run_checks([name])
    if name not in run.results:
        raise Refused(f"{name} was cut off")
    return run.summary_of(name)


def read_skill(run: Investigation, parameters: Mapping[str, Any]) -> str:
    name, skills = parameters["name"], run.workspace.library.skills
    if name not in skills:
        raise Refused(f"there is no skill {name!r}; {suggestion(name, skills)}")
    return _page(skills[name].body, parameters)


def read_knowledge(run: Investigation, parameters: Mapping[str, Any]) -> str:
    try:
        text = run.workspace.library.read(parameters["path"])
    except UsageError as error:
        raise Refused(str(error)) from None
    if text is None:
        raise Refused("there is no such file; knowledge_search gives the paths")
    return _page(text, parameters)


def search_knowledge(run: Investigation, parameters: Mapping[str, Any]) -> str:
    hits = _search(run.workspace.library, parameters["text"], run.incident.phase)
    return "\n".join(one_line(hit, 200) for hit in hits) or "Nothing matches."


def _search(library: Library, text: str, phase: Phase) -> list[str]:
    """Only what the phase opens is matched, so a hit tells nothing of a locked text either."""
    wanted = words_in(text.casefold().replace("-", " "))
    scored = [
        (len(wanted & words_in(f"{line} {body}".casefold().replace("-", " "))), line)
        for line, body in _entries(library, phase)
    ]
    return [line for score, line in sorted(scored, key=lambda hit: -hit[0])[:_HITS] if score]


def _entries(library: Library, phase: Phase) -> Iterator[tuple[str, str]]:
    for name, cause in library.causes.items():
        yield f"cause {name}: {cause.title}", ""
    for path, file in library.files("**/*.md").items():
        try:
            front, body = split_front_matter(read_text(file), path)
        except UsageError:
            continue
        signature = "; ".join(str(front[key]) for key in ("title", "signature") if front.get(key))
        if is_open(knowledge_phase(path), phase):
            yield f"{path}: {signature or body.strip().partition(chr(10))[0]}", body
        elif path.startswith("cases/") and signature:
            yield f"a past case, open from phase B: {signature}", ""


def _page(text: str, parameters: Mapping[str, Any]) -> str:
    """Redacted as a whole first, since a secret may span lines."""
    lines = [line[:600] for line in redact_text(text).splitlines()]
    first = end = int(parameters.get("line", 1)) - 1
    room = _PAGE_TOKENS
    while end < len(lines) and ((room := room - count_tokens(lines[end]) - 1) >= 0 or end == first):
        end += 1
    more = [f"[goes on at line {end + 1} of {len(lines)}]"] if end < len(lines) else []
    return "\n".join([*lines[first:end], *more]) or f"It has only {len(lines)} lines."
