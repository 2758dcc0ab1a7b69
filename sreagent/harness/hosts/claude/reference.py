"""What an agent may look up: checks, skills and the knowledge library, each as far as the phase allows."""

from collections.abc import Mapping
from typing import Any

from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import Refused, UsageError
from sreagent.contracts.session import Phase
from sreagent.contracts.text import one_line
from sreagent.harness.excerpts import page
from sreagent.harness.fork import SUMMARY_TOKENS
from sreagent.harness.investigation import Investigation
from sreagent.harness.spec import HypothesisState
from sreagent.library.knowledge.index import Hit, search
from sreagent.library.knowledge.words import best_matches, stem, words_of
from sreagent.library.loader import Library
from sreagent.policy.phases import is_open, knowledge_phase
from sreagent.policy.redaction import redact_text

_CHECK_TOOLS = {Phase.INVESTIGATE: "check_run", Phase.DECIDE: "check_history"}
_FILES, _CAUSES = 3, 3


def run_named_check(run: Investigation, parameters: Mapping[str, Any], phase: Phase) -> str:
    """Each phase's checks have their own action, so that the hook can tell them apart by the tool's name."""
    name = parameters["name"]
    if (check := run.check(name)) is None:
        known = {step.check for skill in run.workspace.library.skills.values() for step in skill.steps}
        raise Refused(f"there is no check {name!r}; {suggestion(name, known)}")
    if (needed := check.phase) is not phase:
        raise Refused(f"{name} is a check of phase {needed}, which only {_CHECK_TOOLS[needed]} runs")
    if name in (item.check for item in run.plan.with_standing(HypothesisState.SKIPPED)):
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
    if run.gateway.authority.restricted and parameters["path"].lower().startswith("log-patterns/"):
        raise Refused("a log pattern may quote the logs of a restricted application")
    try:
        text = _library(run).read(parameters["path"])
    except UsageError as error:
        raise Refused(str(error)) from None
    if text is None:
        raise Refused("there is no such file; knowledge_search gives the paths")
    return _page(text, parameters)


def search_knowledge(run: Investigation, parameters: Mapping[str, Any]) -> str:
    library, text, phase = _library(run), parameters["text"], run.incident.phase
    titles = {name: f"{name}: {cause.title}" for name, cause in library.causes.items()}
    wanted = {stem(word) for word in words_of(text)}

    def fits(title: str) -> bool:
        """One word in common with a longer query is chance."""
        return len(wanted & {stem(word) for word in words_of(title)}) >= min(2, len(wanted))

    causes = [f"cause {titles[name]}" for name in best_matches(titles, text, _CAUSES) if fits(titles[name])]
    files = [_hit_line(hit, phase) for hit in search(library, text, phase, _FILES)]
    return "\n".join(one_line(line, 200) for line in (*files, *causes)) or "Nothing matches."


def _library(run: Investigation) -> Library:
    """Less the cases that may quote a restricted application's logs."""
    library, restricted = run.workspace.library, run.gateway.authority.restricted
    if not restricted:
        return library
    return library.narrowed(
        library.packs,
        run.incident.environment,
        lambda name: name not in restricted and run.grant.covers(name),
    )


def _hit_line(hit: Hit, phase: Phase) -> str:
    if not hit.path:
        return f"a past case, open from phase B: {hit.title}"
    needed = knowledge_phase(hit.path)
    return f"{hit.path}{'' if is_open(needed, phase) else f' (open from phase {needed})'}: {hit.title}"


def _page(text: str, parameters: Mapping[str, Any]) -> str:
    """Redacted as a whole first, since a secret may span lines."""
    return page(redact_text(text).splitlines(), int(parameters.get("line", 1)), SUMMARY_TOKENS)
