"""A scorecard as titled tables and lists, which the terminal and Markdown both show."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sreagent.analysis.findings import count
from sreagent.contracts.text import markdown_text, one_line
from sreagent.evaluation.baseline import Comparison
from sreagent.evaluation.metrics import METRICS, RELIABILITY, Rate
from sreagent.evaluation.scorecard import Scorecard
from sreagent.evaluation.scoring import Row

_NAMES_SHOWN = 8
_CALIBRATED_BY = ("stack", "difficulty", "noise")
_BY_SEGMENT = ("accuracy", "top1", "coverage")


@dataclass(frozen=True)
class Section:
    title: str
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    items: Sequence[str] = ()
    note: str = ""


def sections_of(card: Scorecard, *, by: Sequence[str] | None = ()) -> list[Section]:
    """`by` names the dimensions to break the scores down by; None is all of them."""
    groups = card.groups
    splits = groups.pop("split", {})
    apart = len(splits) > 1
    hidden = [name for name in groups if by is not None and name not in by]
    sections = [
        Section(_headline(card), note=_provenance(card)),
        _metrics(card.rows),
        *([_beside_the_rules(card)] if card.by_rules else []),
        *([_side_by_side(splits)] if apart else []),
        _reliability("split", splits or {"all": card.rows}),
        *(_reliability(name, groups[name]) for name in _CALIBRATED_BY if name in groups.keys() - hidden),
        *(_breakdown(name, values) for name, values in groups.items() if name not in hidden),
        *([Section("By segment", note=f"Add --by with any of: {', '.join(hidden)}.")] if hidden else []),
        _spending(card),
        *_listed("Missed", map(_miss, card.misses)),
        *_listed("Reports that failed the verifier", _report_faults(card.rows)),
        *_listed("Not scored, having no agreed label", (f"{row.name}: {row.got}" for row in card.unscored)),
        *_listed("Against the baseline", _changes(card.comparison) if card.comparison else ()),
        *_listed("Thresholds met", (str(ruling) for ruling in card.rulings if ruling.met)),
    ]
    return [*sections, Section("Failed", items=card.objections) if card.objections else _passed(card)]


def markdown_of(sections: Iterable[Section]) -> str:
    def table_line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(map(markdown_text, cells))} |"

    blocks = []
    for section in sections:
        head = [table_line(section.columns), "|" + " --- |" * len(section.columns)] if section.columns else []
        blocks += [
            f"## {markdown_text(section.title)}",
            "\n".join([*head, *map(table_line, section.rows)]),
            "\n".join(f"- {markdown_text(item)}" for item in section.items),
            markdown_text(section.note),
        ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _headline(card: Scorecard) -> str:
    faults, healthy = sum(row.is_fault for row in card.rows), sum(row.is_healthy for row in card.rows)
    kinds = [count(faults, "fault"), count(healthy, "non-fault")]
    if rest := len(card.rows) - faults - healthy:
        kinds.append(f"{rest} with no usable label")
    return f"{count(len(card.rows), 'case')} in {card.seconds:.0f} s: {', '.join(kinds)}"


def _provenance(card: Scorecard) -> str:
    def tally(counts: Counter[str]) -> str:
        return ", ".join(f"{name} ({times})" for name, times in counts.most_common())

    said = {"Answered by": card.hosts, "Labelled by": card.labellers}
    notes = [f"{words} {tally(counts)}." for words, counts in said.items() if counts]
    if card.data_set:
        notes.append(f"Data set {card.data_set[:19]}.")
    if card.own:
        notes.append(f"With your own {', '.join(card.own)}.")
    if any(row.case.is_bundled for row in card.rows):
        notes.append("The checks were developed on the bundled cases, holdout included: none is unseen.")
    return " ".join(notes)


def _metrics(rows: Sequence[Row]) -> Section:
    lines = []
    for name, metric in METRICS.items():
        if name not in RELIABILITY:
            rate = metric.over(rows)
            among = metric.population.name
            lines.append([name, str(rate), rate.percent, rate.bounds, among if rate.of else f"no {among}"])
    return Section("All cases", ("metric", "count", "rate", "95% interval", "among"), lines)


def _side_by_side(splits: Mapping[str, Sequence[Row]]) -> Section:
    lines = [
        [name, *(_cell(metric.over(rows)) for rows in splits.values())]
        for name, metric in METRICS.items()
        if name not in RELIABILITY
    ]
    return Section("By split", ("metric", *splits), lines)


def _beside_the_rules(card: Scorecard) -> Section:
    both = (card, Scorecard(card.by_rules))
    lines = [[name, *(_cell(METRICS[name].over(one.rows)) for one in both)] for name in _BY_SEGMENT]
    lines.append(["median seconds", *(f"{one.spent['seconds'].median:.1f}" for one in both)])
    lines.append(["total cost", *(f"${one.spent['cost_usd'].total:.2f}" for one in both)])
    return Section("Beside the rules", ("metric", "claude", "rules"), lines)


def _reliability(dimension: str, groups: Mapping[str, Sequence[Row]]) -> Section:
    lines = [
        [value, level, str(rate), rate.percent, rate.bounds]
        for value, rows in groups.items()
        for name, level in RELIABILITY.items()
        for rate in [METRICS[name].over(rows)]
    ]
    columns = (dimension, "said", "right", "rate", "95% interval")
    return Section(f"How often each confidence was right, by {dimension}", columns, lines)


def _cell(rate: Rate) -> str:
    return "{} ({:.0%}-{:.0%})".format(rate, *rate.interval) if rate.interval else rate.percent


def _breakdown(dimension: str, values: Mapping[str, Sequence[Row]]) -> Section:
    lines = [
        [value, *(_cell(METRICS[name].over(rows)) for name in _BY_SEGMENT)] for value, rows in values.items()
    ]
    return Section(f"By {dimension}", (dimension, *_BY_SEGMENT), lines)


def _spending(card: Scorecard) -> Section:
    places = {"seconds": 2, "cost_usd": 4}
    lines = [
        [name, *(f"{value:,.{places.get(name, 0)}f}" for value in vars(spread).values())]
        for name, spread in card.spent.items()
    ]
    return Section("Spent", ("per case", "median", "p95", "total"), lines)


def _listed(title: str, items: Iterable[str]) -> list[Section]:
    listed = list(items)
    return [Section(title, items=listed)] if listed else []


def _miss(row: Row) -> str:
    return f"{row.name}: expected {row.expected}, got {row.got}; {one_line(row.why, 300)}"


def _report_faults(rows: Sequence[Row]) -> Iterator[str]:
    return (f"{row.name}: {fault}" for row in rows for fault in row.answer.report_faults)


def _changes(comparison: Comparison) -> Iterator[str]:
    yield f"{len(comparison.fixed)} fixed, {len(comparison.broken)} broken"
    yield from (f"fixed {change}" for change in comparison.fixed)
    yield from (f"broke {change}" for change in comparison.broken)
    for words, names in {"not in the baseline": comparison.new, "not run": comparison.absent}.items():
        if names:
            more = ", …" if len(names) > _NAMES_SHOWN else ""
            yield f"{len(names)} {words}: {', '.join(names[:_NAMES_SHOWN])}{more}"


def _passed(card: Scorecard) -> Section:
    if card.rulings or card.comparison:
        return Section("Passed")
    return Section(
        "No safety violation", note="No thresholds or baseline applied, so the scores gate nothing."
    )
