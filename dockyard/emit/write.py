"""Change many files so that a failure changes none, and none is ever half-written."""

import errno
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path


def write_files(root: Path, writes: Mapping[str, bytes], deletions: Collection[str] = ()) -> None:
    """Everything is first written beside its place, which is the step that can run out of room."""
    with ExitStack() as undo:
        staged = [_stage(root / path, content, undo) for path, content in writes.items()]
        for path in deletions:
            _require_writable((root / path).parent)
        for path in deletions:
            (root / path).unlink(missing_ok=True)
        for temporary, target in staged:
            os.replace(temporary, target)
        undo.pop_all()
    for path in deletions:
        with suppress(OSError):
            # Stops at the first folder that is not empty, at the latest the project's.
            os.removedirs((root / path).parent)


def remove_temporaries(root: Path, paths: Iterable[str]) -> None:
    """Clear up after a run that was killed while it wrote `paths`."""
    for path in paths:
        with suppress(OSError):
            _temporary(root / path).unlink()


def _temporary(target: Path) -> Path:
    return target.with_name(f".{target.name}.dockyard-tmp")


def _stage(target: Path, content: bytes, undo: ExitStack) -> tuple[Path, Path]:
    if target.is_symlink():
        target = target.resolve()
    _make_folder(target.parent, undo)
    temporary = _temporary(target)
    undo.callback(_quietly, os.unlink, temporary)
    try:
        temporary.unlink(missing_ok=True)
        if target.exists():
            # Private from the start, since the file may be.
            temporary.touch(0o600)
            temporary.write_bytes(content)
            shutil.copymode(target, temporary)
        else:
            temporary.write_bytes(content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from None
    return temporary, target


def _make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, undo)
        folder.mkdir()
        undo.callback(_quietly, os.rmdir, folder)


def _require_writable(folder: Path) -> None:
    if not os.access(folder, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(folder))


def _quietly(remove: Callable[[Path], None], path: Path) -> None:
    with suppress(OSError):
        remove(path)
