"""Run a server's event loop until a signal asks it to stop."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import anyio.to_thread

from dockyard.runtime.core.call import CURRENT_CALL
from dockyard.runtime.process import tune_interpreter

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

logger = logging.getLogger("dockyard")

_blocking_work: list[tuple[Callable[[], None], asyncio.Future[None]]] = []


def run_until_stopped(main: Callable[[asyncio.Event], Coroutine[Any, Any, None]]) -> None:
    """`main` is given an event that SIGTERM or Ctrl-C sets."""
    tune_interpreter()
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        loop, stop = runner.get_loop(), asyncio.Event()
        on_stop_signal(lambda: loop.is_closed() or loop.call_soon_threadsafe(stop.set))
        loop.set_default_executor(_HandlersThreads(loop))
        serving = loop.create_task(main(stop))
        serving.add_done_callback(lambda _: loop.stop())
        while not serving.done():
            try:
                loop.run_forever()
            except (SystemExit, KeyboardInterrupt):
                # asyncio lets these two out of any task, and a handler may have started one.
                logger.exception("A task tried to exit the process")
            while _blocking_work:
                _lend_loop_during(*_blocking_work.pop())
        serving.result()


async def run_on_this_thread(work: Callable[[], None]) -> None:
    """Run blocking `work` here, while another thread runs the loop. Needs `run_until_stopped`.

    Imports need this: a module may set a signal handler or open an SQLite connection, and both are
    tied to the thread on which async handlers will run.
    """
    loop = asyncio.get_running_loop()
    _blocking_work.append((work, done := loop.create_future()))
    loop.stop()
    await done


def on_stop_signal(stop: Callable[[], object]) -> None:
    """The same signal a second time ends the process at once."""

    def handle(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop()

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handle)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=_forget_stop_signals)


def _lend_loop_during(work: Callable[[], None], done: asyncio.Future[None]) -> None:
    loop = done.get_loop()
    borrower = threading.Thread(target=loop.run_forever, name="dockyard-loop")
    borrower.start()
    try:
        work()
        finish = partial(done.set_result, None)
    except Exception as error:
        finish = partial(done.set_exception, error)
    finally:
        loop.call_soon_threadsafe(loop.stop)
        borrower.join()
    finish()


class _HandlersThreads(ThreadPoolExecutor):
    """For `asyncio.to_thread`. The default has few threads, and holds up the exit for each."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__()
        self._loop = loop

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        call, job = CURRENT_CALL.get(), partial(function, *args, **kwargs)
        work = (
            call.in_thread(job) if call else anyio.to_thread.run_sync(job, abandon_on_cancel=True)
        )
        return asyncio.run_coroutine_threadsafe(work, self._loop)


def _forget_stop_signals() -> None:
    """A process that a handler forks must end when it is terminated."""
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
