"""Confidence decides nothing that the docs do not list, and each level has a published figure."""

import ast
import re

from benchmarks.confidence import patrol_rates, table, triage_rates
from sreagent.evaluation.cases import find_cases
from sreagent.evaluation.metrics import Rate
from tests.support.evals import OOM, labelled_case
from tests.support.shared import CHECKOUT


def section(page, title):
    return re.search(rf"(?ms)^#+ {title}\n(.*?)(?=^#|\Z)", (CHECKOUT / "docs" / page).read_text())[1]


def decides_by_confidence(source):
    tests = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Compare | ast.Match))
    return any(re.search(r"\bConfidence\.|\.confidence\b", ast.unparse(node)) for node in tests)


def test_whatever_decides_by_confidence_is_listed():
    package = CHECKOUT / "sreagent"
    sources = {path.relative_to(package).as_posix(): path.read_text() for path in package.rglob("*.py")}
    users = [path for path, text in sources.items() if "onfidence" in text and decides_by_confidence(text)]
    listed = re.findall(r"`(\w+/[\w/.]*)`", section("architecture.md", "Confidence"))

    assert [path for path in users if not path.startswith((*listed, "evaluation/"))] == []
    assert [name for name in listed if not any(path.startswith(name) for path in users)] == []


def test_each_level_is_published_with_its_count_and_interval(tmp_path):
    labelled_case(tmp_path / "right")
    labelled_case(tmp_path / "wrong", OOM | {"object": {"name": "another"}})
    rates = triage_rates(find_cases(tmp_path)) | patrol_rates(find_cases(tmp_path))
    assert [str(rate) for rate in rates.values()] == ["1/2", "0/0", "0/0", "1/2", "0/0", "2/2", "0/0"]

    published = section("figures.md", "Confidence")
    for name in rates:
        hits, of = re.search(rf"\| {name} \| (\d+) of (\d+) ", published).groups()
        assert table({name: Rate(int(hits), int(of))}).splitlines()[-1] in published
