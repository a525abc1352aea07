"""What a call gives back to a test."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dockyard.client.session import Json
from dockyard.testing.answers import Question


class ProtocolError(Exception):
    """The server answered with a JSON-RPC error, as it does for an unknown tool."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data


@dataclass
class Reply:
    is_error: bool
    data: Any
    """The structured content, as it was sent."""
    content: list[Json]
    meta: Json = field(repr=False)
    events: list[Json] = field(repr=False)
    """The Logbook events of this call."""
    logs: list[tuple[str, str]] = field(repr=False)
    progress: list[tuple[float, str | None]] = field(repr=False)
    questions: list[Question] = field(repr=False)
    _read_output: Callable[[], Any] = field(repr=False)

    @property
    def text(self) -> str:
        return "\n".join(block["text"] for block in self.content if block["type"] == "text")

    @cached_property
    def output(self) -> Any:
        """The structured content as the tool's output type. Fails if the call did."""
        if self.is_error:
            raise AssertionError(f"The call failed, so it has no output: {self.text}")
        return self._read_output()


def logs_and_progress(
    events: list[Json],
) -> tuple[list[tuple[str, str]], list[tuple[float, str | None]]]:
    """A task's logs and progress, from its events: its client is sent neither."""
    logs = [event["payload"] for event in events if event["kind"] == "log"]
    steps = [event["payload"] for event in events if event["phase"] == "progress"]
    return (
        [(log["level"], log["message"]) for log in logs],
        [(step["fraction"], step.get("message")) for step in steps],
    )
