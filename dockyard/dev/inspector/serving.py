"""Run the inspector for as long as a block lasts."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from secrets import token_urlsafe

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from dockyard.client.http import HttpTransport, http_client
from dockyard.client.session import Json, Offer, Session
from dockyard.dev.inspector.api import Api
from dockyard.dev.inspector.guards import guarded
from dockyard.dev.inspector.sandbox import Sandbox
from dockyard.dev.inspector.workspace import Workspace
from dockyard.runtime.core.settings import Address
from dockyard.runtime.http.listener import bind, listening

LOOPBACK = "127.0.0.1"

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
    refresh: Callable[[bool], None]
    """Tells open pages that the project's files changed, and whether the server did too."""


@asynccontextmanager
async def inspecting(
    server_url: str, workspace: Workspace | None, port: int = 0
) -> AsyncIterator[Inspector]:
    """Raises `CannotServe` if the port is taken."""

    async def read(uri: str) -> Json:
        async with Session(HttpTransport(http, server_url), Offer()) as session:
            contents: Json = (await session.request("resources/read", {"uri": uri}))["contents"][0]
            return contents

    async with AsyncExitStack() as stack:
        own, other = (stack.enter_context(bind(Address(LOOPBACK, each))) for each in (port, 0))
        origin, frames = (f"http://{LOOPBACK}:{each.getsockname()[1]}" for each in (own, other))
        http = await stack.enter_async_context(http_client())
        token, sandbox = token_urlsafe(24), Sandbox(read)
        api = Api(http, server_url, workspace, sandbox, frames)
        app = Starlette(routes=[*api.routes(), *(_file(path, frames) for path in _FILES)])
        await stack.enter_async_context(listening(guarded(sandbox.app, token), [other]))
        await stack.enter_async_context(listening(guarded(app, token), [own]))
        stack.callback(api.tell_pages, None)
        yield Inspector(
            f"{origin}/#token={token}",
            lambda restarted: api.tell_pages({"type": "changed", "restarted": restarted}),
        )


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
