"""`Context.once`: claim a step in the store, run it, and record its result for later rounds."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from dockyard.runtime.core.calls import Call
from dockyard.runtime.core.content import Json
from dockyard.runtime.core.errors import ToolError
from dockyard.runtime.core.functions import UserFunction, contained
from dockyard.runtime.core.questions import IS_IN_STEP
from dockyard.runtime.store import StoreError, Transaction
from dockyard.runtime.store.driver import eventually

LEASE_SECONDS = 30.0
"""A running step renews its claim. One that has not for this long died with its process."""

_POLL_SECONDS = 0.05
_FORMAT = 1
_UNKNOWN: Json = {"claimed_until": 0}
_MASKED = b'"**********"'

_Transact = Callable[[Callable[[Transaction], Any]], Awaitable[Any]]


async def run_once(call: Call, key: str, function: Callable[[], Any], returns: Any) -> Any:
    adapter = _adapter(returns)
    transact: _Transact = call.service.store.namespace("steps").transact
    # A task has no request that waits on it, so it can sit out a store that is down.
    is_task = call.caller.request_id is None
    step = _Step(
        partial(eventually, transact) if is_task else transact,
        f"{call.conversation.call_id}/{key}",
        keep_seconds=2 * call.conversation.lifetime_seconds,
    )
    while True:
        # A step that has begun runs to its end and is recorded, even if the call is cancelled.
        attempt = call.service.spawn(contained(step.claim_and_run(function, returns)))
        record, error = await asyncio.shield(attempt)
        if error:
            raise error
        if "result" in record:
            return adapter.validate_json(record["result"], strict=False)
        if record["claimed_until"] < time.time():
            raise ToolError(
                f"The step `{key}` was begun, but how it ended is not known, so it is not repeated."
            )
        await asyncio.sleep(_POLL_SECONDS)


@lru_cache(maxsize=256)
def _adapter(returns: Any) -> TypeAdapter[Any]:
    return TypeAdapter(returns)


def _recorded(value: Any, returns: Any) -> str:
    """Refuses what would come back changed: a secret is masked, and infinity becomes null."""
    adapter = _adapter(returns)
    encoded = adapter.dump_json(value, by_alias=True, round_trip=True, warnings="error")
    if returns is Any:
        is_whole = _MASKED not in encoded and encoded == to_json(
            value, by_alias=True, round_trip=True
        )
    else:
        is_whole = adapter.validate_json(encoded, strict=False) == value
    if not is_whole:
        raise ValueError(
            "A step's result must read back from JSON unchanged. A secret, an excluded field or a "
            "number that is not finite does not."
        )
    return encoded.decode()


class _Step:
    def __init__(self, transact: _Transact, key: str, keep_seconds: float) -> None:
        self._transact = transact
        self._key = key
        self._keep_seconds = keep_seconds

    async def claim_and_run(self, function: Callable[[], Any], returns: Any) -> Json:
        earlier: Json | None = await self._transact(self._claim)
        if earlier:
            return earlier
        IS_IN_STEP.set(True)
        renewing = asyncio.create_task(self._keep_renewing())
        try:
            value = await UserFunction(function).call()
        except Exception:
            await self._transact(lambda transaction: transaction.discard(self._key))
            raise
        except BaseException:
            await self._transact(lambda transaction: self._put(transaction, _UNKNOWN))
            raise
        finally:
            renewing.cancel()
        # If the result has no JSON form, the step has still happened, and must not happen again.
        record = _UNKNOWN
        try:
            record = {"result": _recorded(value, returns)}
        finally:
            await self._transact(lambda transaction: self._put(transaction, record))
        return record

    def _claim(self, transaction: Transaction) -> Json | None:
        """Writing an earlier record back keeps it for as long as the call goes on."""
        earlier: Json | None = transaction.get(self._key)
        self._put(transaction, earlier or {"claimed_until": time.time() + LEASE_SECONDS})
        return earlier

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(LEASE_SECONDS / 3)
            with suppress(StoreError):
                await self._transact(self._renew)

    def _renew(self, transaction: Transaction) -> None:
        if transaction.get(self._key, {}).get("claimed_until"):
            self._put(transaction, {"claimed_until": time.time() + LEASE_SECONDS})

    def _put(self, transaction: Transaction, record: Json) -> None:
        transaction.put(self._key, {"format": _FORMAT} | record, ttl_seconds=self._keep_seconds)
