"""A diagnosis follows the evidence, and not the names, the date, the order of lists or the alert's name."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from sreagent.contracts.alert import Alert, Page
from tests.support.diagnosis import diagnose_view
from tests.support.views import view_of

CASES = Path(__file__).parents[2] / "evals/cases"
# Four years always hold one leap day, so dates and epoch times move alike.
YEARS, SECONDS = 4, 1461 * 86400


def new_names(snapshot):
    """Whole namespaces, workloads and nodes, in reversed alphabetical order."""
    lists = [
        snapshot / "nodes.json",
        *snapshot.glob("*/deployments.json"),
        *snapshot.glob("*/statefulsets.json"),
    ]
    items = [item["metadata"] for path in lists for item in json.loads(path.read_text())["items"]]
    names = sorted({item.get(key) for item in items for key in ("name", "namespace")} - {None}, reverse=True)
    return {name: f"z{chr(ord('a') + place)}q" for place, name in enumerate(names)}


def disguise(case, copy, names):
    known = re.compile(rf"(?<![a-z0-9])({'|'.join(sorted(names, key=len, reverse=True))})(?![a-z0-9])")

    def renamed(text):
        return known.sub(lambda match: names[match[0]], text)

    for path in filter(Path.is_file, case.rglob("*")):
        text = re.sub(r"20\d\d(?=[-/]\d\d[-/]\d\d)", lambda year: str(int(year[0]) + YEARS), path.read_text())
        if path.suffix == ".json" and isinstance(data := json.loads(text), dict):
            data.get("items", []).reverse()
            for series in data["data"]["result"] if path.name == "metrics.json" else ():
                series["values"] = [[at + SECONDS, value] for at, value in series["values"]]
            text = json.dumps(data)
        target = copy / renamed(str(path.relative_to(case)))
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(renamed(text))


@pytest.mark.parametrize(
    "name",
    ["database-left-read-only", "one-service-is-delayed", "runtime-stopped", "third-replica-on-two-nodes"],
)
def test_the_answer_follows_a_disguise(name, tmp_path):
    names = new_names(CASES / name / "snapshot")
    disguise(CASES / name, tmp_path, names)
    label, view = json.loads((CASES / name / "label.json").read_text()), view_of(tmp_path)
    other = Alert("CertificateExpiring", starts_at=view.page.alerts[0].starts_at)
    namespaces = tuple(names[path.parent.name] for path in (CASES / name).glob("*/*/deployments.json"))
    view = replace(view, page=Page((other,), "file"), target=replace(view.target, namespaces=namespaces))
    assert diagnose_view(view).top[:2] == (label["cause"], names[label["object"]["name"]])
