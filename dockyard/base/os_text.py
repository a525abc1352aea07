"""Text that Python got from the system, in a locale that may not be UTF-8."""

import os


def as_typed(argument: str) -> bytes:
    """A command-line argument in UTF-8. The `C` locale leaves its bytes undecoded."""
    return argument.encode(errors="surrogateescape")


def for_programs(path: os.PathLike[str] | str) -> str:
    """Node, the file watcher and the hosts take a file's name as UTF-8 in any locale."""
    return os.fsencode(path).decode()


def from_programs(path: str) -> str:
    return os.fsdecode(path.encode())
