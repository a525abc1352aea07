"""Serve Apps from an origin of their own, under the policy that each declares."""

import posixpath
import re
from base64 import b64decode
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from secrets import token_urlsafe

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from dockyard.client.session import Json, NoAnswer, RpcError

_MOST_VIEWS = 16
# Anything else could end a directive, or be a keyword such as 'unsafe-eval'.
_SOURCE = re.compile(r"((https?|wss?)://)?(\*\.)?[\w.-]+(:(\d+|\*))?(/[\w./%~-]*)?", re.ASCII)
_DOCTYPE = re.compile(r"\ufeff?(\s|<!--.*?-->)*+<!doctype[^>]*>|", re.IGNORECASE | re.DOTALL)
_REPORTER = Path(__file__).with_name("reporter.js")


@dataclass(frozen=True)
class _View:
    uri: str
    html: bytes
    policy: str


class Sandbox:
    def __init__(self, read: Callable[[str], Awaitable[Json]]) -> None:
        """`read` gives a resource's contents, for an App that names files beside it."""
        self.app = Starlette(
            routes=[
                Route(
                    f"/{_REPORTER.name}",
                    lambda _: FileResponse(_REPORTER, media_type="text/javascript"),
                ),
                Route("/{view}/{path:path}", self._serve),
            ]
        )
        self._read = read
        self._views: OrderedDict[str, _View] = OrderedDict()

    def add(self, uri: str, html: str, csp: dict[str, list[str]]) -> Json:
        """The path of the App's page, and the declared sources that its policy leaves out."""
        key = token_urlsafe(16)
        # After the doctype, or the page would be in quirks mode; before the App's own scripts.
        # It is a file of its own, so that the App's lines keep their numbers.
        script = f'<script src="/{_REPORTER.name}"></script>'
        page = _DOCTYPE.sub(lambda doctype: doctype[0] + script, html, count=1)
        self._views[key] = _View(uri, page.encode(errors="replace"), content_policy(csp))
        if len(self._views) > _MOST_VIEWS:
            self._views.popitem(last=False)
        ignored = [
            each for listed in csp.values() for each in listed if not _SOURCE.fullmatch(each)
        ]
        return {"path": f"/{key}/", "ignored": ignored}

    async def _serve(self, request: Request) -> Response:
        view, path = self._views.get(request.path_params["view"]), request.path_params["path"]
        if view is None:
            return PlainTextResponse("This preview has ended.", 404)
        headers = {"content-security-policy": view.policy, "cache-control": "no-store"}
        if not path:
            return HTMLResponse(view.html, headers=headers)
        if ".." not in path.split("/"):
            try:
                asset = await self._read(f"{posixpath.dirname(view.uri)}/{path}")
                body = asset["text"] if "text" in asset else b64decode(asset["blob"])
                return Response(body, media_type=asset.get("mimeType"), headers=headers)
            except (RpcError, NoAnswer, LookupError, ValueError):
                pass
        return PlainTextResponse("The server has no such resource.", 404)


def content_policy(csp: dict[str, list[str]]) -> str:
    """What MCP Apps prescribes: nothing from outside, but for the declared origins."""

    def declared(key: str) -> list[str]:
        return list(filter(_SOURCE.fullmatch, csp.get(key, ())))

    resources = declared("resourceDomains")
    directives = {
        "default-src": [],
        "script-src": ["'self'", "'unsafe-inline'", *resources],
        "style-src": ["'self'", "'unsafe-inline'", *resources],
        "img-src": ["'self'", "data:", *resources],
        "media-src": ["'self'", "data:", *resources],
        "font-src": ["'self'", *resources],
        "connect-src": declared("connectDomains"),
        "frame-src": declared("frameDomains"),
        "base-uri": declared("baseUriDomains") or ["'self'"],
        "form-action": [],
    }
    return "; ".join(" ".join([name, *(each or ["'none'"])]) for name, each in directives.items())
