"""Servers and Apps that Dockyard did not make, and the guards around them."""

import json
import socket
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from tests.dev.inspector.harness import Launched
from tests.runtime.servers import LEGACY, MODERN, Process, web
from tests.support.projects import dockyard

HERE = Path(__file__).parent
HOSTILE = "<img src=x onerror=document.title='taken'><b>bold</b>"
ACTIONS = ["open", "request", "reply", "close", "view", "verdicts", "fixtures", "save"]
ACTIONS += ["tasks", "task", "sources", "restart"]


class Foreign(Process):
    def __init__(self, port=0, *arguments, **options):
        super().__init__(HERE, "-P", "foreign.py", str(port), *arguments, **options)
        with self._ended_on_failure():
            self.port = int(self.said(r"port (\d+)\.")[1])
        self.origin = f"http://127.0.0.1:{self.port}"


@pytest.fixture(scope="module")
def server():
    with Foreign() as server:
        yield server


@pytest.fixture(scope="module")
def inspector(server):
    # With no PATH, there is no Node either.
    with Launched(HERE, "inspect", "--url", server.origin, env={"PATH": ""}) as inspector:
        yield inspector


def test_it_attaches_to_fastmcp_and_measures_calls_without_a_logbook(inspector, visit):
    operator = visit(inspector.url)
    expect(operator.header).to_contain_text(f"3.1 · HTTP · {MODERN}")

    operator.invoke("add", '{"a": 20, "b": 22}')

    expect(operator.last_call.get_by_label("The model reads")).to_contain_text("42")
    expect(operator.tab("Analytics").get_by_role("row").last).to_contain_text("add")
    expect(operator.tab("Events")).to_contain_text("shares no Logbook")
    expect(operator.tab("Verdicts")).to_contain_text("No project")


def test_it_recovers_when_the_server_comes_back_speaking_only_the_older_protocol(visit):
    with Foreign() as first, Launched(HERE, "inspect", "--url", first.origin) as inspector:
        operator = visit(inspector.url)
        expect(operator.header).to_contain_text(MODERN)

        first.stop()
        expect(operator.header).to_contain_text("Waiting for the server")
        expect(operator.preview.get_by_role("alert")).to_contain_text("No answer from")

        with Foreign(first.port, "older"):
            expect(operator.header).to_contain_text(f"HTTP · {LEGACY}")
            operator.invoke("add", '{"a": 1, "b": 2}')
            expect(operator.preview.locator("pre")).to_have_text("3")
            assert inspector.stop() == 0
            expect(operator.preview).to_contain_text("The inspector has stopped")
        assert "Traceback" not in inspector.stderr


def test_the_lists_follow_a_server_that_is_replaced_behind_an_open_port(visit):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        shared = (f"fd:{listener.fileno()}",)
        inherit = {"pass_fds": [listener.fileno()]}
        with (
            Foreign(*shared, **inherit) as first,
            Launched(HERE, "inspect", "--url", first.origin) as inspector,
        ):
            operator = visit(inspector.url)
            operator.invoke("add", '{"a": 1, "b": 2}')
            expect(operator.preview.locator("pre")).to_have_text("3")

            with Foreign(*shared, "older", **inherit):
                first.stop()

                expect(operator.header).to_contain_text(f"HTTP · {LEGACY}")
                expect(operator.preview).to_contain_text("has restarted since this result")


def test_a_wrong_handshake_is_explained(inspector, visit):
    causes = {
        "silent": "loaded, but never sent ui/initialize",
        "not_rpc": "messages that are not JSON-RPC",
        "unfinished": "never sent ui/notifications/initialized",
        "wrong_method": "sent initialize first",
        "wrong_params": "Its params need appInfo",
    }
    # A page each, so that the waits for a missing message overlap.
    operators = {}
    for name in causes:
        operators[name] = visit(inspector.url)
        operators[name].invoke(name)
    for name, operator in operators.items():
        expect(operator.faults).to_contain_text(causes[name])


def test_only_a_declared_origin_can_be_fetched(server, inspector, visit):
    operator = visit(inspector.url)
    arguments = json.dumps({"url": f"{server.origin}/data", "options": {"mode": "no-cors"}})

    operator.invoke("fetcher", arguments)
    expect(operator.app.locator("body")).to_contain_text("refused")
    expect(operator.faults).to_contain_text(f"Declare {server.origin} in the App's `csp.connect`")

    operator.invoke("declared", arguments)
    expect(operator.app.locator("body")).to_contain_text("status 0")
    expect(operator.faults).to_have_count(0)


def test_an_app_loads_the_files_beside_it_and_is_told_of_its_end(inspector, visit):
    operator = visit(inspector.url)
    operator.invoke("split")
    expect(operator.app.locator("body")).to_contain_text("from beside")

    operator.invoke("add")

    expect(operator.sent("ui/resource-teardown")).to_have_count(1)


