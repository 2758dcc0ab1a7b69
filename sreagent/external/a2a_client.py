"""A remote agent's tasks over A2A: send, look for, ask about, cancel. Only text and data are read back."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from a2a import types
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.helpers import get_data_parts

from sreagent.external.peers import Link, Peer

T = TypeVar("T")

_BINDINGS = ["JSONRPC", "HTTP+JSON"]


@dataclass(frozen=True)
class RemoteTask:
    # Empty when the agent answered at once, with no task.
    id: str
    # The protocol's word: submitted, working, completed, failed, input_required and so on.
    state: str
    text: str


class RemoteAgent:
    """Every method raises SourceError when there is no usable answer."""

    def __init__(self, name: str, peer: Peer) -> None:
        self._peer = peer
        self._link = Link(name, peer)
        self._card: types.AgentCard | None = None

    def reach(self, seconds: float) -> None:
        """Fetch its card. If this fails, nothing has been sent."""

        async def nothing(_client: Client) -> None: ...

        self._ask(nothing, seconds)

    def send(self, key: str, text: str, terms: dict[str, Any], seconds: float) -> RemoteTask:
        """`key` is the id of both message and context: a repeat can be told, and a lost task found."""
        message = types.Message(
            message_id=key,
            context_id=key,
            role=types.Role.ROLE_USER,
            parts=[types.Part(text=text)],
            metadata={"delegation": terms},
        )

        async def send(client: Client) -> RemoteTask:
            [reply] = [one async for one in client.send_message(types.SendMessageRequest(message=message))]
            if reply.HasField("task"):
                return self._task(reply.task)
            return RemoteTask("", "completed", self._text([*reply.message.parts]))

        return self._ask(send, seconds)

    def find(self, key: str, seconds: float) -> RemoteTask | None:
        request = types.ListTasksRequest(context_id=key, include_artifacts=True)
        listed = self._ask(lambda client: client.list_tasks(request), seconds)
        return next((self._task(task) for task in listed.tasks if task.context_id == key), None)

    def get(self, task_id: str, seconds: float) -> RemoteTask:
        return self._task(
            self._ask(lambda client: client.get_task(types.GetTaskRequest(id=task_id)), seconds)
        )

    def cancel(self, task_id: str, seconds: float) -> RemoteTask:
        request = types.CancelTaskRequest(id=task_id)
        return self._task(self._ask(lambda client: client.cancel_task(request), seconds))

    def _ask(self, work: Callable[[Client], Awaitable[T]], seconds: float) -> T:
        async def exchange() -> T:
            async with self._link.client() as http:
                self._card = self._card or await A2ACardResolver(http, self._peer.url).get_agent_card()
                config = ClientConfig(
                    streaming=False, polling=True, httpx_client=http, supported_protocol_bindings=_BINDINGS
                )
                return await work(ClientFactory(config).create(self._card))

        return self._link.run(exchange(), min(seconds, self._peer.timeout_seconds))

    def _task(self, task: types.Task) -> RemoteTask:
        state = types.TaskState.Name(task.status.state).removeprefix("TASK_STATE_").lower()
        parts = [
            *(part for artifact in task.artifacts for part in artifact.parts),
            *task.status.message.parts,
        ]
        return RemoteTask(task.id, state, self._text(parts))

    def _text(self, parts: list[types.Part]) -> str:
        return self._link.scrub("\n".join(map(_part_text, parts)))


def _part_text(part: types.Part) -> str:
    if part.HasField("data"):
        return json.dumps(get_data_parts([part])[0], ensure_ascii=False, sort_keys=True)
    # A link is never followed, and a file never opened.
    return part.text if part.HasField("text") else "(a file was left out)"
