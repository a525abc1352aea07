"""The fast paths may change what a request costs, and never what it is answered."""

import asyncio
import json
from copy import deepcopy
from unittest.mock import AsyncMock

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.testclient import TestClient

from dockyard.runtime.service import Service
from dockyard.runtime.settings import Settings
from dockyard.runtime.wire import exchange, server
from dockyard.runtime.wire.methods import Methods
from dockyard.runtime.wire.stream import serve_stream
from tests.runtime.servers import (
    MODERN,
    call,
    headers_for,
    initialize,
    messages_in,
    notification,
    request,
)

TRACE = {"traceparent": f"00-{'a' * 32}-{'b' * 16}-01"}
CHATTY = {"progressToken": 7, "io.modelcontextprotocol/logLevel": "debug"}
MISSING = object()


def samples(era):
    options = {"era": era, "meta": TRACE}
    return [
        request("tools/list", **options),
        request("tools/list", {"cursor": "nonsense"}, **options),
        call("greet", {"name": "Åsa"}, **options),
        call("greet", {"nmae": 1}, **options),
        call("gret", **options),
        call("echo", {"value": [None, {"a": None}, 1.5, 10**30]}, **options),
        call("depths", **options),
        call("blocks", **options),
        call("say", {"text": ""}, **options),
        call("misbehave", {"how": "raise"}, **options),
        call("chatter", era=era, meta=TRACE | CHATTY),
        call("greet", {"name": "Ada"}, state="invented", **options),
        *([call("haggle", {"prices": [1]}, **options)] if era == MODERN else []),
        *([call("haggle", {"prices": [1]}, capabilities={}, **options)] if era == MODERN else []),
    ]


PLACES = [
    ("jsonrpc",),
    ("id",),
    ("method",),
    ("params",),
    *[("params", key) for key in ("name", "arguments", "cursor", "inputResponses", "_meta")],
    ("params", "_meta", "progressToken"),
    *[
        ("params", "_meta", f"io.modelcontextprotocol/{key}")
        for key in ("protocolVersion", "clientCapabilities", "clientInfo", "logLevel")
    ],
]
ODD_VALUES = [MISSING, None, True, 1.5, 3, "", "greet", [], ["x"], {}, {"x": 1}]
mutations = st.tuples(st.sampled_from(PLACES), st.sampled_from(ODD_VALUES))


def mutated(message, place, value):
    holder = message = deepcopy(message)
    for key in place[:-1]:
        holder = holder[key]
    holder.pop(place[-1], None)
    if value is not MISSING:
        holder[place[-1]] = value
    return message


def comparable(messages):
    """Sealed state differs each time."""
    for message in messages:
        result = message.get("result", {})
        if "requestState" in result:
            result["requestState"] = "sealed"
    return messages


def without_fast_paths(patch):
    patch.setattr(server, "READY_METHODS", frozenset())
    patch.setattr(exchange, "READY_METHODS", frozenset())


@pytest.fixture(scope="module")
def post(app):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKYARD_STORE_URL", "memory://")
        asgi = app.asgi()
    with TestClient(asgi, base_url="http://localhost") as client:

        def post(message, headers):
            response = client.post("/mcp", content=json.dumps(message), headers=headers)
            media_type = response.headers.get("content-type")
            return response.status_code, media_type, comparable(messages_in(response))

        yield post


def assert_alike_over_http(post, message, headers):
    fast = post(message, headers)
    with pytest.MonkeyPatch.context() as patch:
        without_fast_paths(patch)
        assert fast == post(message, headers)


@pytest.mark.parametrize(
    "message", samples(MODERN), ids=lambda message: message["params"].get("name")
)
def test_the_front_takes_common_requests_and_answers_as_the_sdk_does(post, message, monkeypatch):
    served, kernel_for = [], server.Wire.kernel_for
    monkeypatch.setattr(server.Wire, "kernel_for", lambda *a: served.append(1) or kernel_for(*a))
    assert_alike_over_http(post, message, headers_for(message))
    assert served == [1]


@settings(max_examples=400)
@given(st.sampled_from(samples(MODERN)[:9]), mutations)
def test_a_malformed_request_is_answered_alike(post, message, mutation):
    assert_alike_over_http(post, mutated(message, *mutation), headers_for(message))


@pytest.mark.parametrize("name", ["accept", "mcp-protocol-version", "mcp-method", "mcp-name"])
@pytest.mark.parametrize("values", [[], ["application/json"], ["2027-01-01"], ["greet", "greet"]])
def test_odd_headers_are_answered_alike(post, name, values):
    message = call("greet", {"name": "Ada"})
    others = [line for line in headers_for(message).items() if line[0] != name]
    assert_alike_over_http(
        post, message, httpx2.Headers(others + [(name, each) for each in values])
    )


class Recording(list):
    backlog = 0

    def write(self, data):
        self.append(json.loads(data))

    async def flushed(self):
        pass


def over_a_stream(app, messages):
    async def serve():
        unread, written = [json.dumps(each).encode() + b"\n" for each in messages], Recording()

        async def read():
            return unread.pop(0) if unread else b""

        wire = server.Wire(Service(app, Settings(store_url="memory://")))
        async with wire.running():
            await serve_stream(wire, read, written, asyncio.Event())
        return sorted(json.dumps(each, sort_keys=True) for each in comparable(written))

    return asyncio.run(serve())


def test_a_stream_is_answered_alike(app, era, monkeypatch):
    greet = call("greet", {"name": "Ada"}, era=era)
    odd = [mutated(greet, place, value) for place in PLACES for value in ODD_VALUES]
    opening = [request("server/discover")]
    if era != MODERN:
        opening = [greet, initialize(), notification("initialized")]
    messages = [*opening, *samples(era), *odd]
    fast = over_a_stream(app, messages)
    without_fast_paths(monkeypatch)
    assert len(fast) >= len(messages) - 2
    assert fast == over_a_stream(app, messages)


def test_a_call_never_lists_the_tools(app, monkeypatch):
    monkeypatch.setattr(Methods, "_list", listed := AsyncMock())
    without_fast_paths(monkeypatch)
    message = call("greet", {"name": "Ada"})
    with TestClient(app.asgi(), base_url="http://localhost") as client:
        assert "result" in client.post("/mcp", json=message, headers=headers_for(message)).json()
    listed.assert_not_called()
