"""The child's side: load a job, wait for its order, and write down each thing that it yields."""

import faulthandler
import gc
import marshal
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NoReturn

from dockyard.resolve.child import CANNOT_WRITE
from dockyard.resolve.child.watch import Watch

Job = Callable[[Any, Watch], Iterator[Any]]

# Kept before the watch wraps it.
_leave = os._exit


def main() -> NoReturn:
    # Building models allocates much and frees little, and this process is short-lived.
    gc.disable()
    # Pydantic takes some thirty frames for each level of nested models.
    sys.setrecursionlimit(20_000)
    warnings.simplefilter("ignore")
    module, _, function = sys.argv[1].partition(":")
    job, scratch = getattr(import_module(module), function), Path(sys.argv[2])
    del sys.argv[1:]
    # The parent closes stdin when the orders are ready, having named those that are ours.
    orders = [scratch / name for name in sys.stdin.read().split()]
    if len(orders) == 1:
        _work(job, orders[0])
    if not orders or sys.platform == "win32":
        _leave(0)
    # Were it ignored, as a parent can arrange, nothing would tell how a fork ended.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    forks = [os.fork() or _work(job, order) for order in orders]
    for order, fork in zip(orders, forks, strict=True):
        if status := os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]):
            with _needing_room():
                Path(f"{order}.status").write_bytes(b"%d" % status)
    _leave(0)


def _work(job: Job, order: Path) -> NoReturn:
    paths, payload = marshal.loads(order.read_bytes())
    with _needing_room():
        results, trace, said = [_created(f"{order}.{end}") for end in ("out", "trace", "err")]
    for stream in (1, 2):
        os.dup2(said.fileno(), stream)

    def send(*message: Any) -> None:
        with _needing_room():
            marshal.dump(marshal.dumps(message), results)
            results.flush()

    faulthandler.enable(trace)
    watch = Watch(Path.cwd(), trace)
    watch.start()
    sys.path[:0] = [os.path.abspath(path) for path in paths]
    for result in job(payload, watch):
        send("result", result)
    send("facts", watch.shared_facts())
    # Threads and exit hooks that the user's code left behind are not waited for.
    _leave(0)


def _created(path: str) -> IO[bytes]:
    """Create a file, which stays open for as long as the process lives."""
    return open(path, "wb")


@contextmanager
def _needing_room() -> Iterator[None]:
    try:
        yield
    except OSError:
        _leave(CANNOT_WRITE)


main()
