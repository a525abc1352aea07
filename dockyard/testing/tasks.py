"""Follow a task from a test. The SDK's client has no Tasks, so these requests are sent raw."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from mcp_types import INTERNAL_ERROR

from dockyard.runtime.core.content import Json
from dockyard.runtime.tasks.task import FINAL
from dockyard.testing.connection import Connection
from dockyard.testing.replies import ProtocolError, Reply

_POLL_SECONDS = 0.01
_LONGEST_POLL_SECONDS = 0.25


class Task:
    """What `Client.start` gives. It stays valid for another client of the same store."""

    def __init__(
        self, connection: Connection, task_id: str, tool: str, reply: Callable[..., Reply]
    ) -> None:
        self.id = task_id
        self.tool = tool
        self._connection = connection
        self._reply = reply

    def get(self) -> Json:
        """The task as `tasks/get` shows it."""
        return self._connection.request("tasks/get", {"taskId": self.id})

    def wait(self, on_poll: Callable[[Json], None] | None = None) -> Json:
        """Poll until the task has stopped working: it has ended, or it needs an answer."""
        pause = _POLL_SECONDS
        while (shown := self.get())["status"] == "working":
            if on_poll:
                on_poll(shown)
            time.sleep(pause)
            pause = min(pause * 1.2, _LONGEST_POLL_SECONDS)
        return shown

    def cancel(self) -> None:
        self._connection.request("tasks/cancel", {"taskId": self.id})

    def result(self, answers: Mapping[str, Any] | None = None) -> Reply:
        """Answer the task's questions until it ends. A crash or a cancellation raises."""
        return self._reply(self.tool, answers, self.follow)

    def follow(self, on_poll: Callable[[Json], None] | None = None) -> Json:
        """The result as it was sent. The connection's current script answers the questions."""
        connection = self._connection
        while (shown := self.wait(on_poll))["status"] not in FINAL and connection.is_modern:
            given = connection.answer_all(shown["inputRequests"])
            connection.request("tasks/update", {"taskId": self.id, "inputResponses": given})
        if not connection.is_modern:
            return connection.request("tasks/result", {"taskId": self.id})
        if "result" not in shown:
            code = shown.get("error", {}).get("code", INTERNAL_ERROR)
            raise ProtocolError(code, shown["statusMessage"])
        result: Json = shown["result"]
        return result


def create_task(
    connection: Connection, tool: str, arguments: Json, meta: Mapping[str, Any] | None
) -> Json:
    """The task, or the result that came instead of one."""
    params: Json = {"name": tool, "arguments": arguments, "_meta": dict(meta or {})}
    if not connection.is_modern:
        created: Json = connection.request("tools/call", params | {"task": {}})["task"]
        return created
    while "inputRequests" in (created := connection.request("tools/call", params)):
        params["inputResponses"] = connection.answer_all(created["inputRequests"])
        params["requestState"] = created["requestState"]
    return created
