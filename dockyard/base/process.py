"""Run other programs.

`run_program` and `piped` are for tools such as git and npm. `started` is for the user's code,
which may hang, flood its output or leave descendants behind.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import asyncio

_CHECK_EVERY_SECONDS = 0.02
_STDERR_LINES_SHOWN = 12
_STDERR_BYTES_READ = 4000


class Finished(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace")


def run_program(
    command: Sequence[str],
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    *,
    stdin: bytes = b"",
    merges_stderr: bool = True,
) -> Finished:
    """Run a program to its end. It shares our process group, so Ctrl-C reaches it too."""
    ended = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if merges_stderr else subprocess.PIPE,
        check=False,
    )
    return Finished(ended.returncode, ended.stdout, ended.stderr or b"")


@contextmanager
def piped(
    command: Sequence[str], folder: Path, environment: Mapping[str, str] | None = None
) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The input and the output of a program that answers requests until its input ends."""
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as popen:
        assert popen.stdin and popen.stdout
        yield popen.stdin, popen.stdout


class Process:
    """A running program whose output goes to files. `started` makes one."""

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
        """Give its input to a process that was started without any."""
        assert self.popen.stdin
        # If it has died already, waiting for it will say how.
        with suppress(OSError), self.popen.stdin as pipe:
            pipe.write(all_input)


def last_words(stderr: IO[bytes]) -> str:
    """The last few lines of a file."""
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
    """Start a program in a process group of its own, and kill that group at the block's end.

    Its streams are files, since a descendant that keeps a pipe open would hold us up.
    """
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
