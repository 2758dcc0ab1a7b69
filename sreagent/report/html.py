"""An incident as one self-contained page. Text only ever enters it as an element's text, which is escaped."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from math import isfinite
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from sreagent.analysis.changes.timeline import stored_changes
from sreagent.analysis.findings import millis
from sreagent.analysis.metrics.series import number
from sreagent.contracts.clock import short_time
from sreagent.contracts.conclusion import Role
from sreagent.contracts.evidence import Evidence
from sreagent.contracts.finding import Finding, Hop, Spark
from sreagent.contracts.text import printable
from sreagent.harness.gaps import condense
from sreagent.report.view import MARKS, IncidentView, without_repeats

# Even if text did become markup, the page could run nothing and fetch nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_WIDTH, _LEFT, _TOP, _BOTTOM = 880, 50, 30, 110

# A moment, its style, and its label.
Mark = tuple[datetime, str, str]


def render_html(view: IncidentView) -> str:
    incident, diagnosis = view.incident, view.diagnosis
    findings = [found.finding for found in (*view.proof, *view.observed, *view.context) if found.finding]
    changes = stored_changes(view.evidence.values())
    marks = _marks(view, findings, changes)
    sparks = dict.fromkeys(one.spark for one in findings if one.spark)
    counts = dict.fromkeys(spark for one in findings for spark in one.log_counts)
    sections = {
        "The model says": _list(view.model_objects),
        "Recovery": _recovery(view),
        "Call path": _path(view, findings),
        "Metrics": [_chart(spark, marks) for spark in sparks],
        "Log patterns over time": [_chart(spark, marks, bars=True) for spark in counts],
        "Evidence": _claims(without_repeats([*view.proof, *view.observed])),
        "Against it": _claims(view.against),
        "What changed": _claims(changes),
        "Other possible causes": _list(one.summary for one in view.others(Role.CAUSE)),
        "Also broken": _list(one.summary for one in view.others(Role.SEPARATE)),
        "Timeline": [_timeline(view)],
        "Ruled out": _list(view.conclusion.ruled_out),
        "Not seen": _list(condense(view.conclusion.gaps, names=30)),
    }
    cause = ""
    if diagnosis:
        confirmed = incident.confirmation
        grounds = f"confirmed by {confirmed.by}" if confirmed else f"{diagnosis.confidence} confidence"
        cause = f" {diagnosis.label}, {grounds}"
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", f"{incident.id}: {incident.page.title}"),
        _tag("style", Path(__file__).with_suffix(".css").read_text(encoding="utf-8")),
    )
    body = _tag(
        "body",
        _tag("small", f"{incident.id} · {incident.target.context} · {incident.state}"),
        _tag("h1", incident.page.title),
        _tag(
            "div",
            _tag("strong", view.verdict_words),
            _tag("small", cause),
            _tag("div", view.headline),
            class_=f"verdict {view.judgement.verdict}",
        ),
        *(_tag("p", f"Note: {notice}") for notice in view.conclusion.notices),
        *(_tag("section", _tag("h2", title), *parts) for title, parts in sections.items() if parts),
    )
    return f"<!doctype html>\n{tostring(_tag('html', head, body, lang='en'), 'unicode', method='html')}\n"


def _tag(tag: str, /, *content: str | Element, **attributes: object) -> Element:
    """Its text first, if any, and then its children."""
    names = {name.rstrip("_").replace("_", "-"): str(value) for name, value in attributes.items()}
    element = Element(tag, names)
    element.text = "".join(printable(part) for part in content if isinstance(part, str))
    element.extend([part for part in content if isinstance(part, Element)])
    return element


def _list(items: Iterable[object]) -> list[Element]:
    rows = [_tag("li", str(item)) for item in items]
    return [_tag("ul", *rows)] if rows else []


def _claims(cited: Iterable[Evidence]) -> list[Element]:
    parts = []
    for found in cited:
        parts.append(_tag("div", f"{found.summary} ", _tag("small", found.id)))
        if found.finding and found.finding.proof:
            parts.append(_tag("pre", "\n".join(found.finding.proof)))
    return parts


def _recovery(view: IncidentView) -> list[Element]:
    parts = [_tag("p", f"Fix: {view.fix}")] if view.fix else []
    if recovery := view.incident.recovery:
        at = short_time(recovery.at, view.incident.created_at)
        parts.append(_tag("p", f"{recovery.headline}, as of {at}."))
        parts += _list(
            f"{MARKS[one.holds].capitalize()}: {one.criterion.text} ({one.now})" for one in recovery.results
        )
    return parts


def _path(view: IncidentView, findings: list[Finding]) -> list[Element]:
    """The measured path or, with none, from what was paged to what is blamed."""
    hops = max((one.path for one in findings), key=len, default=())
    if not hops and view.diagnosis:
        blamed = view.diagnosis.subject
        paged = [one for one in view.incident.target.focus[:1] if one != blamed]
        hops = tuple(map(Hop, [*paged, blamed])) if paged else ()
    boxes = [part for hop in hops for part in (_tag("span", "→"), _hop(hop))][1:]
    return [_tag("div", *boxes, class_="path")] if boxes else []


def _hop(hop: Hop) -> Element:
    show = millis if hop.unit == "ms" else "{:.1%}".format
    values = " → ".join(show(value) for value in (hop.before, hop.after) if value is not None)
    measured = _tag("small", f"{hop.measure} {values}".strip())
    return _tag("div", _tag("strong", str(hop.subject)), measured, class_="hop")


def _marks(view: IncidentView, findings: list[Finding], changes: list[Evidence]) -> list[Mark]:
    onset = next((one.since for one in findings if one.since and "change" not in one.facts), None)
    marks = [(onset or view.incident.page.began, "onset", "onset")]
    marks += [(one.finding.since, "change", one.finding.facts["changed"]) for one in changes if one.finding]
    return [(at, style, label) for at, style, label in marks if at]


def _chart(spark: Spark, marks: list[Mark], *, bars: bool = False) -> Element:
    values = [value if isfinite(value) else 0 for value in spark.values]
    low, high = min(0, *values), max(values)
    heights = [round(_BOTTOM - (value - low) / (high - low or 1) * (_BOTTOM - _TOP), 1) for value in values]
    step = (_WIDTH - _LEFT) / max(1, len(values) - (not bars))
    points = [(round(_LEFT + place * step, 1), y) for place, y in enumerate(heights)]
    if bars:
        data = [
            _tag("rect", x=x, y=y, width=round(step - 2, 1), height=round(_BOTTOM - y, 1)) for x, y in points
        ]
    else:
        data = [_tag("polyline", points=" ".join(f"{x},{y}" for x, y in points))]
    axes = (
        _tag("line", x1=_LEFT, x2=_WIDTH, y1=_BOTTOM, y2=_BOTTOM),
        _tag("text", number(high), x=_LEFT - 6, y=_TOP + 4, text_anchor="end"),
        _tag("text", number(low), x=_LEFT - 6, y=_BOTTOM, text_anchor="end"),
        _tag("text", short_time(spark.start, spark.end), x=_LEFT, y=_BOTTOM + 15),
        _tag("text", short_time(spark.end, spark.end), x=_WIDTH, y=_BOTTOM + 15, text_anchor="end"),
    )
    drawing = _tag("svg", *data, *axes, *_marked(spark, marks), viewBox=f"0 0 {_WIDTH} {_BOTTOM + 20}")
    return _tag("figure", _tag("figcaption", spark.label), drawing)


def _marked(spark: Spark, marks: list[Mark]) -> Iterator[Element]:
    for at, style, label in marks:
        if spark.start <= at <= spark.end and spark.start < spark.end:
            x = round(_LEFT + (at - spark.start) / (spark.end - spark.start) * (_WIDTH - _LEFT), 1)
            # A change and the onset are often close, so their labels stand on different rows.
            y, anchor = 24 if style == "onset" else 11, "end" if x > _WIDTH / 2 else "start"
            line = _tag("line", x1=x, x2=x, y1=y + 3, y2=_BOTTOM)
            yield _tag("g", line, _tag("text", label, x=x, y=y, text_anchor=anchor), class_=style)


def _timeline(view: IncidentView) -> Element:
    now = view.incident.created_at
    rows = (
        _tag("tr", _tag("td", _tag("time", short_time(at, now))), _tag("td", text))
        for at, text in view.timeline
    )
    return _tag("table", *rows)
