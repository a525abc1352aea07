"""One call of a handler: its rounds, its time limit, and what its errors may tell the caller."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from dockyard.runtime.caller import Caller
from dockyard.runtime.context import Context
from dockyard.runtime.errors import Crashed, TimedOut, ToolError
from dockyard.runtime.functions import contained, log_failure
from dockyard.runtime.logbook.spans import Span
from dockyard.runtime.questions import Conversation

if TYPE_CHECKING:
    from dockyard.runtime.service import Service

_Value = TypeVar("_Value")
_MOST_ROUNDS = 100


@dataclass(slots=True)
class Call:
    service: "Service"
    name: str
    caller: Caller
    conversation: Conversation
    span: Span
    timeout_millis: int | None = None
    filled_arguments: Mapping[str, str] = field(default_factory=dict)
    cancelled: bool = False

    async def run(self, attempt: Callable[[Context], Awaitable[_Value]]) -> _Value:
        """Run `attempt` until it leaves no question open. Raises `ToolError` or `AnswerLater`."""
        for _ in range(_MOST_ROUNDS):
            value, error = await self._run_round(attempt)
            if questions := self.conversation.open_questions:
                self.conversation.receive(await self.caller.answer(questions))
            elif error is not None:
                raise self._for_the_caller(error)
            else:
                return value  # type: ignore[no-any-return]
        raise ToolError(f"`{self.name}` was still asking questions after {_MOST_ROUNDS} rounds.")

    async def _run_round(
        self, attempt: Callable[[Context], Awaitable[Any]]
    ) -> tuple[Any, BaseException | None]:
        """In a task of its own, a handler is cancelled once, and cannot hold up the reply."""
        task = self.service.spawn(contained(attempt(Context(self))))
        try:
            await asyncio.wait((task,), timeout=self.timeout_millis and self.timeout_millis / 1000)
        finally:
            if not task.done():
                self.cancelled = True
                task.cancel()
        if self.cancelled:
            raise TimedOut(f"`{self.name}` did not finish within {self.timeout_millis} ms.")
        return task.result()

    def _for_the_caller(self, error: BaseException) -> ToolError:
        if isinstance(error, BaseExceptionGroup) and error.split(ToolError)[1] is None:
            return self._for_the_caller(error.exceptions[0])
        if isinstance(error, ToolError):
            return error
        trace_id = self.span.trace_id
        log_failure(error, "`%s` failed (trace id %s)", self.name, trace_id)
        crashed = Crashed(f"`{self.name}` failed unexpectedly. Trace id: {trace_id}")
        crashed.__cause__ = error
        return crashed
