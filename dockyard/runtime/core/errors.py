"""Errors whose message is meant for the caller, and the one that stops a server from starting."""

from collections.abc import Sequence
from typing import Literal

DeclineReason = Literal["decline", "cancel", "invalid"]

_DECLINE_WORDS = {
    "decline": "was declined",
    "cancel": "was dismissed without an answer",
    "invalid": "got an empty or invalid answer",
}
GIVEN_UP = "The server stopped before the call finished."


class ToolError(Exception):
    """The call failed in a way that the caller should read about. The message is sent as it is."""


class PermissionDenied(ToolError):
    """The caller may not do this."""


class NotFound(ToolError):
    """What was asked for does not exist. From a resource, it is MCP's "resource not found"."""


class Declined(ToolError):
    """A question got no usable answer."""

    def __init__(self, key: str, reason: DeclineReason, problems: Sequence[object] = ()) -> None:
        heading = f"The question `{key}` {_DECLINE_WORDS[reason]}."
        super().__init__("\n".join([heading, *map(str, problems)]))
        self.key = key
        self.reason = reason


class Unsupported(ToolError):
    """The client did not declare a capability that the call needs."""

    def __init__(self, capability: str) -> None:
        super().__init__(
            f"This call needs the `{capability}` capability, which the client did not declare."
        )
        self.capability = capability


class InvalidArguments(ToolError):
    """The arguments break the contract, so no handler ran."""


class StepNotRecorded(ToolError, ValueError):
    """A step ran, and returned what the store cannot give back unchanged."""

    def __init__(self, key: str, reason: str) -> None:
        super().__init__(
            f"The step `{key}` ran, but its result cannot be recorded: {reason}. "
            "It is not repeated."
        )


class Failure(ToolError):
    """The call broke off against its handler's will, so the message names the steps that ran."""


class InvalidResult(Failure):
    """What the handler returned breaks the contract, so it was not sent."""


class TimedOut(Failure):
    """The handler ran past its `timeout_millis`."""


class Busy(Failure):
    """A limit on work in flight has been reached."""


class NotBuilt(ToolError):
    """An App's bundle is missing."""


class Crashed(Failure):
    """Stands in for an exception whose own text must not leave the server. That is its cause."""


class CannotServe(Exception):
    """The settings or the generated code do not allow the server to start."""
