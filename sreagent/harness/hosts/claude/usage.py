"""Follows a conversation's messages, to know what it has spent and how large its next request would be."""

import json
import threading
from dataclasses import dataclass, field
from typing import Any

from claude_agent_sdk import (
    AssistantMessage,
    ContentBlock,
    Message,
    ResultMessage,
    StreamEvent,
    TextBlock,
    ThinkingBlock,
    ToolResultBlock,
    ToolUseBlock,
    UserMessage,
)

from sreagent.contracts.text import one_line
from sreagent.contracts.tokens import count_tokens
from sreagent.harness.budget import Budget

_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
# A block's type and id.
_BLOCK_TOKENS = 40
# Forks charge the same budget from their own threads.
_CHARGING = threading.Lock()


@dataclass
class UsageTracker:
    budget: Budget
    # By our own count, which errs high but cannot see hidden thinking.
    counted: int
    # By the API's figures for the last request and its answer, plus our count of what has come since.
    reported: int = 0
    largest_request: int = 0
    rounds: int = 0
    charged: int = 0
    streaming: bool = False
    # Ids of the tool calls whose results have been counted.
    answered: set[str] = field(default_factory=set)

    @property
    def next_request(self) -> int:
        return max(self.counted, self.reported)

    def enter(self, message: Message) -> None:
        if isinstance(message, StreamEvent):
            self._enter_event(message.event)
        elif isinstance(message, AssistantMessage):
            # An API error comes as a message of the CLI's own making.
            if not message.error:
                self.budget.models.add(one_line(message.model, 100))
            self.counted += sum(map(_tokens, message.content))
        elif isinstance(message, UserMessage):
            blocks = [TextBlock(message.content)] if isinstance(message.content, str) else message.content
            added = sum(map(_tokens, blocks))
            self.counted += added
            self.reported += added
            self.answered.update(block.tool_use_id for block in blocks if isinstance(block, ToolResultBlock))
        elif isinstance(message, ResultMessage):
            # An answer that was not streamed shows only in the total.
            total = sum((message.usage or {}).get(name) or 0 for name in (*_INPUT, "output_tokens"))
            self._charge(max(0, total - self.charged), message.total_cost_usd or 0.0)

    def _enter_event(self, event: dict[str, Any]) -> None:
        if event["type"] == "message_start":
            usage = event["message"].get("usage") or {}
            self.reported = sum(usage.get(name) or 0 for name in _INPUT)
            self.largest_request = max(self.largest_request, self.next_request)
            self.streaming = True
            self._charge(tokens=self.reported or self.counted)
        elif event["type"] == "message_delta":
            written = (event.get("usage") or {}).get("output_tokens") or 0
            self.reported += written
            self.streaming = False
            self._charge(tokens=written)

    def count_round(self) -> None:
        self.rounds += 1
        with _CHARGING:
            self.budget.steps += 1

    def _charge(self, tokens: int = 0, cost: float = 0.0) -> None:
        with _CHARGING:
            self.charged += tokens
            self.budget.model_tokens += tokens
            self.budget.cost_usd += cost


def _tokens(block: ContentBlock) -> int:
    match block:
        case TextBlock(text) | ThinkingBlock(text) | ToolResultBlock(content=str(text)):
            pass
        case ToolUseBlock():
            text = block.name + json.dumps(block.input, ensure_ascii=False)
        case ToolResultBlock(content=list(parts)):
            text = "\n".join(part.get("text", "") for part in parts)
        case _:
            text = ""
    return _BLOCK_TOKENS + count_tokens(text)
