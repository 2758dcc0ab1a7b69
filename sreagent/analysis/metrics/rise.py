"""Whether a measure has risen since the alert by more than it moves of its own accord.

Two questions are kept apart. How far is it above its own noise? And how likely is it that chance alone put
the high samples after the alert? The second is what makes three samples count for less than three hundred.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import accumulate, pairwise
from math import ceil, exp, factorial, lgamma, log, prod, sqrt
from statistics import correlation, fmean, median

from sreagent.analysis.metrics.series import Points, moment
from sreagent.analysis.view import View, minutes, onset
from sreagent.contracts.record import record

# One high sample is a spike. It takes this many to make a level.
LEVEL_POINTS = 2
# A denser series is averaged down to about this many points, of which this many stay since the alert.
MOST_POINTS, FEWEST_SINCE = 60, 10
# Where the order of the samples is likelier than the first, a brief rise gives no more than the second.
UNUSUAL_ORDER, SIZE_ALONE = 0.05, 0.003
# A series does not drift to this many times its earlier record.
DRIFT_REACH = 1.75
# From the median absolute deviation to the standard deviation of a normal distribution.
MAD_TO_DEVIATION = 1.4826


@record
class Rise:
    baseline: float
    # What it reached for a good part of the time that the alert was on, and for a moment.
    level: float
    peak: float
    # How far above the baseline it must be to differ from what went before.
    noise: float
    # The probability of so many high samples since the alert, if nothing had changed.
    chance: float
    since: datetime
    points: Points

    @property
    def added(self) -> float:
        return self.level - self.baseline

    @property
    def high_times(self) -> list[float]:
        halfway = self.baseline + self.added / 2
        return [at for at, value in self.points if value > halfway and at >= self.since.timestamp() - 1]

    @property
    def has_ended(self) -> bool:
        return all(value < self.baseline + self.added / 2 for _, value in self.points[-LEVEL_POINTS:])

    def by(self, ratio: float) -> bool:
        return self.added > 0 and self.level >= ratio * self.baseline

    def is_clear(self, least: float = 0.0) -> bool:
        """`least` is the smallest rise that matters, in the measure's own unit."""
        return self.added > max(self.noise, least)


def alert_start(view: View) -> float:
    """For a page with no start, or one that has only just fired, the last few minutes stand in."""
    least = "just_fired_minutes" if onset(view) < view.now else "level_minutes"
    return min(onset(view), view.now - minutes(view, least)).timestamp()


