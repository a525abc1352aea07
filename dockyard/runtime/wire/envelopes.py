"""Check what a 2026-07-28 request declares about itself, in `_meta` and in its HTTP headers."""

from collections.abc import Mapping

from mcp.shared.inbound import InboundLadderRejection, classify_inbound_request
from mcp_types import PROTOCOL_VERSION_META_KEY, RequestParams
from mcp_types.methods import validate_client_request
from pydantic import ValidationError

from dockyard.runtime.core.content import Json
from dockyard.runtime.wire.clients import Client, declared_client
from dockyard.runtime.wire.frames import BadFrame

_NAMED_BY_TASK_ID = ("tasks/get", "tasks/update", "tasks/cancel")


def has_envelope(request: Json) -> bool:
    meta = (request.get("params") or {}).get("_meta")
    is_named = isinstance(meta, dict) and PROTOCOL_VERSION_META_KEY in meta
    return is_named and request["method"] != "initialize"


def modern_client(request: Json, headers: Mapping[str, str] | None = None) -> Client:
    """The client that the request declares. Raises `BadFrame` with the SDK's reason."""
    name_param = "taskId" if request["method"] in _NAMED_BY_TASK_ID else None
    route = classify_inbound_request(request, headers=headers, name_param=name_param)
    if isinstance(route, InboundLadderRejection):
        raise rejected(request, route)
    return declared_client(route.protocol_version, route.client_capabilities, route.client_info)


def is_well_formed(request: Json, version: str) -> bool:
    """Whether `_meta` is of the right shape, whatever the other params are."""
    try:
        # This method has no params but `_meta`.
        validate_client_request("server/discover", version, request["params"])
        RequestParams.model_validate(request["params"], by_name=False)
    except ValidationError:
        return False
    return True


def rejected(request: Json, rejection: InboundLadderRejection) -> BadFrame:
    return BadFrame(rejection.code, rejection.message, request.get("id"), rejection.data)
