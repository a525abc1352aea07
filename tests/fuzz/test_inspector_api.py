"""Whatever the page or a server sends, the inspector answers with a value or a reason."""

import asyncio
import json
from contextlib import suppress

import httpx2
import pytest

from dockyard.client.http import HttpTransport
from dockyard.client.session import LEGACY, MODERN, NoAnswer, Offer, RpcError, Session
from tests.dev.inspector.harness import Launched
from tests.fuzz.mutations import damaged_json, fuzz
from tests.runtime.servers import generated_copy, web
from tests.support.programs import REPOSITORY

CALL = {"name": "search_bookmarks", "arguments": {"query": "a"}, "_meta": {"progressToken": 1}}
MIRRORED = {"type": "object", "properties": {"query": {"type": "string", "x-mcp-header": "Q"}}}
FIXTURE = {"description": "D", "input": {"query": "a"}, "output_override": {"a": [1]}}


@pytest.fixture(scope="module")
def inspector(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api") / "bookmarks"
    project = generated_copy(REPOSITORY / "docs/examples/bookmarks", folder)
    with Launched(project.root, "inspect") as inspector:
        inspector.project, inspector.files = project, project.files()
        inspector.headers = {"authorization": f"Bearer {inspector.token}"}
        yield inspector


def bodies(page):
    session = {"page": page, "session": 1}
    return {
        "open": session | {"offer": {"apps": True, "tasks": True, "legacy": False}},
        "request": session
        | {"ticket": 7, "method": "tools/call", "params": CALL, "input_schema": MIRRORED},
        "reply": session | {"message": {"id": 1, "result": {"action": "cancel"}}},
        "close": session,
        "view": {"uri": "ui://a/b", "html": "<!doctype html>", "csp": {"connectDomains": ["a"]}},
        "fixtures": {"tool": "search_bookmarks"},
        "save": {"tool": "search_bookmarks", "kind": "empty", "content": FIXTURE, "replace": True},
    }


@fuzz(150)
def test_a_damaged_request_gets_a_value_or_a_reason(inspector, random):
    def post(action, content):
        url = f"{inspector.origin}/api/{action}"
        return web.post(url, headers=inspector.headers, content=content)

    printed = len(inspector.stderr)
    with web.stream("GET", f"{inspector.origin}/api/feed", headers=inspector.headers) as feed:
        told = (message for line in feed.iter_lines() for message in json.loads(line))
        sound = bodies(next(told)["about"]["page"])
        sound["open"]["offer"]["legacy"] = random.random() < 0.3
        assert post("open", json.dumps(sound["open"])).status_code == 200
        action = random.choice([*sound, "request", "request", "save"])

        answer = post(action, damaged_json(random, sound[action]))

        assert (answer.status_code, *answer.json()) in [
            (200, "value"),
            (400, "error"),
            (502, "error"),
        ]
        if action == "request" and answer.is_success:
            answered = next(each for each in told if each["type"] == "answer")
            assert "error" in answered or isinstance(json.loads(answered["text"]), dict)
        if action == "view" and answer.is_success:
            assert web.get(answer.json()["value"]["url"]).status_code == 200
    listed = post("fixtures", json.dumps(sound["fixtures"])).json()["value"]
    assert [fixture["fault"] for fixture in listed if fixture["fault"]] == []
    assert inspector.files.items() <= inspector.project.files().items()
    assert "Traceback" not in inspector.stderr[printed:], inspector.stderr[printed:][-600:]


@fuzz(300)
def test_a_damaged_answer_gives_a_result_or_a_reason(random):
    greeting = {"supportedVersions": [random.choice([MODERN, LEGACY])], "protocolVersion": LEGACY}
    sound = {"jsonrpc": "2.0", "id": 1, "result": greeting | {"capabilities": {"logging": {}}}}

    def answer(request):
        body = damaged_json(random, sound) if random.random() < 0.5 else json.dumps(sound).encode()
        if random.random() < 0.5:
            return httpx2.Response(200, headers={"content-type": "application/json"}, content=body)
        event = b"data: " + body.replace(b"\n", b"") + b"\n\n"
        return httpx2.Response(200, headers={"content-type": "text/event-stream"}, content=event)

    async def talk():
        async with httpx2.AsyncClient(transport=httpx2.MockTransport(answer)) as http:
            with suppress(NoAnswer, RpcError):
                async with Session(HttpTransport(http, "http://127.0.0.1/mcp"), Offer()) as session:
                    assert isinstance(await session.request("tools/list"), dict)

    asyncio.run(talk())
