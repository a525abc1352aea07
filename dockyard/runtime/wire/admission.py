"""Have the SDK judge a plain 2026-07-28 request, and remember its verdict for the next like it.

The verdict does not depend on a tool's arguments or on most of `_meta`. So the SDK is shown an
outline without them, which a client's calls of one tool all share.
"""

from collections import deque
from collections.abc import Awaitable, Mapping
from functools import lru_cache, partial
from typing import Any

from mcp.server.connection import Connection
from mcp.server.context import ServerRequestContext
from mcp.server.runner import ServerRunner
from mcp.server.session import ServerSession
from mcp.shared.dispatcher import DispatchContext, OnRequest
from mcp.shared.inbound import InboundModernRoute, classify_inbound_request, x_mcp_header_map
from mcp_types import RequestParams
from mcp_types.methods import validate_client_request
from pydantic import ValidationError
from pydantic_core import from_json, to_json

from dockyard.runtime.core.content import Json, present
from dockyard.runtime.wire.caller import OWN_TASK
from dockyard.runtime.wire.server import NAMED_BY_TASK_ID, Wire, check_params

_ROUTING_HEADERS = ("mcp-protocol-version", "mcp-method", "mcp-name")
_RESERVED = "io.modelcontextprotocol/"
_LONGEST_REMEMBERED = 4096


class Admission:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._remembered = lru_cache(maxsize=1024)(self._judge)
        self._connections: deque[tuple[InboundModernRoute, Connection]] = deque(maxlen=4)

    def admit(self, request: Json, headers: Mapping[str, str] | None = None) -> OnRequest | None:
        """What serves the request. None leaves it to the SDK's own transport."""
        outline = to_json(_outline(request["method"], request.get("params", {})))
        routing = None if headers is None else tuple(map(headers.get, _ROUTING_HEADERS))
        size = len(outline) + sum(map(len, filter(None, routing or ())))
        judge = self._remembered if size <= _LONGEST_REMEMBERED else self._judge
        return judge(outline, routing)

    def _judge(self, outline: bytes, routing: tuple[str | None, ...] | None) -> OnRequest | None:
        request = from_json(outline)
        method, params = request["method"], request["params"]
        named = zip(_ROUTING_HEADERS, routing or (), strict=False)
        route = classify_inbound_request(
            request,
            headers=present(**dict(named)) if routing else None,
            name_param="taskId" if method in NAMED_BY_TASK_ID and self._wire.tasks else None,
        )
        if not isinstance(route, InboundModernRoute):
            return None
        try:
            # This method has no params but `_meta`.
            validate_client_request("server/discover", route.protocol_version, params)
            RequestParams.model_validate(params, by_name=False)
            if is_ready := self._wire.is_ready(method, params):
                check_params(method, route.protocol_version, params)
        except ValidationError:
            return None
        is_http_call = routing and method == "tools/call"
        if is_http_call and x_mcp_header_map(self._wire.input_schema(str(params.get("name")))):
            return None
        if is_ready:
            return partial(self._answer, self._connection(route))
        return ServerRunner(self._wire.server, self._connection(route), OWN_TASK).on_request

    def _connection(self, route: InboundModernRoute) -> Connection:
        """The SDK builds one for every request, but it holds only what the client declared."""
        for known, connection in self._connections:
            if known == route:
                return connection
        connection = Connection.from_envelope(
            route.protocol_version, route.client_info, route.client_capabilities
        )
        self._connections.appendleft((route, connection))
        return connection

    def _answer(
        self, connection: Connection, exchange: DispatchContext[Any], method: str, params: Any
    ) -> Awaitable[Json]:
        """All that is left for the SDK's kernel to do is to make this context."""
        metadata: Any = exchange.message_metadata
        request = ServerRequestContext(
            session=ServerSession(exchange, connection),
            lifespan_context=OWN_TASK,
            protocol_version=connection.protocol_version,
            method=method,
            params=params,
            request_id=exchange.request_id,
            request=metadata and metadata.request_context,
        )
        return self._wire.answer(request)


def _outline(method: str, params: Json) -> Json:
    outline = params.copy()
    if method == "tools/call" and type(params.get("arguments")) is dict:
        del outline["arguments"]
    if type(meta := params.get("_meta")) is dict:
        outline["_meta"] = kept = {key: meta[key] for key in meta if key.startswith(_RESERVED)}
        if type(token := meta.get("progressToken", 0)) not in (int, str):
            kept["progressToken"] = token
    return {"method": method, "params": outline}
