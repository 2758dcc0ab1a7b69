"""A time series in a line: its level before, its step, its extreme and its trend."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import accumulate
from statistics import correlation, fmean, linear_regression, median

from sreagent.contracts.clock import short_time
from sreagent.contracts.finding import Spark
from sreagent.contracts.reading import Series
from sreagent.contracts.record import record
from sreagent.contracts.tokens import clip_tokens, count_tokens

Points = Sequence[tuple[float, float]]

SPARK_POINTS = 40
DESCRIBED_SERIES = 6
# Of the 500 that a fork may return; the rest is for the closing line.
DESCRIPTION_TOKENS = 430
LABEL_TOKENS = 70
# A change below this share of the level is not called a move.
STEADY_SHARE = 0.2
# How closely points must follow a straight line to be called a trend.
TREND_FIT = 0.95


@record
class LevelShift:
    at: datetime
    before: float
    after: float


@record
class SeriesShape:
    series: Series
    # The median of the first quarter.
    baseline: float
    # The point farthest from the baseline.
    extreme: tuple[float, float]
    step: LevelShift | None
    per_hour: float | None

    @property
    def last(self) -> float:
        return self.series.points[-1][1]

    @property
    def movement(self) -> float:
        """How far it moved for good, or at half weight how far it strayed for a moment."""
        lasting = abs(self.step.after - self.step.before) if self.step else abs(self.last - self.baseline)
        moved = max(lasting, abs(self.extreme[1] - self.baseline) / 2)
        return moved if moved > STEADY_SHARE * abs(self.baseline) else 0.0


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def number(value: float) -> str:
    for size, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e4, "k")):
        if size <= abs(value) < 1e15:
            return f"{value / (1e3 if suffix == 'k' else size):.3g}{suffix}"
    return f"{value:.0f}" if 100 <= abs(value) < 1e4 else f"{value:.3g}"


def label_text(labels: dict[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in sorted(labels.items()))


def spark(label: str, points: Points) -> Spark | None:
    """Each stretch is drawn by its point farthest from the median, so that thinning hides no spike."""
    if len(points) < 2:
        return None
    values = [value for _, value in points]
    middle, size = median(values), -(-len(values) // SPARK_POINTS)
    stretches = (values[start : start + size] for start in range(0, len(values), size))
    thinned = tuple(max(stretch, key=lambda value: abs(value - middle)) for stretch in stretches)
    return Spark(label, thinned, moment(points[0][0]), moment(points[-1][0]))


def trend_per_hour(points: Points) -> float | None:
    """None unless the points follow a line."""
    times, values = [at - points[0][0] for at, _ in points], [value for _, value in points]
    if len(points) < 5 or len(set(values)) < 4 or not times[-1] or max(map(abs, values)) > 1e100:
        return None
    if max(values) - min(values) < 1e-100 or abs(correlation(times, values)) < TREND_FIT:
        return None
    return linear_regression(times, values).slope * 3600


def find_step(points: Points) -> LevelShift | None:
    """The split that best divides the points into two levels, if the levels stand clear of the noise."""
    values, count = [value for _, value in points], len(points)
    if count < 4:
        return None
    sums = list(accumulate(values))
    split = max(
        range(2, count - 1),
        key=lambda at: abs(sums[at - 1] - sums[-1] * at / count) / (at * (count - at)) ** 0.5,
    )
    before, after = median(values[:split]), median(values[split:])
    noise = fmean(abs(value - before) for value in values[:split])
    if abs(after - before) <= max(3 * noise, STEADY_SHARE * abs(before)):
        return None
    return LevelShift(moment(points[split][0]), before, after)


def shape_of(series: Series) -> SeriesShape:
    points = series.points
    baseline = median(value for _, value in points[: max(1, len(points) // 4)])
    extreme = max(points, key=lambda point: abs(point[1] - baseline))
    per_hour = trend_per_hour(points)
    return SeriesShape(series, baseline, extreme, None if per_hour else find_step(points), per_hour)


def describe_shape(shape: SeriesShape) -> str:
    points = shape.series.points
    end = moment(points[-1][0])
    if len(points) == 1:
        return f"{number(shape.last)} at {short_time(end, end)}"
    if not shape.movement and not shape.per_hour:
        return f"steady near {number(median(value for _, value in points))}"
    parts = [f"from {number(shape.baseline)} to {number(shape.last)}"]
    if shape.baseline > 0 and shape.last >= 0:
        parts[0] += f" ({number(shape.last / shape.baseline)}x the baseline)"
    if step := shape.step:
        parts.append(f"stepped to {number(step.after)} at {short_time(step.at, end)}")
    if shape.per_hour:
        parts.append(f"{'rising' if shape.per_hour > 0 else 'falling'} {number(abs(shape.per_hour))} an hour")
    at, value = shape.extreme
    parts.append(
        f"{'peak' if value > shape.baseline else 'low'} {number(value)} at {short_time(moment(at), end)}"
    )
    return ", ".join(parts)


def describe_series(series: Sequence[Series]) -> str:
    """Movers first. The labels that all the series share are said once."""
    shapes = [shape_of(item) for item in series if item.points]
    if not shapes:
        return "No series matched. That is no data, which is not the same as zero."
    shapes.sort(key=lambda shape: (-shape.movement, -abs(shape.last)))
    shared = set.intersection(*(set(shape.series.labels.items()) for shape in shapes))
    start = moment(min(shape.series.points[0][0] for shape in shapes))
    end = moment(max(shape.series.points[-1][0] for shape in shapes))
    scope = f" with {_labels(shared)}" if shared else ""
    moved = sum(bool(shape.movement) for shape in shapes)
    lines = [
        f"{len(shapes)} series{scope}, {short_time(start, end)} to {short_time(end, end)}; {moved} moved."
    ]
    for shape in shapes[:DESCRIBED_SERIES]:
        own = _labels(set(shape.series.labels.items()) - shared)
        line = f"- {own + ': ' if own else ''}{describe_shape(shape)}{_ended(shape, end)}"
        if count_tokens("\n".join((*lines, line))) > DESCRIPTION_TOKENS:
            break
        lines.append(line)
    if rest := shapes[len(lines) - 1 :]:
        lasts = [shape.last for shape in rest]
        lines.append(
            f"Left out: {len(rest)} series, of which {sum(bool(shape.movement) for shape in rest)} moved; "
            f"their last values run from {number(min(lasts))} to {number(max(lasts))}."
        )
    return "\n".join(lines)


def _labels(labels: set[tuple[str, str]]) -> str:
    return " ".join(clip_tokens(label_text(dict(labels)), LABEL_TOKENS).split())


def _ended(shape: SeriesShape, end: datetime) -> str:
    points = shape.series.points
    spacing = (points[-1][0] - points[0][0]) / max(1, len(points) - 1)
    stopped = spacing and end.timestamp() - points[-1][0] > 3 * spacing
    return f"; no data after {short_time(moment(points[-1][0]), end)}" if stopped else ""
