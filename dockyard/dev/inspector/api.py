"""The routes that the page calls. None of them takes a command or a server's address."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import asdict
from typing import Any

import anyio
import httpx2
from pydantic import ValidationError, validate_call
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from dockyard import __version__
from dockyard.base.diagnostics import Blocked, CannotRun
from dockyard.client.session import Json, NoAnswer, Offer, RpcError
from dockyard.dev.inspector import exact_json
from dockyard.dev.inspector.page import Page
from dockyard.dev.inspector.sandbox import Sandbox
from dockyard.dev.inspector.status import ServerStatus
from dockyard.dev.inspector.workspace import Workspace
from dockyard.runtime.store import StoreError


class Api:
    def __init__(
        self,
        http: httpx2.AsyncClient,
        url: str,
        workspace: Workspace | None,
        sandbox: Sandbox,
        sandbox_origin: str,
        restart: Callable[[], None] | None,
    ) -> None:
        self._http, self._url, self._workspace = http, url, workspace
        self._sandbox, self._sandbox_origin = sandbox, sandbox_origin
        self._restart = restart
        self._pages: dict[str, Page] = {}
        self._status: ServerStatus | None = None

    def routes(self) -> list[Route]:
        actions: list[Callable[..., Awaitable[Any]]] = [
            *(self.open, self.request, self.reply, self.close),
            *(self.view, self.verdicts, self.fixtures, self.save),
            *(self.tasks, self.task, self.sources, self.restart),
        ]
        return [Route("/api/feed", self._feed), *map(_route, actions)]

    def tell_pages(self, message: Json | None) -> None:
        for page in self._pages.values():
            page.tell(message)

    def show_status(self, status: ServerStatus) -> None:
        self._status = status
        for page in self._pages.values():
            page.show_status(status)

    async def open(self, page: str, session: int, offer: Offer) -> Json:
        return await self._page(page).open(session, offer)

    async def request(
        self,
        page: str,
        session: int,
        ticket: int,
        method: str,
        params: Json,
        input_schema: Json | None = None,
    ) -> None:
        self._page(page).request(session, ticket, method, params, input_schema)

    async def reply(self, page: str, session: int, message: Json) -> None:
        await self._page(page).reply(session, message)

    async def close(self, page: str, session: int) -> None:
        await self._page(page).close(session)

    async def view(self, uri: str, html: str, csp: dict[str, list[str]]) -> Json:
        added = self._sandbox.add(uri, html, csp)
        return {"url": self._sandbox_origin + added["path"], "ignored": added["ignored"]}

    async def verdicts(self) -> list[Json]:
        return await asyncio.to_thread(self._project().verdicts)

    async def fixtures(self, tool: str) -> list[Json]:
        return list(map(asdict, await asyncio.to_thread(self._project().fixtures, tool)))

    async def save(self, tool: str, kind: str, content: Json, replace: bool = False) -> str:
        save = self._project().save
        return await asyncio.to_thread(save, tool, kind, content, replace=replace)

    async def tasks(self) -> list[Json]:
        return await asyncio.to_thread(self._project().tasks)

    async def task(self, task_id: str) -> Json | None:
        return await asyncio.to_thread(self._project().task, task_id)

    async def sources(self, uri: str, html: str) -> Json:
        return await asyncio.to_thread(self._project().sources, uri, html)

    async def restart(self) -> None:
        if self._restart is None:
            raise ValueError("The inspector did not start this server.")
        self._restart()

    def _locate_crash(self, event: Json) -> None:
        if self._status and self._status.is_own:
            cause = event.get("error", {}).get("cause", {})
            if cause.get("file"):
                self._project().locate(cause, self._status.since / 1000)

    def _page(self, page: str) -> Page:
        if page not in self._pages:
            raise NoAnswer("This page has lost its connection to the inspector.")
        return self._pages[page]

    def _project(self) -> Workspace:
        if self._workspace is None:
            raise ValueError("The inspector was started without a project.")
        return self._workspace

    async def _feed(self, request: Request) -> Response:
        async def lines() -> AsyncIterator[str]:
            page = Page(self._http, self._url, self._locate_crash)
            self._pages[page.id] = page
            project = self._workspace and self._workspace.project.root.name
            about = {"page": page.id, "url": self._url, "project": project, "version": __version__}
            page.tell({"type": "hello", "about": about | {"frames": self._sandbox_origin}})
            if self._status:
                page.show_status(self._status)
            try:
                async for line in page.lines():
                    yield line
            finally:
                del self._pages[page.id]
                with anyio.CancelScope(shield=True):
                    await page.leave()

        return StreamingResponse(lines(), media_type="application/x-ndjson")


def _route(action: Callable[..., Awaitable[Any]]) -> Route:
    """The body is a JSON object of the action's arguments."""
    checked = validate_call(action)

    async def endpoint(request: Request) -> Response:
        status, body = 400, {}
        try:
            if not isinstance(arguments := exact_json.loads(await request.body()), dict):
                raise ValueError("The body must be a JSON object.")  # noqa: TRY004
            status, body = 200, {"value": await checked(**arguments)}
        except ValidationError as error:
            first = error.errors()[0]
            body = {"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}"}
        except (NoAnswer, RpcError) as error:
            status, body = 502, {"error": str(error)}
        except (ValueError, RecursionError, OSError, Blocked, CannotRun, StoreError) as error:
            body = {"error": str(error)}
        # Escaped, since a server's text may hold a lone surrogate.
        return Response(exact_json.dumps(body), status, media_type="application/json")

    return Route(f"/api/{action.__name__}", endpoint, methods=["POST"])
