"""Threads for the runtime's own short waits: the store, and files.

They are not the event loop's default ones, since handlers may fill those with hours of work.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Value = TypeVar("_Value")

_threads = ThreadPoolExecutor(8, thread_name_prefix="dockyard")


async def in_thread(work: Callable[[], _Value]) -> _Value:
    return await asyncio.get_running_loop().run_in_executor(_threads, work)
