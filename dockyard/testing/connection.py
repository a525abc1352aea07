"""A client and its server, on an event loop in another thread, for synchronous callers."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from typing import Any, TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp_types import INVALID_REQUEST

from dockyard.client.caller import Caller, WrongAnswer
from dockyard.client.session import Json, Offer, RpcError, Transport
from dockyard.testing.answers import Script
from dockyard.testing.replies import ProtocolError

_Value = TypeVar("_Value")
_Server = AbstractAsyncContextManager[Transport]
OnProgress = Callable[[float, str | None], None]


class Connection:
    def __init__(self, offer: Offer, answers: Mapping[str, Any]) -> None:
        self.script = Script({})
        self.logs: list[tuple[str, str]] = []
        self.progress: list[tuple[float, str | None]] = []
        self._offer, self._answers = offer, answers
        self._is_scripted = False
        self._on_progress: OnProgress | None = None
        self._open: tuple[BlockingPortal, Caller] | None = None

    @contextmanager
    def opened(self, server: _Server) -> Iterator[None]:
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(self._connect(server)) as caller,
        ):
            self._open = portal, caller
            try:
                yield
            finally:
                self._open = None

    @contextmanager
    def scripted(
        self, answers: Mapping[str, Any] | None, on_progress: OnProgress | None = None
    ) -> Iterator[None]:
        """Answer questions within this block. It starts `script`, `logs` and `progress` anew."""
        self.script = Script({**self._answers, **(answers or {})})
        self.logs, self.progress = [], []
        self._is_scripted, self._on_progress = True, on_progress
        try:
            yield
        finally:
            self._is_scripted, self._on_progress = False, None
            if self.script.failure:
                raise self.script.failure

    def run(self, work: Callable[[Caller], Awaitable[_Value]]) -> _Value:
        """Do `work` on the event loop, and wait for it."""
        if self._open is None:
            raise RuntimeError("Use the client in a `with Client(app) as client:` block.")
        portal, caller = self._open
        reply = portal.start_task_soon(work, caller)
        try:
            return reply.result()
        except RpcError as refusal:
            error = refusal.error
            raise ProtocolError(error["code"], error["message"], error.get("data")) from None
        except WrongAnswer as fault:
            raise AssertionError(f"The server's answer is wrong: it {fault}.") from None
        finally:
            # After Ctrl-C the call is cancelled, so that closing need not wait for it.
            reply.cancel()

    def request(self, method: str, params: Mapping[str, Any]) -> Json:
        return self.run(lambda caller: caller.session.request(method, dict(params)))

    @asynccontextmanager
    async def _connect(self, server: _Server) -> AsyncIterator[Caller]:
        async with (
            server as transport,
            Caller(transport, self._offer, self._answer, self._on_notification) as caller,
        ):
            yield caller

    async def _answer(self, key: str, request: Json) -> Json:
        if not self._is_scripted:
            raise RpcError({"code": INVALID_REQUEST, "message": "Not now."})
        return await self.script.answer(key, request)

    def _on_notification(self, method: str, params: Json) -> None:
        if method == "notifications/message":
            self.logs.append((params["level"], params["data"]))
        elif method == "notifications/progress":
            self.progress.append((params["progress"], params.get("message")))
            try:
                if self._on_progress:
                    self._on_progress(*self.progress[-1])
            except Exception as error:
                self.script.failure = error
