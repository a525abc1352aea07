"""What a client declared, and the session id that carries it between handshake requests.

No process holds a session. Its id grants nothing: whatever belongs to a session is kept under the
caller's identity as well as the id's nonce.
"""

import re
import secrets
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from mcp_types.version import (
    HANDSHAKE_PROTOCOL_VERSIONS,
    LATEST_HANDSHAKE_VERSION,
    MODERN_PROTOCOL_VERSIONS,
)

from dockyard.runtime.core.caller import Capability, Principal, identity_of

APP_MIME_TYPE = "text/html;profile=mcp-app"
EXTENSIONS = {"apps": "io.modelcontextprotocol/ui", "tasks": "io.modelcontextprotocol/tasks"}

_LETTERS: Mapping[Capability, str] = {
    "apps": "a",
    "elicitation": "e",
    "elicitation.url": "u",
    "roots": "r",
    "sampling": "s",
    "tasks": "t",
}
_LONGEST_NAME = 64
_SESSION_ID = re.compile(r"([\d-]{10})\.([a-z]{0,26})\.([\w-]{22})\.([!-~]{0,768})", re.ASCII)


class Client(NamedTuple):
    version: str
    letters: str
    """One for each capability that it declared, of those that Dockyard uses."""
    name: str | None
    nonce: str | None = None
    """Of its HTTP session."""

    @property
    def is_modern(self) -> bool:
        """Whether its version is 2026-07-28 or later, and so has no handshake."""
        return self.version in MODERN_PROTOCOL_VERSIONS

    @property
    def session_id(self) -> str:
        return f"{self.version}.{self.letters}.{self.nonce}.{quote(self.name or '', safe='')}"

    def supports(self, capability: str) -> bool:
        return _LETTERS[capability] in self.letters  # type: ignore[index]

    def with_session(self) -> "Client":
        return self._replace(nonce=secrets.token_urlsafe(16))

    def session_key(self, principal: Principal | None) -> str:
        return sha256(f"{self.nonce}{identity_of(principal)}".encode()).hexdigest()[:32]


def declared_client(version: str, capabilities: object, info: object) -> Client:
    """Read a declaration that nothing has validated yet. What is misshapen counts as absent."""
    name = info.get("name") if isinstance(info, dict) else None
    letters = _letters(version, capabilities) if capabilities else ""
    return Client(version, letters, name[:_LONGEST_NAME] if isinstance(name, str) else None)


def handshake_client(params: Mapping[str, Any]) -> Client:
    """The client that sent these params of `initialize`, in the version that it is given."""
    asked = params.get("protocolVersion")
    version = asked if asked in HANDSHAKE_PROTOCOL_VERSIONS else LATEST_HANDSHAKE_VERSION
    return declared_client(version, params.get("capabilities"), params.get("clientInfo"))


def session_client(session_id: str) -> Client | None:
    """The reverse of `Client.session_id`. None for an id that is not of that form."""
    found = _SESSION_ID.fullmatch(session_id)
    if not found or found[1] not in HANDSHAKE_PROTOCOL_VERSIONS:
        return None
    return Client(found[1], found[2], unquote(found[4])[:_LONGEST_NAME] or None, found[3])


def _letters(version: str, capabilities: object) -> str:
    declared = _objects_in(capabilities)
    extensions = _objects_in(declared.get("extensions"))
    modes = _objects_in(declared.get("elicitation"))
    shown = extensions.get(EXTENSIONS["apps"], {}).get("mimeTypes")
    # Declared without a mode, elicitation means forms.
    has_forms = "elicitation" in declared and ("form" in modes or "url" not in modes)
    has_core_tasks = "tasks" in declared and version not in MODERN_PROTOCOL_VERSIONS
    supported: Mapping[Capability, bool] = {
        "apps": isinstance(shown, list) and APP_MIME_TYPE in shown,
        "elicitation": has_forms and version >= "2025-06-18",
        "elicitation.url": "url" in modes and version >= "2025-11-25",
        "roots": "roots" in declared,
        "sampling": "sampling" in declared,
        "tasks": has_core_tasks or EXTENSIONS["tasks"] in extensions,
    }
    return "".join([_LETTERS[name] for name in supported if supported[name]])


def _objects_in(value: object) -> dict[str, dict[str, Any]]:
    if not isinstance(value, dict):
        return {}
    return {key: member for key, member in value.items() if isinstance(member, dict)}
