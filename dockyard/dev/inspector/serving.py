"""Run the inspector for as long as a block lasts."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from secrets import token_urlsafe
from socket import socket

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from dockyard.client.http import HttpTransport, http_client
from dockyard.client.session import Json, Offer, Session
from dockyard.dev.inspector.api import Api
from dockyard.dev.inspector.guards import guarded
from dockyard.dev.inspector.sandbox import Sandbox
from dockyard.dev.inspector.status import ServerStatus
from dockyard.dev.inspector.watching import presence
from dockyard.dev.inspector.workspace import Workspace
from dockyard.runtime import CannotServe
from dockyard.runtime.core.settings import Address
from dockyard.runtime.http.listener import bind, listening

LOOPBACK = "127.0.0.1"

_DYNAMIC_PORTS = range(49152, 65536)
_BUILT = Path(__file__).with_name("static")
_FILES = {
    "/": ("index.html", "text/html"),
    "/inspector.js": ("inspector.js", "text/javascript"),
    "/inspector.css": ("inspector.css", "text/css"),
}


@dataclass(frozen=True)
class Inspector:
    url: str
    """With the token, in the fragment, which a browser sends to nobody."""
    refresh: Callable[[], None]
    """Tells open pages that the project's files have changed."""
    show_status: Callable[[ServerStatus], None]


@asynccontextmanager
async def inspecting(
    server_url: str,
    workspace: Workspace | None,
    port: int = 0,
    restart: Callable[[], None] | None = None,
) -> AsyncIterator[Inspector]:
    """Raises `CannotServe` if the port is taken.

    A caller that can `restart` the server reports its status too. Otherwise its port is watched.
    """

    async def watch() -> None:
        async for status in presence(server_url):
            api.show_status(status)

    async def read(uri: str) -> Json:
        async with Session(HttpTransport(http, server_url), Offer()) as session:
            contents: Json = (await session.request("resources/read", {"uri": uri}))["contents"][0]
            return contents

    async with AsyncExitStack() as stack:
        own = stack.enter_context(bind(Address(LOOPBACK, port)))
        other = stack.enter_context(_bind_for_frames(port))
        origin, frames = (f"http://{LOOPBACK}:{each.getsockname()[1]}" for each in (own, other))
        http = await stack.enter_async_context(http_client())
        token, sandbox = token_urlsafe(24), Sandbox(read)
        api = Api(http, server_url, workspace, sandbox, frames, restart)
        app = Starlette(routes=[*api.routes(), *(_file(path, frames) for path in _FILES)])
        await stack.enter_async_context(listening(guarded(sandbox.app, token), [other]))
        await stack.enter_async_context(listening(guarded(app, token), [own]))
        stack.callback(api.tell_pages, None)
        if restart is None:
            stack.callback(asyncio.create_task(watch()).cancel)
        refresh = partial(api.tell_pages, {"type": "changed"})
        yield Inspector(f"{origin}/#token={token}", refresh, api.show_status)


def _bind_for_frames(port: int) -> socket:
    """An open page may frame only one origin, so a fixed `port` fixes this one too, if free."""
    if port:
        with suppress(CannotServe):
            return bind(Address(LOOPBACK, _DYNAMIC_PORTS[(port + 1) % len(_DYNAMIC_PORTS)]))
    return bind(Address(LOOPBACK, 0))


def _file(path: str, frames: str) -> Route:
    name, media_type = _FILES[path]
    policy = (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; media-src data:; "
        f"frame-src {frames}; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    )
    headers = {"content-security-policy": policy, "cache-control": "no-store"}

    def endpoint(request: Request) -> Response:
        return Response((_BUILT / name).read_bytes(), media_type=media_type, headers=headers)

    return Route(path, endpoint)
