import asyncio
import json
from hashlib import sha256

import httpx2
import pytest

from dockyard.base.project import Project
from dockyard.client.http import HttpTransport
from dockyard.client.session import NoAnswer, Offer, Session
from dockyard.dev.inspector.address import server_url
from dockyard.dev.inspector.workspace import Workspace
from tests.support.programs import REPOSITORY
from tests.web.node import svelte_check

WEB = REPOSITORY / "web"
REBUILD = "Run `npm run build` in web/inspector, and commit dockyard/dev/inspector/static."


def test_the_built_page_is_made_from_todays_sources():
    built = json.loads((REPOSITORY / "dockyard/dev/inspector/static/sources.json").read_bytes())
    digests = {
        path: sha256((WEB / path).read_text(encoding="utf-8").encode()).hexdigest()
        for path in built["files"]
    }
    sources = (path for path in (WEB / "inspector/src").rglob("*") if path.is_file())

    assert digests == built["files"], REBUILD
    assert {path.relative_to(WEB).as_posix() for path in sources} <= digests.keys(), REBUILD
    packages = json.loads((WEB / "package.json").read_bytes())["devDependencies"]
    assert packages == built["packages"], REBUILD


def test_the_page_passes_svelte_check():
    assert svelte_check(WEB / "inspector") == []


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("http://127.0.0.1:8080", "http://127.0.0.1:8080/mcp"),
        ("localhost:8080/", "http://localhost:8080/mcp"),
        ("http://[::1]:8080/other?a=1", "http://[::1]:8080/other?a=1"),
    ],
)
def test_a_url_without_a_path_means_the_usual_endpoint(given, meant):
    assert server_url(given) == meant


@pytest.mark.parametrize(
    "given",
    [
        "http://a.example",
        "http://localhost.a.example",
        "http://me@localhost",
        "ftp://localhost",
        "",
    ],
)
def test_only_a_loopback_url_is_taken(given):
    with pytest.raises(ValueError, match=r"loopback|must look like"):
        server_url(given)


@pytest.mark.parametrize(
    ("tool", "kind", "content"),
    [
        ("../harbour", "happy", {}),
        ("greet", "../../x", {}),
        ("greet", "happy", {"other": 1}),
        ("greet", "error", {"input": {"name": "Ada"}, "output_override": {"message": "Ahoy"}}),
        ("greet", "error", {"input": {"name": 5}, "error": {"message": "No."}}),
    ],
)
def test_only_a_sound_fixture_of_a_declared_tool_is_saved(blank, tool, kind, content):
    before = blank.files()

    with pytest.raises(ValueError, match="fixture"):
        Workspace(Project(blank.root.resolve())).save(tool, kind, content, replace=True)

    assert blank.files() == before


def test_a_broken_fixture_is_listed_with_its_fault(blank):
    blank.write({"fixtures/greet/empty.json": "{", "fixtures/greet/slow.json": '{"delay_ms": "1"}'})

    listed = Workspace(Project(blank.root.resolve())).fixtures("greet")

    faulty = [(each.kind, bool(each.fault)) for each in listed]
    assert faulty == [("happy", False), ("empty", True), ("slow", True)]


@pytest.mark.parametrize("odd", [5, None, "\ud800"], ids=ascii)
def test_an_odd_greeting_or_request_is_no_crash(odd):
    greeting = dict.fromkeys(["supportedVersions", "capabilities", "protocolVersion"], odd)
    body = json.dumps({"result": greeting})
    headers = {"content-type": "application/json"}
    server = httpx2.MockTransport(lambda _: httpx2.Response(200, headers=headers, content=body))

    async def talk():
        async with httpx2.AsyncClient(transport=server) as http:
            session = Session(HttpTransport(http, "http://127.0.0.1/mcp"), Offer())
            assert await session.request("tools/call", {"_meta": odd}) == greeting
            with pytest.raises(NoAnswer, match="surrogate"):
                await session.request("tools/call", {"name": "\ud800"})
            await session.open()
            assert session.version == str(odd)

    asyncio.run(talk())