def test_an_app_cannot_reach_the_inspector(inspector, visit):
    operator = visit(inspector.url)
    operator.invoke("peeker")
    expect(operator.app.locator("body")).to_contain_text("SecurityError")

    # Even when its policy lets it try, and it is given the token.
    options = {"headers": {"authorization": f"Bearer {inspector.token}"}}
    operator.invoke(
        "declared", json.dumps({"url": f"{inspector.origin}/api/feed", "options": options})
    )
    expect(operator.app.locator("body")).to_contain_text("refused")


def test_an_apps_requests_are_kept_within_what_the_host_allows(inspector, visit):
    operator = visit(inspector.url)

    def ask(method, **params):
        operator.invoke("caller", json.dumps({"method": method, "params": params}))
        return expect(operator.app.locator("body"))

    ask("tools/call", name="add", arguments={"a": 40, "b": 2}).to_contain_text('"text":"42"')
    ask("tools/call", name="private").to_contain_text("may not call private")
    expect(operator.faults).to_contain_text("visibility leaves out `app`")
    ask("ui/request-display-mode", mode="fullscreen").to_contain_text('{"mode":"fullscreen"}')
    operator.offer("Fullscreen", False)
    ask("ui/request-display-mode", mode="fullscreen").to_contain_text('{"mode":"inline"}')


@pytest.mark.parametrize("how", ["click", "enter", "script"])
def test_a_form_that_the_sandbox_blocks_is_reported(inspector, visit, how):
    operator = visit(inspector.url)
    operator.invoke("former")
    operator.app.get_by_role("button", name="Prevented").click()

    if how == "enter":
        operator.app.get_by_role("textbox").press("Enter")
    else:
        operator.app.get_by_role("button", name=how).click()

    expect(operator.faults).to_contain_text(f"blocked the submission of the <form> `{how}`")
    expect(operator.faults.get_by_role("alert")).to_have_count(1)


def test_markup_from_a_server_stays_text(inspector, visit):
    operator = visit(inspector.url)

    operator.invoke(HOSTILE)

    expect(operator.last_call.get_by_label("The App gets")).to_contain_text(HOSTILE)
    for tab in ("Tools", "Events", "Analytics"):
        expect(operator.tab(tab)).to_contain_text(HOSTILE)
        expect(operator.page.locator("img, b")).to_have_count(0)
    assert operator.page.title() == "Dockyard inspector"


def test_every_api_route_needs_the_token(inspector, visit):
    for given in ({}, {"authorization": "Bearer wrong"}, {"authorization": "Bearer é".encode()}):
        assert web.get(f"{inspector.origin}/api/feed", headers=given).status_code == 401
        for action in ACTIONS:
            refused = web.post(f"{inspector.origin}/api/{action}", headers=given, json={})
            assert refused.status_code == 401
    expect(visit(inspector.origin).preview).to_contain_text("Open the URL that Dockyard printed")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "harbour.example"}, 421),
        ({"origin": "http://harbour.example"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(inspector, headers, status):
    headers |= {"authorization": f"Bearer {inspector.token}"}
    view = {"uri": "ui://a/b", "html": "", "csp": {}}

    assert web.get(inspector.origin, headers=headers).status_code == status
    assert (
        web.post(f"{inspector.origin}/api/view", headers=headers, json=view).status_code == status
    )


def test_a_declared_source_cannot_rewrite_the_policy(inspector):
    sources = ["https://a.example; script-src *", "'unsafe-eval'", "*", "https://*.b.example"]
    view = {"uri": "ui://a/b", "html": "<!DOCTYPE html><p>", "csp": {"resourceDomains": sources}}
    headers = {"authorization": f"Bearer {inspector.token}"}

    added = web.post(f"{inspector.origin}/api/view", headers=headers, json=view).json()["value"]

    page = web.get(added["url"])
    assert added["ignored"] == sources[:3]
    assert not added["url"].startswith(f"{inspector.origin}/")
    assert page.text.startswith("<!DOCTYPE html><script ")
    policy = page.headers["content-security-policy"].split("; ")
    assert "script-src 'self' 'unsafe-inline' https://*.b.example" in policy


@pytest.mark.parametrize("body", ["", "[]", "{}", '{"page": 1, "url": "x"}'])
def test_a_bad_body_is_refused_with_a_reason(inspector, body):
    headers = {"authorization": f"Bearer {inspector.token}"}
    for action in ACTIONS:
        refused = web.post(f"{inspector.origin}/api/{action}", headers=headers, content=body)
        assert (refused.status_code, list(refused.json())) == (400, ["error"])


def test_it_listens_on_loopback_only(inspector):
    sockets = psutil.Process(inspector.process.pid).net_connections()

    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"] * 2


def test_a_port_that_is_taken_is_a_plain_error(server):
    finished = dockyard("inspect", "--url", server.origin, "--port", server.port, cwd=HERE)

    assert finished.returncode == 2
    assert finished.stderr.startswith(f"Error: Cannot listen on 127.0.0.1:{server.port}")
