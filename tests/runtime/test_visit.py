"""`ctx.visit` returns when the server's own check passes, whatever the client says."""

import threading
import time

import anyio
import mcp
import mcp_types as types
import pytest

from dockyard.testing import DECLINE, Client, ProtocolError
from tests.runtime.servers import LEGACY, MODERN, HttpServer
from tests.support.programs import REPOSITORY
from tests.support.projects import dockyard


@pytest.fixture(params=[["elicitation.url"], ["elicitation.url", "tasks"]], ids=["call", "task"])
def client(ferry_app, era, request):
    with Client(ferry_app, protocol=era, capabilities=request.param) as client:
        yield client


def test_consent_alone_is_asked_for_again(client, tmp_path):
    def finish_the_third_time(question):
        asked.append(question.url)
        if len(asked) == 3:
            (tmp_path / "go").touch()

    asked, job = [], {"folder": str(tmp_path)}
    assert (
        client.call("connect", job, answers={"connect": finish_the_third_time}).text == "connected"
    )
    assert [url.partition("?")[0] for url in asked] == ["https://ferry.example/connect"] * 3
    assert client.call("connect", job).questions == []


def test_a_visit_can_be_gathered_with_a_form(ferry_app, era, tmp_path):
    answers = {
        "sure": lambda question: time.sleep(0.2) or {"sure": True},
        "connect": lambda question: (tmp_path / "go").touch(),
    }
    with Client(ferry_app, protocol=era) as client:
        reply = client.call("ask_and_connect", {"folder": str(tmp_path)}, answers=answers)
    assert (reply.text, len(reply.questions)) == ("True", 2)


def test_a_refusal_holds_though_the_url_is_new_in_each_run(client, tmp_path):
    reply = client.call("connect", {"folder": str(tmp_path)}, answers={"connect": DECLINE})
    assert reply.text == "The question `connect` was declined."


def test_a_client_with_only_forms_is_refused(ferry_app, tmp_path):
    job = {"folder": str(tmp_path)}
    with (
        Client(ferry_app, capabilities=["elicitation"]) as client,
        pytest.raises(ProtocolError) as raised,
    ):
        client.call("connect", job)
    assert raised.value.data == {"requiredCapabilities": {"elicitation": {"url": {}}}}
    with Client(ferry_app, protocol="2025-06-18") as client:
        assert "`elicitation.url` capability" in client.call("connect", job).text


@pytest.mark.parametrize("url", ["http://ferry.example", "javascript:go()", "/connect"])
def test_only_a_safe_url_is_sent(ferry_app, url, caplog):
    with Client(ferry_app, capabilities=["elicitation.url"]) as client:
        assert client.call("connect", {"then": url}).is_error
    assert "takes an https URL" in caplog.text


def test_the_sdks_client_is_sent_to_the_page(ferry, tmp_path):
    opened = []

    async def use(url, mode, folder):
        async def open_page(context, params):
            assert params.url.startswith("https://ferry.example/")
            # The user is still on the page when the client consents, and is not asked again.
            assert folder not in opened
            opened.append(folder)
            threading.Timer(1, (folder / "go").touch).start()
            return types.ElicitResult(action="accept")

        async with mcp.Client(url, mode=mode, elicitation_callback=open_page) as sdk:
            result = await sdk.call_tool("connect", {"folder": str(folder)})
            return sdk.protocol_version, result.content[0].text

    with HttpServer(ferry, "-m", "ferry") as server:
        for mode, version in (("auto", MODERN), ("legacy", LEGACY)):
            (folder := tmp_path / mode).mkdir()
            assert anyio.run(use, server.url, mode, folder) == (version, "connected")


def test_the_call_command_shows_the_page(ferry):
    finished = dockyard("call", "connect", cwd=ferry, stdin="y\nn\n")
    assert finished.stderr.count("Open https://ferry.example/connect") == 2
    assert "was declined" in finished.stderr


def test_the_manuals_example_lets_only_the_caller_finish_the_visit(blank):
    page = (REPOSITORY / "docs/handlers.md").read_text(encoding="utf-8")
    example = (
        page.partition("## Credentials and payments")[2].split("```")[1].removeprefix("python")
    )
    helpers = "from dockyard import *\nInvoices = str\nasync def fetch_invoices(key): return key\n"
    page_tool = """
async def page(ctx: Context) -> None:
    user = ctx.principal.subject
    await save_key(ctx.store, ctx.meta["link"], user, f"key of {user}")
"""
    test = """
from dockyard import Principal
from harbour.generated import app

def test_it(dockyard_client, tmp_path):
    url = f"sqlite:///{tmp_path}/store.db"
    users = map(Principal, ["ada", "bo", "ada"])
    ada, *visitors = (dockyard_client(app, principal=user, store_url=url) for user in users)
    pages = []

    def visit(question):
        link = question.url.rpartition("/")[2]
        pages.append(visitors.pop(0).call("page", meta={"link": link}).text)

    assert ada.call("list_invoices", answers={"connect": visit}).text == "key of ada"
    assert pages == ["This link was made for someone else.", ""]
"""
    tools = "[{name: list_invoices, description: List.}, {name: page, description: The page.}]"
    manifest = f"name: harbour\nversion: 1.0.0\ntools: {tools}\n"
    handlers = helpers + example + page_tool
    blank.write(
        {
            "dockyard.app.yaml": manifest,
            "harbour/handlers.py": handlers,
            "tests/test_visit.py": test,
        }
    )
    blank.succeed("generate")
    assert "1 passed" in blank.python("pytest", "-q", "tests/test_visit.py")[1]
