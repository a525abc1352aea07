"""`dockyard dev` and `dockyard inspect`: a server, an inspector and a watch on the files."""

import asyncio
from collections.abc import Awaitable
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from dockyard.base.project import MANIFEST, Project
from dockyard.dev.inspector.serving import inspecting
from dockyard.dev.inspector.workspace import Workspace
from dockyard.dev.reload.data_files import DataFiles
from dockyard.dev.reload.edits import watching
from dockyard.dev.reload.relay import relaying
from dockyard.dev.reload.reloader import Console, Reloader
from dockyard.dev.reload.server import development_store, serving
from dockyard.runtime.core.settings import Address
from dockyard.runtime.http.listener import bind


async def develop(
    project: Project, address: Address, inspector_port: int | None, console: Console
) -> None:
    """Runs until it is cancelled. Without a port, there is no inspector."""
    workspace, inspector = Workspace(project), None
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(bind(address))
        url = f"http://{address._replace(port=listener.getsockname()[1])}/mcp"
        scratch = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        data = DataFiles(project.root, Path(scratch, "used"))
        edits = await stack.enter_async_context(watching(project.root, data.has_changed))
        reloader = Reloader(workspace, edits, data, url, console)
        stack.push_async_callback(reloader.stop)
        await stack.enter_async_context(relaying(listener, reloader.address))
        if inspector_port is not None:
            inspector = await stack.enter_async_context(inspecting(url, workspace, inspector_port))
        await reloader.follow([MANIFEST])
        if inspector:
            console.inspector_ready(inspector.url)
        while True:
            has_changed = await reloader.follow(await edits.next())
            if inspector:
                inspector.refresh(has_changed)


async def inspect(project: Project | None, url: str | None, port: int, console: Console) -> None:
    """Runs until it is cancelled. Without `url`, it serves the project as it was last generated."""
    async with AsyncExitStack() as stack:
        if url is None:
            assert project
            own = serving(project, development_store(project), console.say)
            url = (await stack.enter_async_context(own)).url
        edits = await stack.enter_async_context(watching(project.root)) if project else None
        workspace = Workspace(project) if project else None
        inspector = await stack.enter_async_context(inspecting(url, workspace, port))
        console.inspector_ready(inspector.url)
        while await (edits.next() if edits else asyncio.Future()):
            inspector.refresh(False)


async def until(stop: asyncio.Event, work: Awaitable[None]) -> None:
    working, stopping = asyncio.ensure_future(work), asyncio.create_task(stop.wait())
    await asyncio.wait([working, stopping], return_when=asyncio.FIRST_COMPLETED)
    working.cancel()
    stopping.cancel()
    await asyncio.wait([working])
    if not working.cancelled():
        working.result()
