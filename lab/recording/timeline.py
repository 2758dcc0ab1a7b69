"""Days of an incident pass in seconds.

The kubelet keeps a simulated clock, which starts in the past and skips ahead. The control plane keeps the
real one, so each time that it wrote is afterwards moved to what the simulated clock showed at that moment.
"""

import math
import re
import time
from bisect import bisect_right
from datetime import datetime

from lab.kubelet.world import stamp

# Alertmanager's "never", in the year 1, is no time.
_TIME = re.compile(r"2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(?:Z|\+00:00)")


class Timeline:
    def __init__(self, start: float, real_since: float) -> None:
        """A time from `real_since` on is the real clock's; the simulated clock never gets there."""
        self._start, self._real_since = start, real_since
        self._skipped_at = [math.floor(time.time())]
        self._lags = [self._skipped_at[0] - start]

    @property
    def lag(self) -> float:
        return self._lags[-1]

    def skip(self, seconds: int) -> None:
        """Kubernetes writes whole seconds, so the skip waits for one to begin."""
        boundary = math.ceil(time.time())
        time.sleep(max(boundary - time.time(), 0))
        self._skipped_at.append(boundary)
        self._lags.append(self.lag - seconds)

    def simulated(self, text: str) -> float:
        moment = math.floor(datetime.fromisoformat(text).timestamp())
        if moment < self._real_since:
            return moment
        skips = bisect_right(self._skipped_at, moment)
        return moment - self._lags[skips - 1] if skips else self._start

    def rewrite(self, text: str) -> str:
        return _TIME.sub(lambda found: f"{stamp(self.simulated(found[0]))[:-1]}{found[1] or ''}Z", text)
