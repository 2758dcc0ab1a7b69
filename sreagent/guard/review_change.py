"""hooks/review-change.sh: runs `sreagent preview` on a change that is up for approval. It never approves."""

import re

from sreagent.guard.hook import HookCall, Reply
from sreagent.guard.review_plan import arguments_of, shown

_OPERATION = re.compile(r"\bop-[\w-]+", re.IGNORECASE)


def decide(call: HookCall) -> Reply:
    arguments = arguments_of("approve", call.text("command", ""))
    if arguments is None:
        return None
    named = _OPERATION.search(arguments)
    return shown("preview", named[0] if named else "")
