"""A Messages API on loopback that plays a script, for running the real Claude Code CLI without a model.

    with ScriptedModel([call("Read", file_path="notes.md"), "Done."]) as model:
        subprocess.run([CLAUDE, "-p", "go"], env=clean_environment(tmp_path, model.url))
    assert model.requests[-1].results[0].text == ...

A script is a list of turns, or a function from a `Request` to a turn. A turn is text, a `call(...)`,
a list of those, or a `Failure`. The recorded requests are the ground truth for what a model saw.
"""

import itertools
import json
import os
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from importlib.util import find_spec
from pathlib import Path

from tests.support.fake_services import LoopbackServer

CLAUDE = Path(find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"

_ids = itertools.count(1)


def call(tool, /, **tool_input):
    return {"type": "tool_use", "name": tool, "input": tool_input}


@dataclass(frozen=True)
class Failure:
    status: int = 500
    kind: str = "api_error"
    message: str = "scripted failure"


@dataclass(frozen=True)
class ToolResult:
    tool: str
    input: dict
    text: str
    is_error: bool


@dataclass(frozen=True)
class Request:
    body: dict
    headers: dict

    @property
    def text(self):
        """Everything that was sent, for asserting that something is absent."""
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def system(self):
        return _text(self.body.get("system", ""))

    @property
    def prompt(self):
        return next(_text(m["content"]) for m in self.body["messages"] if m["role"] == "user")

    @property
    def tools(self):
        return [t["name"] for t in self.body.get("tools", []) if t["name"] != "DeferredToolPlaceholder"]

    @property
    def turn(self):
        """How many times the model has answered in this conversation."""
        return sum(message["role"] == "assistant" for message in self.body["messages"])

    @property
    def results(self):
        """Every tool result so far, in the order of the calls."""
        blocks = [b for m in self.body["messages"] if isinstance(m["content"], list) for b in m["content"]]
        answers = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
        return [
            ToolResult(
                use["name"], use["input"], _text(answer.get("content", "")), bool(answer.get("is_error"))
            )
            for use in blocks
            if use["type"] == "tool_use" and (answer := answers.get(use["id"]))
        ]


def play(turns, request):
    """The turn of a list that this conversation has reached. Function scripts can use it per agent."""
    return turns[request.turn] if request.turn < len(turns) else "Done."


class ScriptedModel:
    def __init__(self, script, output_tokens=20):
        self.script = script
        self.output_tokens = output_tokens
        self.requests = []
        self._script_errors = []
        self._server = LoopbackServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        if self._script_errors:
            raise self._script_errors[0]

    def answer(self, request):
        self.requests.append(request)
        try:
            return self.script(request) if callable(self.script) else play(self.script, request)
        except Exception as error:
            self._script_errors.append(error)
            return Failure(400, "invalid_request_error", f"the script raised {error!r}")


def clean_environment(scratch, url):
    """All that the CLI gets: no login, and no address but the scripted server's."""
    user = Path(scratch) / "user"
    (user / ".claude").mkdir(parents=True, exist_ok=True)
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(user),
        "CLAUDE_CONFIG_DIR": str(user / ".claude"),
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "scripted-key",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }


def use_clean_environment(monkeypatch, scratch, url):
    """The same for this process, whose environment the SDK hands to the CLI. SREAGENT_HOME stays."""
    clean = clean_environment(scratch, url)
    for name in set(os.environ) - {"SREAGENT_HOME", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in clean.items():
        monkeypatch.setenv(name, value)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        route = self.path.partition("?")[0]
        if route == "/v1/messages/count_tokens":
            return self._send(200, json.dumps({"input_tokens": len(data) // 4}))
        if route != "/v1/messages":
            return self._fail(Failure(404, "not_found_error", route))
        request = Request(json.loads(data), {name.lower(): value for name, value in self.headers.items()})
        turn = self.server.model.answer(request)
        if isinstance(turn, Failure):
            return self._fail(turn)
        usage = {"input_tokens": len(data) // 4, "output_tokens": self.server.model.output_tokens}
        message = _message(turn, request.body["model"], usage)
        if not request.body.get("stream"):
            return self._send(200, json.dumps(message))
        events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _events(message))
        return self._send(200, "".join(events), "text/event-stream")

    def log_message(self, *_):
        pass

    def _fail(self, failure):
        error = {"type": "error", "error": {"type": failure.kind, "message": failure.message}}
        self._send(failure.status, json.dumps(error))

    def _send(self, status, text, content_type="application/json"):
        data = text.encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            # Tests of deadlines end the CLI while it waits.
            pass


def _text(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


def _message(turn, model, usage):
    blocks = [
        {"type": "text", "text": part} if isinstance(part, str) else {"id": f"toolu_{next(_ids)}", **part}
        for part in (turn if isinstance(turn, list) else [turn])
    ]
    return {
        "id": f"msg_{next(_ids)}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": blocks,
        "stop_reason": "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn",
        "stop_sequence": None,
        "usage": usage,
    }


def _events(message):
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = (
                {"input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(block["input"])},
            )
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}
