"""What the main agent starts from. Its size is bounded however large the cluster is."""

from sreagent.contracts.clock import rfc3339
from sreagent.contracts.conclusion import Verdict
from sreagent.contracts.tokens import CUT, clip_tokens, count_tokens
from sreagent.harness.fork import cap, describe_finding
from sreagent.harness.gaps import condense
from sreagent.harness.investigation import Investigation
from sreagent.harness.precedent import past_cases
from sreagent.harness.spec import HypothesisState

_ALERT_TOKENS = 700
_FINDING_TOKENS = 3000
_LIST_TOKENS = 450


def describe_page(run: Investigation) -> str:
    incident, target = run.incident, run.incident.target
    alerts = (
        f"{alert.name} {alert.labels} since {alert.starts_at}: {alert.annotations} {alert.expression}".strip()
        for alert in incident.page.alerts
    )
    scope = (
        f"Context {target.context} ({incident.environment}), "
        f"now {rfc3339(target.window.end)}, phase {incident.phase}.\n"
        f"Namespaces: {', '.join(target.namespaces + target.related_namespaces) or 'none'}.\n"
        f"The alert is about: {', '.join(map(str, target.focus)) or 'no particular object'}."
    )
    scope = "\n".join(filter(None, [run.disclosure.notice, scope]))
    return f"{clip_tokens(scope, _LIST_TOKENS)}\nAlerts:\n{clip_tokens(chr(10).join(alerts), _ALERT_TOKENS)}"


def describe_gaps(run: Investigation) -> str:
    of_checks = run.disclosure.gaps(gap for result in run.results.values() for gap in result.gaps)
    gaps = condense([*run.gaps, *of_checks], names=4)
    return clip_tokens("Not seen:\n" + ("\n".join(map(str, gaps)) or "nothing"), _LIST_TOKENS)


def _uncut(run: Investigation, check: str, summary: str) -> str:
    if not summary.endswith(CUT):
        return summary
    told = run.disclosure
    findings = [told.evidence(found) for found in run.findings if found.origin == check]
    gaps = (f"gap: {gap}" for gap in condense(told.gaps(run.results[check].gaps), names=3))
    entries = (describe_finding(found, place < 2) for place, found in enumerate(findings))
    return "\n".join([summary.partition("\n")[0], *map(cap, (*entries, *gaps))])


def briefing(run: Investigation, finding_tokens: int = _FINDING_TOKENS) -> str:
    """The page and the checks' summaries, those behind the leading candidates first."""
    judgement = run.weigh()
    cited = [
        *(cited for candidate in judgement.candidates for cited in candidate.evidence),
        *judgement.observations,
    ]
    order = dict.fromkeys(
        [*(run.evidence[one].origin for one in cited), *(found.origin for found in run.findings)]
    )
    summaries, left_out, room = {}, [], finding_tokens
    for check in order:
        summary = run.summary_of(check)
        room -= count_tokens(summary)
        if room >= 0:
            summaries[check] = summary
        else:
            left_out.append(check)
    shown = []
    for check, summary in summaries.items():
        # What a check's cap has cut off may be the finding that matters, so it gets the room that is left.
        whole = _uncut(run, check, summary)
        added = count_tokens(whole) - count_tokens(summary)
        shown.append(whole if added <= room else summary)
        room -= added if added <= room else 0
    ranked = (
        f"{item.cause} on {item.subject} ({item.confidence}, {item.role})"
        for item in judgement.candidates[:5]
    )
    lists = {
        "Also has findings": left_out,
        "Found nothing": [
            item.check
            for item in run.plan.with_standing(HypothesisState.RULED_OUT)
            if item.check not in order
        ],
        "Could not be settled": [item.check for item in run.plan.with_standing(HypothesisState.UNSEEN)],
        "Not yet run": [item.check for item in run.plan.with_standing(HypothesisState.OPEN)],
        "The checks rank": list(ranked),
        "The checks conclude": [f"no fault. {run.disclosure.words(judgement.headline)}"]
        * (judgement.verdict is Verdict.NO_FAULT),
        "Confirmed in the past, which proves nothing now": past_cases(run),
    }
    listed = (
        clip_tokens(f"{title}: {'; '.join(names)}", _LIST_TOKENS) for title, names in lists.items() if names
    )
    return "\n\n".join([describe_page(run), *shown, *listed, describe_gaps(run)])
