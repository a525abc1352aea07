"""Parse a message within the limits, on either transport, and write one."""

import json
import re
from collections.abc import Iterable, Mapping
from types import NoneType
from typing import Any

from mcp_types import INVALID_REQUEST, PARSE_ERROR
from pydantic_core import from_json, to_json

from dockyard.runtime.core.content import Json, present

BATCH_VERSION = "2025-03-26"
MOST_IN_A_BATCH = 100
MOST_LEVELS = 128
EDGE_BYTES = 4096
"""How much of each end of a refused message is searched for its id."""

_NOTIFICATION = "notifications/"
_STRING = rb'"(?:[^"\\]|\\.)*+"'
_SCALAR_MEMBER = rb"\s*+%s\s*+:\s*+(?:%s|[\w.+-]++)\s*+" % (_STRING, _STRING)
_ID_MEMBER = rb'\s*+"id"\s*+:\s*+(%s|-?\d{1,20})\s*+' % _STRING
_ID_FIRST = re.compile(rb"\s*\{(?:%s,)*?%s[,}]" % (_SCALAR_MEMBER, _ID_MEMBER))
_ID_LAST = re.compile(rb",%s(?:,%s)*+\}\s*+\Z" % (_ID_MEMBER, _SCALAR_MEMBER))
_A_RESPONSE = re.compile(rb'\s*\{(?:%s,)*?\s*"(?:result|error)"' % _SCALAR_MEMBER)


class BadFrame(Exception):
    """A message that is refused, with the reply that says why."""

    def __init__(
        self, code: int, message: str, request_id: str | int | None = None, data: object = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.reply = error_frame(request_id, present(code=code, message=message, data=data))


def too_large(limit: int, head: bytes = b"", tail: bytes = b"") -> BadFrame:
    message = f"The message is larger than {limit} bytes (`runtime.max_request_bytes`)."
    return BadFrame(INVALID_REQUEST, message, _find_id(head, tail))


def parse_frame(frame: bytes, *, takes_batch: bool = False) -> Json | list[Json]:
    """A JSON-RPC request, notification or response, or a batch. Otherwise raises `BadFrame`."""
    try:
        message = from_json(frame)
    except ValueError as error:
        if "recursion limit" not in str(error):
            reason = f"The message is not valid JSON in UTF-8: {error}."
            raise BadFrame(PARSE_ERROR, reason, _find_id(frame)) from None
        is_too_deep = True
    else:
        may_be = frame.count(b"[") + frame.count(b"{") > MOST_LEVELS
        is_too_deep = may_be and _is_too_deep(message)
    if is_too_deep:
        reason = f"The message is nested more than {MOST_LEVELS} levels deep."
        raise BadFrame(INVALID_REQUEST, reason, _find_id(frame))
    messages = message if takes_batch and isinstance(message, list) else [message]
    if not (0 < len(messages) <= MOST_IN_A_BATCH and all(type(each) is dict for each in messages)):
        batches = f"Only {BATCH_VERSION} has batches, of up to {MOST_IN_A_BATCH}."
        raise BadFrame(INVALID_REQUEST, f"A message is one JSON object. {batches}")
    if not all(map(_is_json_rpc, messages)):
        raise BadFrame(INVALID_REQUEST, "This is not a JSON-RPC 2.0 message.", _find_id(frame))
    return message  # type: ignore[no-any-return]


def batch_frame(frames: Iterable[bytes]) -> bytes:
    return b"[%b]" % b",".join(frames)


def is_request(message: Json) -> bool:
    """Some clients give a notification an id, and expect no answer."""
    return "id" in message and not message.get("method", _NOTIFICATION).startswith(_NOTIFICATION)


def request_frame(
    method: str, params: Mapping[str, Any] | None, request_id: str | None = None
) -> bytes:
    """Without an id, it is a notification."""
    return to_json(present(jsonrpc="2.0", id=request_id, method=method, params=params or None))


def result_frame(request_id: str | int, result: Json) -> bytes:
    return to_json({"jsonrpc": "2.0", "id": request_id, "result": result})


def error_frame(request_id: str | int | None, error: Json) -> bytes:
    return to_json({"jsonrpc": "2.0", "id": request_id, "error": error})


def _is_json_rpc(message: Json) -> bool:
    if message.get("jsonrpc") != "2.0":
        return False
    if "method" in message:
        is_named = type(message["method"]) is str
        has_params = type(message.get("params")) in (dict, NoneType)
        return (
            is_named
            and has_params
            and (type(message.get("id")) in (int, str) or not is_request(message))
        )
    match message:
        case {"id": _, "error": {"code": int(), "message": str()}}:
            return True
    return "id" in message and "error" not in message and type(message.get("result")) is dict


def _is_too_deep(message: Any) -> bool:
    level = [message]
    for _ in range(MOST_LEVELS):
        level = [
            member
            for holder in level
            for member in (holder.values() if type(holder) is dict else holder)
            if type(member) in (dict, list)
        ]
        if not level:
            return False
    return True


def _find_id(head: bytes, tail: bytes = b"") -> str | int | None:
    """Without its id, a client cannot match the error to its request, and waits for ever.

    Clients write the id before the params or after them, so it is at one end or the other.
    """
    head, tail = head[:EDGE_BYTES], (tail or head)[-EDGE_BYTES:]
    found = _ID_FIRST.match(head) or _ID_LAST.search(tail)
    if not found or _A_RESPONSE.match(head):
        return None
    try:
        request_id: str | int = json.loads(found[1])
        str(request_id).encode()
    except ValueError:
        return None
    return request_id
