"""Text that Python got from the system, in a locale that may not be UTF-8."""

import os


def as_typed(argument: str) -> bytes:
    """A command-line argument in UTF-8. The `C` locale leaves its bytes undecoded."""
    return argument.encode(errors="surrogateescape")


def for_programs(path: os.PathLike[str] | str) -> str:
    """A path as text for Node, the file watcher or a host, which take UTF-8 in any locale."""
    return os.fsencode(path).decode()


def from_programs(path: str) -> str:
    """The reverse of `for_programs`."""
    return os.fsdecode(path.encode())
