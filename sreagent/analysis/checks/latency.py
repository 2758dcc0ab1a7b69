"""Where a slowdown starts, and why if anything shows it: a CPU limit, or time lost on the network."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sreagent.analysis.api import (
    Finding,
    MissingData,
    Output,
    Stance,
    Strength,
    Subject,
    View,
    check,
    facts,
    listing,
    observed,
    proof_lines,
    quote,
    strength,
)
from sreagent.analysis.findings import doubted, millis
from sreagent.analysis.kube.quantity import show_quantity
from sreagent.analysis.metrics.latency import Latency, latencies, measured_latencies
from sreagent.analysis.metrics.resources import Cpu, cpu_use, extra_packets
from sreagent.analysis.metrics.series import spark
from sreagent.analysis.metrics.signals import is_fresh, traffic_rise
from sreagent.analysis.network.call_graph import call_graph, dependents
from sreagent.analysis.network.services import workload_of
from sreagent.analysis.origins.paths import describe_end, describe_path, is_over, is_worth_mention, path_to
from sreagent.analysis.origins.slow_suspects import Suspect
from sreagent.analysis.origins.slowdown import SlowOrigin, origins
from sreagent.analysis.traces.failures import shared_attribute
from sreagent.analysis.traces.timing import span_latency
from sreagent.analysis.traces.visits import visits
from sreagent.contracts.finding import Hop

MAX_SYMPTOMS = 20
MAX_ORIGINS = 3

_ABOUT_CPU = re.compile(r"throttl|cpu", re.IGNORECASE)


@check("cpu-saturation")
def cpu_saturation(view: View, namespace: str) -> Output:
    leading = {origin.subject: origin for origin in _leading(view)}
    paged = any(_ABOUT_CPU.search(f"{alert.name} {alert.summary}") for alert in view.page.alerts)
    for subject, cpu in cpu_use(view, namespace).items():
        named = subject in view.target.focus
        if not cpu.saturation:
            yield from _unthrottled(view, cpu) if named else ()
        elif named and paged:
            batch = "It is a job, which takes all the CPU that it is given." if cpu.workload.jobs else ""
            yield from doubted(view, _saturated(cpu, "", dependents(view, subject)), batch)
        elif cpu.newly_saturated and subject in leading:
            origin = leading[subject]
            finding = _saturated(cpu, _effect(origin), origin.explains or dependents(view, subject))
            yield from doubted(view, _with_reasons(view, finding, origin), origin.doubt)
        elif named and not leading:
            yield replace(_saturated(cpu, "", dependents(view, subject)), strength=Strength.CORROBORATING)
        else:
            why = (
                "the slowdown does not start there" if cpu.newly_saturated else "it was before the alert too"
            )
            yield observed(cpu.workload, Stance.CONTEXT, f"{_at_limit(cpu)}, but {why}.")


@check("slow-workload")
def slow_workload(view: View, namespace: str) -> Output:
    leading = [origin for origin in _leading(view) if origin.subject.namespace == namespace]
    first = {*view.target.focus, *(origin.subject for origin in leading)}
    measured = {}
    with suppress(MissingData):
        measured = latencies(view.branch() if visits(view) else view, namespace)
    involved = {each for origin in _leading(view) for each in (origin.subject, *origin.explains)}
    slowed = [
        (subject, latency)
        for subject, latency in measured.items()
        if latency.slowed and (subject in involved or is_worth_mention(view, latency.chance))
    ]
    slowed.sort(key=lambda entry: (entry[0] not in first, -entry[1].added))
    for subject, latency in slowed[:MAX_SYMPTOMS]:
        rise, summary = latency.telling[1], f"The {latency.change} at {subject.name}."
        stance = Stance.CONTEXT if is_over(view, rise) else Stance.SYMPTOM
        yield observed(
            workload_of(view, subject), stance, summary, since=rise.since, spark=latency.spark(subject.name)
        )
    for origin in leading:
        yield from _further_symptoms(view, origin.suspect)
        if not origin.suspect.saturated:
            yield from doubted(view, _with_reasons(view, _slowed(view, origin), origin), origin.doubt)
    if not measured and not visits(view):
        raise MissingData


def _leading(view: View) -> list[SlowOrigin]:
    """A small rise beside a large slowdown stays a symptom, unless the alert is about it."""
    found = origins(view)
    if not found:
        return []
    first, focus = found[0], set(view.target.focus)
    least = view.thresholds["second_origin_share"] * first.added
    unexplained = focus - {first.subject, *first.explains}
    leading = [first]
    for origin in () if first.doubt else found[1:]:
        if unexplained & {origin.subject, *origin.explains}:
            leading.append(origin)
        elif origin.added >= least > 0 and not origin.doubt:
            leading.append(replace(origin, doubt=f"There is more evidence against {first.subject.name}."))
    return leading[:MAX_ORIGINS]


def _signs(suspect: Suspect) -> Iterator[str]:
    """What has risen, as clauses about the workload. What says most about the place comes first."""
    if own := suspect.own_time:
        if own.repeats:
            often = f"{own.repeats.level:.0f} times a request, up from {own.repeats.baseline:.0f}"
            yield f"it runs {quote(own.step)} {often}, and {quote(own.operation)} went {own.latency.from_to}"
        else:
            where = f", most of it in {quote(own.step)}" if own.step != own.operation else ""
            yield f"its own time for {quote(own.operation)} rose {own.latency.from_to}{where}"
    if transit := suspect.transit:
        caller, callee = (end.name for end in transit.call)
        yield f"the time in transit between {caller} and {callee} rose {transit.latency.from_to}"
    if suspect.waiting:
        names = listing(each.subject.name for each in suspect.waiting)
        yield f"{names} have each slowed down, and it is the one callee that they share"
    if suspect.latency:
        yield f"its {suspect.latency.change}"
    yield from map(str, suspect.surges)


def _further_symptoms(view: View, suspect: Suspect) -> Output:
    """What spans and resource use show; a latency series is a symptom already."""
    if signs := list(_signs(replace(suspect, latency=None))):
        summary = f"At {suspect.subject.name}, {'; '.join(signs)}."
        yield observed(workload_of(view, suspect.subject), Stance.SYMPTOM, summary, since=suspect.since)


def _slowed(view: View, origin: SlowOrigin) -> Finding:
    suspect, workload = origin.suspect, workload_of(view, origin.subject)
    cause, summary, direct = (
        "slow-workload",
        f"The slowdown starts at {workload.name}: {next(_signs(suspect))}",
        True,
    )
    if not suspect.delays and not origin.callers:
        cause, summary = (
            "resource-surge",
            f"With no more traffic at {workload.name}, {' and '.join(_signs(suspect))}",
        )
    elif suspect.surges and suspect.delays:
        summary += f", and {suspect.surges[0]}"
    elif sign := _network_sign(view, origin):
        cause, direct = "pod-network-delay", bool(suspect.transit)
        summary += f". {sign} points to its network"
    drawn = suspect.latency.spark(workload.name) if suspect.latency else None
    return Finding(
        workload.subject,
        Stance.FOR,
        f"{summary}.",
        cause,
        strength(direct),
        since=suspect.since,
        explains=origin.explains,
        facts=facts(workload),
        spark=drawn,
    )


def _network_sign(view: View, origin: SlowOrigin) -> str:
    """Something that a slow query, a lock or a slow vendor would not bring about, if there is any."""
    suspect, limits = origin.suspect, view.thresholds
    least = limits["network_delay_added_ms"]
    if suspect.strains or suspect.added < least:
        return ""
    if suspect.transit:
        # Requests also wait in front of a server whose workers are all busy.
        busy = suspect.own_time.latency.added if suspect.own_time else 0.0
        lost = suspect.transit.latency.added
        return "That" if lost >= least and busy < limits["callee_median_share"] * lost else ""
    if suspect.own_time:
        return ""
    if suspect.waiting:
        return "That its own latency is steady" if suspect.subject in measured_latencies(view) else ""
    if packets := extra_packets(view, workload_of(view, suspect.subject)):
        rates = f"{packets.level:.3g} packets a second, up from {packets.baseline:.3g}"
        return f"It sends {rates}, more than its requests account for, which"
    called = call_graph(view).get(suspect.subject, ())
    for echo in origin.echoes:
        middle = echo.latency.measured.get("p50") if echo.latency else None
        if echo.subject not in called or not middle or echo.strains or echo.is_traced:
            continue
        if max(least, middle.added / limits["callee_median_share"]) <= echo.added < suspect.added:
            return f"A few answers from {echo.subject.name} reach it {millis(echo.added)} late, which"
    return ""


def _with_reasons(view: View, finding: Finding, origin: SlowOrigin) -> Finding:
    suspect = origin.suspect
    path = path_to(
        view,
        suspect.subject,
        [each.subject for each in origin.callers],
        lambda each: _hop(view, each, suspect),
    )
    measured = suspect.latency.measured if suspect.latency else {}
    lines = (
        describe_path(path),
        *finding.proof,
        _slow_requests_share(view, suspect),
        _unmeasured_callees(view, suspect),
        *(
            f"service:latency_{name}_ms {rise.baseline:.0f} -> {rise.level:.0f}"
            for name, rise in measured.items()
        ),
    )
    summary, growth = finding.summary, traffic_rise(view, suspect.subject)
    if suspect.saturated and growth > 1:
        summary += f" It gets {growth:.1f} times as many requests as before."
    if suspect.latency and suspect.has_ended:
        summary += describe_end(view, suspect.latency.telling[1])
    return replace(finding, summary=summary, proof=proof_lines(lines), path=path)


def _unmeasured_callees(view: View, suspect: Suspect) -> str:
    if suspect.strains or suspect.transit or suspect.waiting:
        return ""
    called = call_graph(view).get(suspect.subject, frozenset())
    unseen = sorted(each.name for each in called - measured_latencies(view).keys() - visits(view).keys())
    return f"No latency is recorded for {listing(unseen)}, so the time may be lost there." if unseen else ""


def _slow_requests_share(view: View, suspect: Suspect) -> str:
    if not suspect.own_time:
        return ""
    rise = suspect.own_time.latency.telling[1]
    halfway = (rise.baseline + rise.level) / 2
    shared = shared_attribute(view, suspect.subject, lambda visit: visit.own_milliseconds > halfway)
    return shared and f"of the slow requests, {shared}"


def _hop(view: View, subject: Subject, suspect: Suspect) -> Hop:
    latency: Latency | None = measured_latencies(view).get(subject)
    if not (latency and latency.slowed):
        latency = span_latency(view, subject) or latency
    what = ""
    if subject == suspect.subject and suspect.transit and not suspect.own_time:
        latency, what = suspect.transit.latency, " in transit"
    if latency is None:
        return Hop(subject)
    name, rise = latency.telling
    return Hop(subject, name + what, "ms", rise.baseline, rise.level)


def _effect(origin: SlowOrigin) -> str:
    if origin.suspect.latency:
        return f"its {origin.suspect.latency.change}"
    if origin.callers:
        return f"its caller {listing(each.subject.name for each in origin.callers)} has slowed down"
    return next(_signs(origin.suspect)) if origin.suspect.delays else ""


def _unthrottled(view: View, cpu: Cpu) -> Output:
    throttled = cpu.periods or cpu.seconds
    if not throttled or not is_fresh(view, throttled.points):
        return
    share = throttled.peak
    if share and not cpu.periods:
        # Seconds do not tell how many periods were active. They were at least as many as its use filled.
        busy = (
            min(cpu.used.baseline, cpu.used.level) / cpu.limit.amount if cpu.used and cpu.limit.amount else 0
        )
        share = share / min(1.0, busy) if busy else 1.0
    if share < view.thresholds["cpu_throttled_share"] / 2:
        summary = f"{cpu.workload.name} has been throttled in under {share + 0.01:.0%} of its periods."
        yield Finding(
            cpu.workload.subject, Stance.HEALTHY, summary, facts=facts(cpu.workload, about="throttling")
        )


def _at_limit(cpu: Cpu) -> str:
    name, several = cpu.workload.name, len(cpu.workload.containers) > 1
    who = f"Container {cpu.limit.container} of {name}" if several and cpu.limit.container else name
    limit = f" of {show_quantity('cpu', cpu.limit.amount)}" if cpu.limit.amount else ""
    using = [f"using {show_quantity('cpu', round(cpu.used.level, 3))} a pod"] if cpu.used else []
    if cpu.periods:
        detail = f"throttled in {cpu.periods.level:.0%} of its periods, from {cpu.periods.baseline:.0%}"
    elif cpu.seconds:
        detail = f"throttled {cpu.seconds.level:.2f} s a second, from {cpu.seconds.baseline:.2f}"
    else:
        detail = f"up from {show_quantity('cpu', round(cpu.used.baseline, 3) or 0.001) if cpu.used else 0}"
    where = "at" if cpu.saturation is not cpu.used else "at or near"
    return f"{who} is {where} its CPU limit{limit} ({', '.join([*using, detail])})"


def _saturated(cpu: Cpu, effect: str, explains: tuple[Subject, ...]) -> Finding:
    workload, rise, limit = cpu.workload, cpu.saturation, cpu.limit
    assert rise
    measure = (
        "share of periods throttled"
        if cpu.periods
        else "seconds throttled a second"
        if cpu.seconds
        else "cores used"
    )
    return Finding(
        workload.subject,
        Stance.FOR,
        _at_limit(cpu) + (f", and {effect}." if effect else "."),
        "cpu-saturated",
        proof=(f"{measure}: {rise.baseline:.3g} -> {rise.level:.3g}",),
        since=rise.since,
        explains=explains,
        facts=facts(
            workload,
            replicas=len(workload.pods),
            container=limit.container,
            limit=limit.container and limit.amount and show_quantity("cpu", limit.amount),
        ),
        spark=spark(f"{workload.name} {measure}", rise.points),
    )
