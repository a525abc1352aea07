"""Read and write stdio from the event loop, which saves the SDK's three thread hops a call.

The loop cannot watch a file, a terminal or any pipe on Windows. Those go through a thread.
"""

import asyncio
import os
import stat
import sys
from collections.abc import Awaitable, Callable
from functools import partial

import anyio.to_thread

Read = Callable[[], Awaitable[bytes]]
"""Gives the next bytes, or none at the end."""

_CHUNK_BYTES = 256 * 1024


async def open_input(descriptor: int) -> Read:
    if not _can_be_watched(descriptor):
        read = partial(os.read, descriptor, _CHUNK_BYTES)
        return partial(
            anyio.to_thread.run_sync, read, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
        )
    reader = asyncio.StreamReader(_CHUNK_BYTES)
    await asyncio.get_running_loop().connect_read_pipe(
        partial(asyncio.StreamReaderProtocol, reader), os.fdopen(descriptor, "rb", buffering=0)
    )
    return partial(reader.read, _CHUNK_BYTES)


class Output:
    """Writes frames whole and in order, and never blocks. Once the reader has gone, drops them."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._is_watched = _can_be_watched(descriptor)
        self._unwritten = bytearray()
        self._flushing: asyncio.Task[None] | None = None
        if sys.platform != "win32" and self._is_watched:
            os.set_blocking(descriptor, False)

    @property
    def backlog(self) -> int:
        return len(self._unwritten)

    def write(self, data: bytes) -> None:
        written = self._write_some(data) if self._is_watched and not self._unwritten else 0
        if written < len(data):
            self._unwritten += memoryview(data)[written:]
            self._flushing = self._flushing or asyncio.create_task(self._flush())

    async def flushed(self) -> None:
        if self._flushing:
            await asyncio.shield(self._flushing)

    async def _flush(self) -> None:
        while self._unwritten:
            if self._is_watched:
                await self._writable()
                written = self._write_some(self._unwritten)
            else:
                chunk = self._unwritten[:_CHUNK_BYTES]
                written = await anyio.to_thread.run_sync(
                    self._write_some,
                    chunk,
                    abandon_on_cancel=True,
                    limiter=anyio.CapacityLimiter(1),
                )
            del self._unwritten[:written]
        self._flushing = None

    async def _writable(self) -> None:
        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        loop.add_writer(self._descriptor, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_writer(self._descriptor)

    def _write_some(self, data: bytes | bytearray) -> int:
        try:
            return os.write(self._descriptor, data)
        except BlockingIOError:
            return 0
        except OSError:
            return len(data)


def _can_be_watched(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))
