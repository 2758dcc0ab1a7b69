"""What one run has spent, and whether a limit has ended it."""

import time
from dataclasses import dataclass, field

from sreagent.config import Limits
from sreagent.contracts.conclusion import Usage
from sreagent.contracts.tokens import count_tokens
from sreagent.gateway.reads import Meter

# Raw data is only ever sized, never sent, so an estimate serves.
_BYTES_PER_RAW_TOKEN = 3


@dataclass
class Budget:
    limits: Limits
    meter: Meter
    started: float = field(default_factory=time.monotonic)
    steps: int = 0
    model_tokens: int = 0
    cost_usd: float = 0.0
    main_context_tokens: int = 0
    largest_fork_tokens: int = 0
    # Those that answered, by the names that their API gave.
    models: set[str] = field(default_factory=set)

    @property
    def deadline(self) -> float:
        return self.started + self.limits.seconds

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    def ended(self) -> str:
        """The limit that was reached, in words; empty while there is room."""
        limits = self.limits
        reached = {
            f"{limits.seconds:g} seconds": self.out_of_time,
            f"{limits.steps} steps": self.steps >= limits.steps,
            f"{limits.calls} calls": self.meter.calls >= limits.calls,
            f"{limits.tokens} tokens": self.model_tokens >= limits.tokens,
            f"${limits.cost_usd:g}": self.cost_usd >= limits.cost_usd,
        }
        return next((f"the limit of {limit} was reached" for limit, hit in reached.items() if hit), "")

    def count_summary(self, summary: str) -> None:
        self.largest_fork_tokens = max(self.largest_fork_tokens, count_tokens(summary))

    def added_to(self, earlier: Usage) -> Usage:
        """The incident's usage over all of its runs."""
        return Usage(
            raw_tokens=earlier.raw_tokens + self.meter.bytes_read // _BYTES_PER_RAW_TOKEN,
            main_context_tokens=max(earlier.main_context_tokens, self.main_context_tokens),
            largest_fork_tokens=max(earlier.largest_fork_tokens, self.largest_fork_tokens),
            model_tokens=earlier.model_tokens + self.model_tokens,
            cost_usd=round(earlier.cost_usd + self.cost_usd, 6),
            steps=earlier.steps + self.steps,
            calls=earlier.calls + self.meter.calls,
            seconds=round(earlier.seconds + time.monotonic() - self.started, 3),
        )
