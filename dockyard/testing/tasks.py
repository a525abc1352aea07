"""Follow a task from a test."""

from collections.abc import Callable, Mapping
from typing import Any

from dockyard.client.session import Json
from dockyard.testing.connection import Connection
from dockyard.testing.replies import Reply


class Task:
    """A task that `Client.start` began. It stays valid for another client of the same store."""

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
        return self._connection.run(lambda caller: caller.wait(self.id, on_poll))

    def cancel(self) -> None:
        self._connection.request("tasks/cancel", {"taskId": self.id})

    def result(self, answers: Mapping[str, Any] | None = None) -> Reply:
        """Answer the task's questions until it ends. A crash or a cancellation raises."""
        return self._reply(self.tool, answers, self.follow)

    def follow(self, on_poll: Callable[[Json], None] | None = None) -> Json:
        """The result as it was sent. The connection's current script answers the questions."""
        return self._connection.run(lambda caller: caller.follow(self.id, on_poll))
