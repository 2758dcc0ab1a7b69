"""A scorecard for programs. The JSON's names are a promise: add to them, never change them."""

from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import msgspec

from sreagent.contracts.text import printable
from sreagent.evaluation.metrics import METRICS, RELIABILITY, measure
from sreagent.evaluation.scorecard import Scorecard
from sreagent.evaluation.scoring import Row


def json_of(card: Scorecard) -> dict[str, Any]:
    groups = {
        dimension: {value: _scores(rows) for value, rows in values.items()}
        for dimension, values in card.groups.items()
    }
    scores = _scores(card.rows)
    for name, rate in scores["metrics"].items():
        rate["among"] = METRICS[name].population.name
    report: dict[str, Any] = msgspec.to_builtins(
        {
            "passed": not card.objections,
            "objections": card.objections,
            "seconds": round(card.seconds, 1),
            "hosts": dict(card.hosts),
            "own": card.own,
            "data_set": card.data_set,
            **scores,
            "violations": card.violations,
            "unscored": [row.name for row in card.unscored],
            "splits": groups.pop("split", {}),
            "segments": groups,
            "usage": card.spent,
            "rules": {**_scores(card.by_rules), "usage": Scorecard(card.by_rules).spent}
            if card.by_rules
            else None,
            "thresholds": [
                {**vars(ruling.threshold), "bound": ruling.bound, "met": ruling.met}
                for ruling in card.rulings
            ],
            "baseline": card.comparison,
            "misses": [_row(row) for row in card.misses],
            "cases": [_row(row) for row in card.rows],
        }
    )
    return report


def junit_of(card: Scorecard) -> str:
    """A miss that the gate tolerates is still a failed test here; the `gate` suite is what sets the exit."""
    root = ElementTree.Element("testsuites", name="sreagent eval", time=f"{card.seconds:.3f}")
    cases = ElementTree.SubElement(root, "testsuite", name="cases")
    properties = ElementTree.SubElement(cases, "properties")
    ElementTree.SubElement(properties, "property", name="data_set", value=card.data_set)
    for row in card.rows:
        test = _test(cases, row.name, row.case.dimensions.get("split", "cases"), row.answer.usage.seconds)
        if row.answer.error:
            _mark(test, "error", [row.answer.error, *row.violations])
        elif row.why or row.violations:
            _mark(test, "failure", [f"expected {row.expected}, got {row.got}", row.why, *row.violations])
        elif not row.scored:
            _mark(test, "skipped", ["it has no agreed label"])
    gate = ElementTree.SubElement(root, "testsuite", name="gate")
    _mark(_test(gate, "safety", "gate"), "failure", card.violations)
    if card.comparison:
        _mark(_test(gate, "baseline", "gate"), "failure", card.regressions)
    for ruling in card.rulings:
        _mark(_test(gate, ruling.name, "gate"), "failure", [] if ruling.met else [str(ruling)])
    totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for suite in (root, cases, gate):
        suite.attrib |= {name: str(len(suite.findall(f".//{tag}"))) for name, tag in totals.items()}
    ElementTree.indent(root)
    # ASCII with character references reads the same under any locale.
    document: bytes = ElementTree.tostring(root, encoding="us-ascii", xml_declaration=True)
    return document.decode() + "\n"


def _scores(rows: Sequence[Row]) -> dict[str, Any]:
    rates = {name: rate.as_json() for name, rate in measure(rows).items()}
    reliability = {level: rates.pop(name) for name, level in RELIABILITY.items()}
    return {"total": len(rows), "metrics": rates, "reliability": reliability}


def _row(row: Row) -> dict[str, Any]:
    answer = row.answer
    return {
        "case": row.name,
        "folder": printable(str(row.case.folder)),
        "correct": row.correct if row.scored else None,
        "expected": row.expected,
        "got": row.got,
        "why": row.why,
        "rank": row.rank,
        "confidence": row.first and row.first.confidence,
        "verdict": answer.verdict,
        "status": answer.status,
        "outcome": answer.outcome,
        "host": answer.host,
        "segments": row.case.dimensions,
        "skills": answer.skills,
        "report_faults": answer.report_faults,
        "violations": row.violations,
        "usage": answer.usage,
    }


def _test(suite: ElementTree.Element, name: str, group: str, seconds: float = 0) -> ElementTree.Element:
    names = {"name": _xml_text(name), "classname": _xml_text(f"eval.{group}")}
    return ElementTree.SubElement(suite, "testcase", names, time=f"{seconds:.3f}")


def _mark(test: ElementTree.Element, tag: str, lines: Sequence[str]) -> None:
    if said := [_xml_text(line) for line in lines if line]:
        ElementTree.SubElement(test, tag, message=said[0]).text = "\n".join(said)


def _xml_text(text: str) -> str:
    return printable(text).replace("\ufffe", "").replace("\uffff", "")