def rise_of(view: View, points: Points, floor: float = 0.0) -> Rise | None:
    """Of a time series, where less than `floor` is as good as zero. None if it ends before the alert."""
    split = bisect_left(points, (alert_start(view),))
    if len(points) < 2 * LEVEL_POINTS or not reaches_alert(view, points):
        return None
    split = min(split, len(points) - LEVEL_POINTS)
    if split < LEVEL_POINTS:
        split = max(LEVEL_POINTS, len(points) // 4)
    size = max(1, min(len(points) // MOST_POINTS, (len(points) - split) // FEWEST_SINCE, split // 4))
    before, since = (_averaged(part, size) for part in (points[:split], points[split:]))
    rise = compare(view, before, since, floor)
    if rise.is_clear() or not _long_step(view, points):
        return rise
    latest = compare(view, points[:-1], points[-1:], floor)
    return latest if latest.is_clear() and latest.by(DRIFT_REACH * 2) else rise


def rise_or_burst(view: View, points: Points, floor: float = 0.0) -> Rise | None:
    """A large rise that was there when the alert fired is judged as it stood before it ended."""
    rise = rise_of(view, points, floor)
    if rise is None or (rise.is_clear(floor) and not rise.has_ended):
        return rise
    values, window = [value for _, value in points], minutes(view, "level_minutes").total_seconds()
    split, soon = (bisect_left(points, (alert_start(view) + later,)) for later in (0, window))
    top = max(range(max(0, split - 1), min(soon + 1, len(points))), key=values.__getitem__)
    low = rise.baseline + (values[top] - rise.baseline) / 4
    end = next((at for at in range(top + 1, len(points) - 1) if max(values[at : at + LEVEL_POINTS]) < low), 0)
    burst = rise_of(view, points[:end], floor)
    if not burst or burst.since > moment(points[split][0]) or burst.chance >= rise.chance:
        return rise
    return replace(burst, points=rise.points) if burst.is_clear(floor) and burst.by(DRIFT_REACH) else rise


def reaches_alert(view: View, points: Points) -> bool:
    """Where samples are minutes apart, the one that set off the alert may still be the latest."""
    early = alert_start(view) - points[-1][0]
    return early <= 0 or early <= _long_step(view, points)


def _long_step(view: View, points: Points) -> float:
    """The seconds between samples, if each sums up so many minutes that it is a level by itself, or zero."""
    step = median([later[0] - earlier[0] for earlier, later in pairwise(points)] or [0.0])
    return step if step >= minutes(view, "level_minutes").total_seconds() else 0.0


def compare(view: View, before: Points, since: Points, floor: float = 0.0) -> Rise:
    limits, points, split = view.thresholds, [*before, *since], len(before)
    values, share = [value for _, value in points], limits["level_share"]
    halfway = (sorted(values[:split])[split // 4] + _level(values[split:], share)) / 2
    earlier = likeliest_start(view, [(at, value > halfway) for at, value in points], split)
    if earlier < split and _had_subsided(view, points, earlier, split):
        earlier = split
    # Having tried several starts makes a coincidence that much likelier.
    chance, start = min((_chance(view, points, at, floor, 1 + split - at), at) for at in {earlier, split})
    usual = values[: _foot(view, points, start)]
    baseline, level = median(usual), _level(values[start:], share)
    noise = max(
        limits["noise_deviations"] * MAD_TO_DEVIATION * median(abs(value - baseline) for value in usual),
        limits["noise_margin"] * (_highest_level(usual, len(values) - start, share) - baseline),
        limits["noise_share"] * abs(baseline),
    )
    first = next(at for at in range(start, len(values)) if values[at] >= level)
    while first and values[first - 1] > baseline + (level - baseline) / 10 and level > baseline:
        first -= 1
    began = moment(points[first][0])
    return Rise(baseline, level, max(values[start:]), noise, min(1.0, chance), began, points)


def _foot(view: View, points: Points, start: int) -> int:
    """A rate window turns a step into a climb, whose first samples are no part of what went before."""
    values, foot = [value for _, value in points], start
    baseline = median(values[:start])
    low = baseline + (_level(values[start:], view.thresholds["level_share"]) - baseline) / 10
    earliest = bisect_left(points, (points[start][0] - minutes(view, "level_minutes").total_seconds(),))
    while foot > max(earliest, LEVEL_POINTS, start // 2) and baseline < low < values[foot - 1] < values[foot]:
        foot -= 1
    return foot


def _had_subsided(view: View, points: Points, start: int, split: int) -> bool:
    """A burst that was all but over a rate window before the alert is not its onset."""
    values, window = [value for _, value in points], minutes(view, "level_minutes").total_seconds()
    lately = min(split, bisect_left(points, (points[split][0] - window,)))
    if lately <= start:
        return False
    baseline, left = median(values[:start]), max(values[lately:])
    burst = _highest_level(values[start:lately], LEVEL_POINTS, view.thresholds["level_share"])
    return left - baseline <= min(baseline, (burst - baseline) / 4)


def likeliest_start(view: View, hits: Points, split: int) -> int:
    """A fault begins before its alert, which is at `split`. This is where the share of hits rises most."""
    if not 0 < split < len(hits):
        return split
    earliest = bisect_left(hits, (hits[split][0] - minutes(view, "alert_lag_minutes").total_seconds(),))
    sums, total = [0, *accumulate(hit for _, hit in hits)], len(hits)
    return max(
        range(split, max(earliest, LEVEL_POINTS, split // 4) - 1, -1),
        key=lambda at: (sums[-1] * at / total - sums[at]) / (at * (total - at)) ** 0.5,
        default=split,
    )


def chance_of(hits_before: int, before: int, hits_since: int, since: int) -> float:
    """Fisher's exact test: that at least so many of the hits would come since the alert by chance."""
    hits, total = hits_before + hits_since, before + since
    return min(
        1.0,
        sum(
            exp(_log_choose(since, late) + _log_choose(before, hits - late) - _log_choose(total, hits))
            for late in range(hits_since, min(hits, since) + 1)
        ),
    )


def joint_chance(chances: Sequence[float]) -> float:
    """Fisher's method: that separate measurements are all so unlikely by chance."""
    product = max(prod(chances), 1e-300)
    return min(1.0, product * sum((-log(product)) ** n / factorial(n) for n in range(max(1, len(chances)))))


def _log_choose(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)


def _averaged(points: Points, size: int) -> Points:
    if size == 1:
        return points
    blocks = (points[max(0, end - size) : end] for end in range(len(points), 0, -size))
    return [(block[-1][0], fmean(value for _, value in block)) for block in blocks][::-1]


def _level(values: Sequence[float], share: float) -> float:
    return sorted(values)[-min(len(values), max(LEVEL_POINTS, ceil(share * len(values))))]


def _highest_level(values: Sequence[float], length: int, share: float) -> float:
    """The same measure as the level's, taken of each earlier stretch of about that length."""
    size = min(len(values), max(LEVEL_POINTS + 1, min(length, len(values) // 4)))
    starts = range(len(values) - size, -1, -max(1, size // 2))
    return max(_level(values[start : start + size], share) for start in starts)


def _independent_share(values: Sequence[float]) -> float:
    """In a series that drifts, each sample half repeats the last, and many count for few."""
    if len(values) < FEWEST_SINCE or len(set(values[1:-1])) < FEWEST_SINCE / 2 or max(values) > 1e100:
        return 1.0
    likeness = max(0.0, correlation(values[:-1], values[1:]))
    return (1 - likeness) / (1 + likeness)


def _chance(view: View, points: Points, start: int, floor: float, tries: int) -> float:
    """A sample is high from halfway to the level, or from the earlier record."""
    foot = _foot(view, points, start)
    before, since = ([value for _, value in part] for part in (points[:foot], points[start:]))
    level = _level(since, view.thresholds["level_share"])
    record = max(*before, floor) if floor else max(before)
    by_order = min(
        chance_of(
            sum(value > high for value in before), foot, sum(value > high for value in since), len(since)
        )
        for high in ((median(before) + level) / 2, record)
    )
    chance = tries * by_order ** (_independent_share(before) if level < DRIFT_REACH * record else 1)
    if not 0 < record < level:
        return chance
    above = [place for place in range(start, len(points)) if points[place][1] >= level * sqrt(record / level)]
    if above[-1] - above[0] >= len(above):
        # High samples with ordinary ones between them are outliers, which come in any size.
        return chance
    # Order alone ignores size. Even in a heavy tail, ten times the earlier record is ten times as rare,
    # and as rare again if it outlasts a rate window.
    lasted = points[above[-1]][0] - points[above[0]][0] >= minutes(view, "level_minutes").total_seconds()
    by_size = chance * (record / level) ** (1 + lasted)
    return by_size if lasted or chance <= UNUSUAL_ORDER else max(by_size, SIZE_ALONE)
