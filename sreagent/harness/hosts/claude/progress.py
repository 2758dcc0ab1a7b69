"""The tools by which an agent moves the plan on. Code checks each claim before anything opens or ends."""

from collections.abc import Mapping
from typing import Any

from sreagent.analysis.changes import timeline
from sreagent.contracts.errors import Refused
from sreagent.contracts.finding import Stance
from sreagent.contracts.session import Phase
from sreagent.contracts.text import one_line
from sreagent.harness.hosts.claude.subjects import subject_of
from sreagent.harness.hosts.claude.weighing import judgement_of
from sreagent.harness.hosts.rules import EXHAUSTED
from sreagent.harness.investigation import Investigation

HYPOTHESIS = "hypothesis"
PHASE_B_OPEN = "Phase B is open."
_SIGNS_OF_HEALTH = (Stance.HEALTHY, Stance.AGAINST)


def verify(run: Investigation, parameters: Mapping[str, Any]) -> str:
    standing, cited = parameters["standing"], parameters.get("evidence", [])
    if absent := [one for one in cited if one not in run.evidence]:
        raise Refused(f"there is no evidence {', '.join(absent)}")
    if standing != "open":
        _require_backing(run, parameters.get("object", ""), cited, standing == "verified")
    run.tell(HYPOTHESIS, hypothesis_line(parameters))
    if standing == "verified" and run.incident.phase is Phase.INVESTIGATE:
        return _open_phase_b(run, f"verified by {', '.join(cited)}. {one_line(parameters['statement'], 300)}")
    return "Recorded."


def hypothesis_line(parameters: Mapping[str, Any]) -> str:
    cited = f" ({', '.join(parameters['evidence'])})" if parameters.get("evidence") else ""
    return f"[{parameters['standing'].replace('_', ' ')}] {one_line(parameters['statement'], 300)}{cited}"


def exhaust(run: Investigation, parameters: Mapping[str, Any]) -> str:
    if run.incident.phase is not Phase.INVESTIGATE:
        return "Phase B is open already."
    run.tell(HYPOTHESIS, f"[nothing verified] {one_line(parameters['reason'], 300)}")
    return _open_phase_b(run, EXHAUSTED)


def conclude(run: Investigation, parameters: Mapping[str, Any]) -> str:
    judgement = judgement_of(run, parameters)
    if faults := run.submit(judgement):
        raise Refused("; ".join(faults))
    return f"Accepted: {judgement.verdict}, {judgement.status}. {run.disclosure.words(judgement.headline)}"


def _require_backing(run: Investigation, name: str, cited: list[str], verified: bool) -> None:
    if not (name and cited):
        raise Refused("name the object and cite the evidence that settles it")
    subject = subject_of(run, name, cited)
    about_it = [run.evidence[one] for one in cited if subject in run.evidence[one].subjects]
    if not about_it:
        others = dict.fromkeys(str(other) for one in cited for other in run.evidence[one].subjects)
        raise Refused(f"that evidence is not about {subject}, but about {', '.join(others) or 'no object'}")
    if verified and all(found.finding and found.finding.stance in _SIGNS_OF_HEALTH for found in about_it):
        raise Refused(f"that evidence shows nothing wrong with {subject}")


def _open_phase_b(run: Investigation, why: str) -> str:
    run.open_phase_b(why)
    opened = [item.check for item in run.testable()]
    run.run_checks(opened)
    run.save_plan()
    finished = sorted(
        filter(run.results.__contains__, opened), key=lambda name: not run.results[name].findings
    )
    # The timeline repeats what the others have found, and would push it off the page.
    summaries = (
        f"{name}: changes_list has the timeline"
        if name == timeline.CHECK and run.results[name].findings
        else run.summary_of(name)
        for name in finished
    )
    # They may have moved another cause to the top, which is the one to agree with or refute.
    ranked = [f"{one.cause} on {one.subject} ({one.confidence})" for one in run.weigh().candidates[:2]]
    ranking = [f"The checks now rank: {'; '.join(ranked)}"] if ranked else []
    return "\n".join([PHASE_B_OPEN, *ranking, *summaries])
