"""The inspector runs tools, so only its own page, opened from the printed URL, may drive it."""

from secrets import compare_digest

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from dockyard.runtime.core.settings import is_loopback, split_authority


def guarded(app: ASGIApp, token: str) -> ASGIApp:
    async def check(scope: Scope, receive: Receive, send: Send) -> None:
        refusal = _refusal(Headers(scope=scope), scope["path"], token)
        answer = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else app
        await answer(scope, receive, send)

    return check


def _refusal(headers: Headers, path: str, token: str) -> tuple[int, str] | None:
    host = headers.get("host", "")
    authority = split_authority(host)
    if authority is None or not is_loopback(authority[0]):
        return 421, "The inspector answers only to a loopback Host."
    # Another loopback origin will not do: an App's frame has one.
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "The inspector answers only to its own page."
    given = headers.get("authorization", "").encode()
    if path.startswith("/api/") and not compare_digest(given, f"Bearer {token}".encode()):
        return 401, "Open the URL that Dockyard printed. Its token is new at each launch."
    return None
