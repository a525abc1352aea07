"""An issuer's public keys: discovered, cached, and fetched again when they rotate."""

import asyncio
import logging
import math
import time
from urllib.parse import urlsplit

import httpx2
from pydantic_core import from_json

from dockyard.runtime.core.content import Json
from dockyard.runtime.core.settings import is_loopback

logger = logging.getLogger("dockyard")

FRESH_SECONDS = 300.0
"""A key that the issuer withdraws is refused after at most this long."""
USABLE_SECONDS = 3600.0
"""While the issuer is down, keys that were fetched this recently still serve."""
BETWEEN_FETCHES_SECONDS = 1.0
"""However many unknown key ids arrive, the issuer is asked no more often than this."""

_RETRY_WHILE_USABLE_SECONDS = 30
_FETCH_SECONDS = 5
_MOST_DOCUMENT_BYTES = 1024 * 1024


class IssuerUnavailable(Exception):
    """No token can be checked, so none is accepted."""


class IssuerKeys:
    def __init__(self, issuer: str) -> None:
        self._issuer = issuer
        self._keys: list[Json] = []
        self._fetched_at = self._tried_at = -math.inf
        self._fetching: asyncio.Task[bool] | None = None

    async def find(self, key_id: str | None) -> list[Json]:
        """The keys, as JWKs, that may have signed a token which names `key_id`."""
        now = time.monotonic()
        age = now - self._fetched_at
        known = self._matching(key_id) if age < USABLE_SECONDS else []
        has_just_failed = self._fetched_at < self._tried_at > now - _RETRY_WHILE_USABLE_SECONDS
        if known and (age < FRESH_SECONDS or has_just_failed):
            return known
        self._fetching = self._fetching or asyncio.create_task(self._refresh())
        if await asyncio.shield(self._fetching):
            return self._matching(key_id)
        if known:
            return known
        raise IssuerUnavailable

    def _matching(self, key_id: str | None) -> list[Json]:
        return [key for key in self._keys if key_id is None or key.get("kid") == key_id]

    async def _refresh(self) -> bool:
        """Waits its turn rather than refusing, so a token under a brand-new key is never lost."""
        try:
            await asyncio.sleep(max(self._tried_at + BETWEEN_FETCHES_SECONDS - time.monotonic(), 0))
            async with asyncio.timeout(_FETCH_SECONDS), httpx2.AsyncClient() as client:
                key_set = await _get(client, await self._key_set_url(client))
            match key_set:
                case {"keys": list(keys)}:
                    self._keys = [key for key in keys if isinstance(key, dict)]
                case _:
                    raise ValueError("its `jwks_uri` gives no key set")
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            reason = str(error) or type(error).__name__
            logger.warning("Cannot get the keys of the issuer %s: %s", self._issuer, reason)
            self._tried_at = time.monotonic()
            return False
        finally:
            self._fetching = None
        self._fetched_at = self._tried_at = time.monotonic()
        return True

    async def _key_set_url(self, client: httpx2.AsyncClient) -> str:
        for url in _metadata_urls(self._issuer):
            match await _get(client, url):
                case {"issuer": issuer} if issuer != self._issuer:
                    raise ValueError(f"its metadata names it {issuer!r}, and the two must be equal")
                case {"issuer": _, "jwks_uri": str(key_set_url)}:
                    return key_set_url
        raise ValueError("it publishes no metadata with a `jwks_uri`")


def _metadata_urls(issuer: str) -> list[str]:
    """RFC 8414, then both places where OpenID Connect puts it."""
    parts = urlsplit(issuer)
    origin, path = f"{parts.scheme}://{parts.netloc}", parts.path.rstrip("/")
    urls = [
        f"{origin}/.well-known/oauth-authorization-server{path}",
        f"{origin}/.well-known/openid-configuration{path}",
        f"{origin}{path}/.well-known/openid-configuration",
    ]
    return list(dict.fromkeys(urls))


async def _get(client: httpx2.AsyncClient, url: str) -> object:
    """The JSON at `url`, or None if there is none."""
    parts = urlsplit(url)
    if parts.scheme != "https" and not is_loopback(parts.hostname or ""):
        raise ValueError(f"{url} is not https")
    body = b""
    async with client.stream("GET", url, headers={"accept": "application/json"}) as reply:
        if reply.status_code != 200:
            return None
        async for chunk in reply.aiter_bytes():
            if len(body := body + chunk) > _MOST_DOCUMENT_BYTES:
                raise ValueError(f"{url} is larger than {_MOST_DOCUMENT_BYTES} bytes")
    try:
        return from_json(body)
    except ValueError:
        return None
