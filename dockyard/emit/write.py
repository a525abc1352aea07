"""Change many files so that a failure changes none, and none is ever half-written."""

import errno
import os
import stat
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from dockyard.base.codes import report
from dockyard.base.diagnostics import CannotRun
from dockyard.cache.inputs import Inputs
from dockyard.cache.store import STATE_FOLDER


def require_editable(paths: Iterable[str], inputs: Inputs) -> None:
    """Refuse to go on if one of the user's own files cannot be replaced without harm."""
    for path in paths:
        status = os.stat(inputs.root / path) if inputs.exists(path) else None
        if not inputs.stays_inside(path):
            reason = "a symbolic link leads out of the project"
        elif status and not (
            status.st_mode & stat.S_IWUSR and os.access(inputs.root / path, os.W_OK)
        ):
            reason = "it is read-only"
        elif status and status.st_nlink > 1:
            reason = "it has another hard link, which would keep the old text"
        else:
            continue
        message = f"`{path}` cannot be edited: {reason}"
        raise CannotRun(report("project/refused", message, path, "Mend that, or edit it by hand."))


def write_files(root: Path, writes: Mapping[str, bytes], deletions: Collection[str] = ()) -> None:
    """Write and delete files, all or none."""
    with staged(root, writes, deletions):
        pass


@contextmanager
def staged(
    root: Path,
    writes: Mapping[str, bytes],
    deletions: Collection[str],
    displaced: Collection[str] = (),
) -> Iterator[None]:
    """Write each file beside its place, and move them all there when the block ends.

    If the block raises, nothing changes. A `displaced` file's place is taken until the deletions
    are done, so it waits in Dockyard's own folder.
    """
    staging = _Staging()
    try:
        for path, content in writes.items():
            waiting_room = (
                f"{root}/{STATE_FOLDER}/{len(staging.targets)}" if path in displaced else None
            )
            staging.add(os.path.join(root, path), content, waiting_room)
        yield
        for path in deletions:
            _require_writable((root / path).parent)
        for path in deletions:
            (root / path).unlink(missing_ok=True)
            with suppress(OSError):
                # Stops at the first folder that is not empty, at the latest the project's.
                os.removedirs((root / path).parent)
        for path in displaced:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
        for temporary, target in staging.targets.items():
            os.replace(temporary, target)
    except BaseException:
        staging.undo()
        raise


def remove_temporaries(root: Path, paths: Iterable[str]) -> None:
    """Clear up after a run that was killed while it wrote `paths`."""
    for path in paths:
        with suppress(OSError):
            os.unlink(_temporary(*os.path.split(root / path)))


class _Staging:
    def __init__(self) -> None:
        self.targets: dict[str, str] = {}
        """By the temporary file that is to replace each."""
        self._is_new: dict[str, bool] = {}
        """Whether each folder was made by us, and so holds nothing to look out for."""

    def add(self, target: str, content: bytes, beside: str | None) -> None:
        old = None
        folder, name = os.path.split(beside or target)
        if not self._make_folder(folder):
            if os.path.islink(target):
                folder, name = os.path.split(target := os.path.realpath(target))
                self._make_folder(folder)
            with suppress(FileNotFoundError):
                old = os.stat(beside or target)
            with suppress(OSError):
                os.unlink(_temporary(folder, name))
        temporary = _temporary(folder, name)
        self.targets[temporary] = target
        try:
            with open(temporary, "xb", opener=None if old is None else _privately) as file:
                file.write(content)
            if old is not None:
                _inherit(temporary, old)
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


def _inherit(path: str, old: os.stat_result) -> None:
    """Give a file the owner, where that is allowed, and the mode of the one that it replaces."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(path, old.st_uid, old.st_gid)
    os.chmod(path, stat.S_IMODE(old.st_mode))


def _privately(path: str, flags: int) -> int:
    """Open a file that only its owner can read, since the file that it replaces may be private."""
    return os.open(path, flags, 0o600)


def _temporary(folder: str, name: str) -> str:
    return f"{folder or '.'}/.{name}.dockyard-tmp"


def _require_writable(folder: Path) -> None:
    if not os.access(folder, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(folder))
