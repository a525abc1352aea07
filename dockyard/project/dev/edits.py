"""Which of a project's files have been saved."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path, PurePath

from watchfiles import Change, awatch

_IGNORED_FOLDERS = {"node_modules", "__pycache__", "site-packages"}
# Not logs or databases, which a running server writes to.
_SOURCES = {".py", ".yaml", ".yml", ".json", ".toml", ".html", ".svelte", ".ts", ".md", ".txt"}
_QUIET_MILLIS = 20


class Edits:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._saved: set[str] = set()
        self._has_news = asyncio.Event()
        self._own: dict[str, int | None] = {}

    async def next(self) -> set[str]:
        """The paths saved since the last call, relative to the project. It waits for one."""
        while True:
            await self._has_news.wait()
            self._has_news.clear()
            saved, self._saved = self._saved, set()
            if by_user := {path for path in saved if self._own.get(path, 0) != self._stamp(path)}:
                return by_user

    def disregard(self, paths: Iterable[str]) -> None:
        """Dockyard has just written or deleted these, which is no edit."""
        self._own |= {path: self._stamp(path) for path in paths}

    async def watch(self, stop: asyncio.Event) -> None:
        async for changes in awatch(
            self._root,
            watch_filter=None,
            step=_QUIET_MILLIS,
            stop_event=stop,
            ignore_permission_denied=True,
        ):
            paths = (path for change in changes for path in self._touched_by(*change))
            self._saved.update(path.as_posix() for path in paths if _is_source(path))
            self._has_news.set()

    def _touched_by(self, change: Change, where: str) -> Iterator[PurePath]:
        yield (path := Path(where).relative_to(self._root))
        # A folder that is moved into place is one event.
        if change == Change.added and not _is_ignored(path):
            with suppress(OSError):
                yield from (each.relative_to(self._root) for each in Path(where).rglob("*.py"))

    def _stamp(self, path: str) -> int | None:
        try:
            return (self._root / path).stat().st_mtime_ns
        except OSError:
            return None


@asynccontextmanager
async def watching(root: Path) -> AsyncIterator[Edits]:
    edits, stop = Edits(root), asyncio.Event()
    watcher = asyncio.create_task(edits.watch(stop))
    await asyncio.wait([watcher], timeout=0.01)
    try:
        if watcher.done():
            watcher.result()
        yield edits
    finally:
        stop.set()
        await watcher


def _is_ignored(path: PurePath) -> bool:
    return any(part.startswith(".") or part in _IGNORED_FOLDERS for part in path.parts)


def _is_source(path: PurePath) -> bool:
    return not _is_ignored(path) and (path.suffix in _SOURCES or path.parts[:1] == ("web",))
