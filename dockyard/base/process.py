"""Run a program to its end, and leave none of its descendants behind."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    import asyncio

_CHECK_EVERY_SECONDS = 0.02
_STDERR_LINES_SHOWN = 12
_STDERR_BYTES_READ = 4000


class Process:
    def __init__(
        self, popen: subprocess.Popen[bytes], stdout: IO[bytes], stderr: IO[bytes]
    ) -> None:
        self.popen, self.stdout, self.stderr = popen, stdout, stderr
        self.timed_out = self.overran = False

    def wait(self, seconds: float, most_bytes: int) -> int:
        """Wait for its end, and kill it if it takes too long or writes too much."""
        deadline = time.monotonic() + seconds
        while True:
            with suppress(subprocess.TimeoutExpired):
                return self.popen.wait(_CHECK_EVERY_SECONDS)
            written = sum(os.fstat(file.fileno()).st_size for file in (self.stdout, self.stderr))
            self.timed_out, self.overran = time.monotonic() > deadline, written > most_bytes
            if self.timed_out or self.overran:
                self.kill()

    def kill(self) -> None:
        kill_group(self.popen)

    def tell(self, all_input: bytes) -> None:
        """For a process that was started without its input."""
        assert self.popen.stdin
        # If it has died already, waiting for it will say how.
        with suppress(OSError), self.popen.stdin as pipe:
            pipe.write(all_input)


def last_words(stderr: IO[bytes]) -> str:
    stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _STDERR_BYTES_READ))
    lines = stderr.read().decode(errors="replace").strip().splitlines()
    return "\n".join(lines[-_STDERR_LINES_SHOWN:])


def how_it_ended(status: int) -> str:
    if status < 0:
        return f"was killed by a signal ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def kill_group(leader: "subprocess.Popen[bytes] | asyncio.subprocess.Process") -> None:
    """End a process that leads its own session, and what it has started."""
    with suppress(OSError):
        if sys.platform == "win32":
            leader.kill()
        else:
            os.killpg(leader.pid, signal.SIGKILL)


@contextmanager
def started(
    command: Sequence[str],
    stdin: bytes | None,
    folder: Path,
    environment: Mapping[str, str] | None = None,
) -> Iterator[Process]:
    """Its streams are files, since a descendant that keeps a pipe open would hold us up."""
    with ExitStack() as stack:
        source, stdout, stderr = (stack.enter_context(TemporaryFile()) for _ in range(3))
        source.write(stdin or b"")
        source.seek(0)
        popen = subprocess.Popen(
            command,
            stdin=subprocess.PIPE if stdin is None else source,
            stdout=stdout,
            stderr=stderr,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )
        process = Process(popen, stdout, stderr)
        try:
            yield process
        finally:
            with popen:
                process.kill()
