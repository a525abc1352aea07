"""Follow a task from a test. The SDK's client has no Tasks, so these requests are sent raw."""

import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from mcp_types import INTERNAL_ERROR

from dockyard.runtime.content import Json
from dockyard.runtime.tasks.task import FINAL
from dockyard.testing.replies import ProtocolError, Reply

if TYPE_CHECKING:
    from dockyard.testing.client import Client

_POLL_SECONDS = 0.01
_LONGEST_POLL_SECONDS = 0.25


class Task:
    """What `Client.start` gives. It stays valid for another client of the same store."""

    def __init__(self, client: "Client", task_id: str, tool: str) -> None:
        self.id = task_id
        self._client = client
        self._tool = tool

    def get(self) -> Json:
        """The task as `tasks/get` shows it."""
        return self._client.request("tasks/get", {"taskId": self.id})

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
        self._client.request("tasks/cancel", {"taskId": self.id})

    def result(self, answers: Mapping[str, Any] | None = None) -> Reply:
        """Answer the task's questions until it ends. A crash or a cancellation raises."""
        return self._client._reply(self._tool, answers, lambda: self._follow(None))

    def _follow(self, on_poll: Callable[[Json], None] | None) -> Json:
        client = self._client
        while (shown := self.wait(on_poll))["status"] not in FINAL and client.is_modern:
            given = client._answer_all(shown["inputRequests"])
            client.request("tasks/update", {"taskId": self.id, "inputResponses": given})
        if not client.is_modern:
            return client.request("tasks/result", {"taskId": self.id})
        if "result" not in shown:
            code = shown.get("error", {}).get("code", INTERNAL_ERROR)
            raise ProtocolError(code, shown["statusMessage"])
        result: Json = shown["result"]
        return result
