"""At each save: generate, start a new server, and only then let the old one go."""

import asyncio
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from dockyard import pipeline, replay
from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked, CannotRun, Diagnostic, has_blocker
from dockyard.dev.inspector.workspace import Workspace
from dockyard.dev.reload.data_files import DataFiles
from dockyard.dev.reload.edits import Edits
from dockyard.dev.reload.server import ServerProcess, development_store
from dockyard.resolve.run import Report
from dockyard.resolve.serving import read_manifest
from dockyard.runtime.core.settings import Address
from dockyard.ui import build_apps


@dataclass(frozen=True)
class Console:
    say: Callable[[str], None]
    report: Callable[[Sequence[Diagnostic]], None]
    inspector_ready: Callable[[str], None]


class Reloader:
    def __init__(
        self, workspace: Workspace, edits: Edits, data: DataFiles, url: str, console: Console
    ) -> None:
        self._workspace, self._project = workspace, workspace.project
        self._edits, self._data, self._url, self._console = edits, data, url, console
        self._server: ServerProcess | None = None
        self._spare: ServerProcess | None = None
        self._leaving: set[asyncio.Task[None]] = set()
        self._is_outdated = True
        self._manifest_digest = ""
        self._reported: Sequence[Diagnostic] = ()

    def address(self) -> Address | None:
        return self._server.address if self._server else None

    async def follow(self, saved: Collection[str]) -> bool:
        """Whether what is served has changed."""
        started, before, built = time.monotonic(), self._server, False
        self._is_outdated |= any(_is_served(path) or self._data.has_changed(path) for path in saved)
        self._is_outdated |= bool(before and before.has_ended)
        self._spare = self._spare or await self._spawn()
        setbacks: Sequence[Diagnostic] = ()
        try:
            await self._generate()
            if self._is_outdated:
                await self._replace_server()
                done = "Reloaded" if before else f"Serving at {self._url}, ready"
                self._console.say(f"{done} in {time.monotonic() - started:.2f} s")
            # After the restart, since a call need not wait for Vite.
            if built := await self._build():
                self._console.say("Built the Apps")
        except (Blocked, CannotRun) as error:
            setbacks = error.diagnostics
        except OSError as error:
            setbacks = [report("project/io", str(error))]
        self._workspace.setbacks = setbacks
        if setbacks:
            self._console.report(setbacks)
            is_up = self._server and not self._server.has_ended
            self._console.say(f"{'Keeping the last good server. ' * bool(is_up)}Waiting for a fix.")
        self._spare = self._spare or await self._spawn()
        return built or self._server is not before

    async def stop(self) -> None:
        self._dismiss(self._server)
        self._dismiss(self._spare)
        await asyncio.gather(*self._leaving)

    async def _generate(self) -> None:
        def generate() -> Report:
            with self._workspace.toolchain:
                return replay.generate(self._project)

        done = await asyncio.to_thread(generate)
        if has_blocker(done.diagnostics):
            raise Blocked(*done.diagnostics)
        self._edits.disregard([*done.written, *done.deleted])
        self._is_outdated |= any(map(_is_served, done.written))
        manifest = await asyncio.to_thread(read_manifest, self._project)
        self._is_outdated |= manifest.digest != self._manifest_digest
        self._manifest_digest = manifest.digest
        self._console.report([found for found in done.diagnostics if found not in self._reported])
        self._reported = done.diagnostics

    async def _replace_server(self) -> None:
        candidate, self._spare = self._spare or await self._spawn(), None
        unwanted: ServerProcess | None = candidate
        try:
            await candidate.serve(use_log=self._data.log)
            unwanted, self._server, self._is_outdated = self._server, candidate, False
        finally:
            self._dismiss(unwanted)

    async def _build(self) -> bool:
        def build() -> list[str]:
            with self._workspace.toolchain:
                if not read_manifest(self._project).has_svelte_apps:
                    return []
                app = pipeline.describe(self._project)
            built = build_apps(self._project.root, app, self._console.say)
            return [view.bundle for view in app.apps if view.id in built]

        self._edits.disregard(bundles := await asyncio.to_thread(build))
        return bool(bundles)

    async def _spawn(self) -> ServerProcess:
        store_url = development_store(self._project)
        return await ServerProcess.spawn(self._project, store_url, self._console.say)

    def _dismiss(self, server: ServerProcess | None) -> None:
        if server:
            self._leaving.add(task := asyncio.create_task(server.stop()))
            task.add_done_callback(self._leaving.discard)


def _is_served(path: str) -> bool:
    """Whether a running server holds what this file said before."""
    return path.endswith((".py", ".html")) and not path.startswith("tests/")
