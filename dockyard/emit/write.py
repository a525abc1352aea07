"""Change many files so that a failure changes none, and none is ever half-written."""

import errno
import os
import stat
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path


def write_files(root: Path, writes: Mapping[str, bytes], deletions: Collection[str] = ()) -> None:
    """Everything is first written beside its place, which is the step that can run out of room."""
    staging = _Staging()
    try:
        for path, content in writes.items():
            staging.add(os.path.join(root, path), content)
        for path in deletions:
            _require_writable((root / path).parent)
        for path in deletions:
            (root / path).unlink(missing_ok=True)
        for temporary, target in staging.targets.items():
            os.replace(temporary, target)
    except BaseException:
        staging.undo()
        raise
    for path in deletions:
        with suppress(OSError):
            # Stops at the first folder that is not empty, at the latest the project's.
            os.removedirs((root / path).parent)


def remove_temporaries(root: Path, paths: Iterable[str]) -> None:
    """Clear up after a run that was killed while it wrote `paths`."""
    for path in paths:
        with suppress(OSError):
            os.unlink(_temporary(os.path.join(root, path)))


class _Staging:
    def __init__(self) -> None:
        self.targets: dict[str, str] = {}
        """By the temporary file that is to replace each."""
        self._is_new: dict[str, bool] = {}
        """Whether each folder was made by us, and so holds nothing to look out for."""

    def add(self, target: str, content: bytes) -> None:
        mode = None
        if not self._make_folder(os.path.dirname(target)):
            target = os.path.realpath(target) if os.path.islink(target) else target
            self._make_folder(os.path.dirname(target))
            with suppress(FileNotFoundError):
                mode = stat.S_IMODE(os.stat(target).st_mode)
            with suppress(OSError):
                os.unlink(_temporary(target))
        temporary = _temporary(target)
        self.targets[temporary] = target
        try:
            with open(temporary, "xb", opener=None if mode is None else _privately) as file:
                file.write(content)
            if mode is not None:
                os.chmod(temporary, mode)
        except OSError as error:
            raise OSError(error.errno, error.strerror, target) from None

    def undo(self) -> None:
        for temporary in self.targets:
            with suppress(OSError):
                os.unlink(temporary)
        for folder in filter(self._is_new.get, reversed(self._is_new)):
            with suppress(OSError):
                os.rmdir(folder)

    def _make_folder(self, folder: str) -> bool:
        if folder not in self._is_new:
            parent = os.path.dirname(folder)
            if is_new := self._is_new.get(parent) or not os.path.isdir(folder or "."):
                self._make_folder(parent)
                os.mkdir(folder)
            self._is_new[folder] = is_new
        return self._is_new[folder]


def _privately(path: str, flags: int) -> int:
    """Private from the start, since the file that it replaces may be."""
    return os.open(path, flags, 0o600)


def _temporary(target: str) -> str:
    folder, name = os.path.split(target)
    return os.path.join(folder, f".{name}.dockyard-tmp")


def _require_writable(folder: Path) -> None:
    if not os.access(folder, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(folder))
