"""Find the user's own line in a stack."""

import re
from collections.abc import Iterable
from pathlib import Path
from traceback import walk_tb

from dockyard.cache.code import is_installed
from dockyard_schema.basics import Position

_FRAME = re.compile(r'^  File "(.*)", line (\d+) in ', re.MULTILINE)
_ESCAPE = re.compile(r"\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U([0-9a-f]{8}))")


def project_path(path: str, root: Path) -> str | None:
    """`path` relative to the project, or None if it is not one of the project's files."""
    if not Path(path).is_relative_to(root):
        return None
    relative = Path(path).relative_to(root).as_posix()
    return None if is_installed(relative) else relative


def innermost_in_project(frames: Iterable[tuple[str, int]], root: Path) -> Position | None:
    """The first of `frames`, files and lines from the innermost, that is in the project."""
    for path, line in frames:
        if relative := project_path(path, root):
            return Position(relative, line)
    return None


def where_raised(error: BaseException, root: Path) -> Position | None:
    if isinstance(error, SyntaxError) and (path := project_path(error.filename or "", root)):
        return Position(path, error.lineno or 1, error.offset or 1)
    frames = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    return innermost_in_project(reversed(frames), root)


def where_it_died(dump: str, root: Path) -> Position | None:
    """The user's innermost line in `faulthandler`'s dump, where the main thread comes last."""
    frames = (
        (_ESCAPE.sub(lambda match: chr(int(match[match.lastindex or 0], 16)), path), int(line))
        for path, line in _FRAME.findall(dump.strip().split("\n\nThread ")[-1])
    )
    return innermost_in_project(frames, root)


def summarize(error: BaseException, root: Path) -> str:
    """An exception in one line that names no folder of this machine."""
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    first_line = text.strip().partition("\n")[0].replace(f"{root}/", "")
    return f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__
