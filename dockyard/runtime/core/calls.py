"""One call of a handler: its rounds, its time limit, and what its errors may tell the caller."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from dockyard.runtime.core.caller import Caller
from dockyard.runtime.core.context import Context
from dockyard.runtime.core.errors import Crashed, TimedOut, ToolError
from dockyard.runtime.core.functions import Outcome, contained, log_failure
from dockyard.runtime.core.logbook.spans import Span
from dockyard.runtime.core.questions import Conversation
from dockyard.runtime.store import STORE_IS_DOWN, StoreError

if TYPE_CHECKING:
    from dockyard.runtime.core.service import Service

GIVEN_UP = "The server stopped before the call finished."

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
        needs_task = self.timeout_millis or not self.caller.owns_task
        for _ in range(_MOST_ROUNDS):
            round_ = contained(attempt(Context(self)))
            value, error = await (self._run_in_new_task(round_) if needs_task else round_)
            # The count alone proves nothing: before 3.13, a failed `TaskGroup` leaves it raised.
            if isinstance(error, asyncio.CancelledError) and not needs_task and _is_cancelling():
                self.cancelled = True
                raise error
            if questions := self.conversation.open_questions:
                self.conversation.receive(await self.caller.answer(questions))
            elif error is not None:
                raise self._for_the_caller(error)
            else:
                return value  # type: ignore[no-any-return]
        raise ToolError(f"`{self.name}` was still asking questions after {_MOST_ROUNDS} rounds.")

    async def _run_in_new_task(self, round_: Coroutine[Any, Any, Outcome]) -> Outcome:
        """There the SDK cannot cancel a handler's clean-up too, nor a handler delay its timeout."""
        task = self.service.spawn(round_)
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
        if isinstance(error, asyncio.CancelledError) and self.service.stopping.is_set():
            self.cancelled = True
            return ToolError(GIVEN_UP)
        trace_id = self.span.trace_id
        log_failure(error, "`%s` failed (trace id %s)", self.name, trace_id)
        what = (
            STORE_IS_DOWN
            if isinstance(error, StoreError)
            else f"`{self.name}` failed unexpectedly."
        )
        crashed = Crashed(f"{what} Trace id: {trace_id}")
        crashed.__cause__ = error
        return crashed


def _is_cancelling() -> bool:
    task = asyncio.current_task()
    return bool(task and task.cancelling())
