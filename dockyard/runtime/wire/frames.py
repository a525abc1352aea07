"""Parse a message within the limits, on either transport, before the SDK sees it."""

import gc
import json
import re
from collections.abc import Mapping
from typing import Any

from mcp_types import INVALID_REQUEST, PARSE_ERROR
from pydantic_core import from_json, to_json

from dockyard.runtime.core.content import Json, present

MOST_LEVELS = 128
EDGE_BYTES = 4096
"""How much of each end of a refused message is searched for its id."""

_STRING = rb'"(?:[^"\\]|\\.)*+"'
_SCALAR_MEMBER = rb"\s*+%s\s*+:\s*+(?:%s|[\w.+-]++)\s*+" % (_STRING, _STRING)
_ID_MEMBER = rb'\s*+"id"\s*+:\s*+(%s|-?\d{1,20})\s*+' % _STRING
_ID_FIRST = re.compile(rb"\s*\{(?:%s,)*?%s[,}]" % (_SCALAR_MEMBER, _ID_MEMBER))
_ID_LAST = re.compile(rb",%s(?:,%s)*+\}\s*+\Z" % (_ID_MEMBER, _SCALAR_MEMBER))
_A_RESPONSE = re.compile(rb'\s*\{(?:%s,)*?\s*"(?:result|error)"' % _SCALAR_MEMBER)


class BadFrame(Exception):
    """A message that is refused, with the reply that says why."""

    def __init__(self, code: int, message: str, head: bytes = b"", tail: bytes = b"") -> None:
        super().__init__(message)
        request_id = _find_id(head[:EDGE_BYTES], (tail or head)[-EDGE_BYTES:])
        self.reply = error_frame(request_id, {"code": code, "message": message})


def too_large(limit: int, head: bytes = b"", tail: bytes = b"") -> BadFrame:
    message = f"The message is larger than {limit} bytes (`runtime.max_request_bytes`)."
    return BadFrame(INVALID_REQUEST, message, head, tail)


def parse_frame(frame: bytes) -> Json:
    try:
        message = from_json(frame)
    except ValueError as error:
        if "recursion limit" not in str(error):
            reason = f"The message is not valid JSON in UTF-8: {error}."
            raise BadFrame(PARSE_ERROR, reason, frame) from None
        is_too_deep = True
    else:
        may_be = frame.count(b"[") + frame.count(b"{") > MOST_LEVELS
        is_too_deep = may_be and _is_too_deep(message)
    if is_too_deep:
        reason = f"The message is nested more than {MOST_LEVELS} levels deep."
        raise BadFrame(INVALID_REQUEST, reason, frame)
    if not isinstance(message, dict):
        raise BadFrame(INVALID_REQUEST, "A message is one JSON object. Batches are not supported.")
    return message


def request_frame(
    method: str, params: Mapping[str, Any] | None, request_id: int | None = None
) -> bytes:
    """Without an id, it is a notification."""
    return to_json(present(jsonrpc="2.0", id=request_id, method=method, params=params or None))


def result_frame(request_id: str | int, result: Json) -> bytes:
    return to_json({"jsonrpc": "2.0", "id": request_id, "result": result})


def error_frame(request_id: str | int | None, error: Json) -> bytes:
    return to_json({"jsonrpc": "2.0", "id": request_id, "error": error})


def _is_too_deep(message: Any) -> bool:
    level = [message]
    for _ in range(MOST_LEVELS):
        # The members of every list and dict, far faster than a loop finds them.
        if not (level := gc.get_referents(*level)):
            return False
    return any(isinstance(member, dict | list) for member in level)


def _find_id(head: bytes, tail: bytes) -> str | int | None:
    """Without its id, a client cannot match the error to its request, and waits for ever.

    Clients write the id before the params or after them, so it is at one end or the other.
    """
    found = _ID_FIRST.match(head) or _ID_LAST.search(tail)
    if not found or _A_RESPONSE.match(head):
        return None
    try:
        request_id: str | int = json.loads(found[1])
        str(request_id).encode()
    except ValueError:
        return None
    return request_id
