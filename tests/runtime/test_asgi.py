import pytest
from fastapi import FastAPI
from starlette.testclient import TestClient

from tests.runtime.servers import (
    ERAS,
    JSON_HEADERS,
    HttpClient,
    Process,
    call,
    headers_for,
    initialize,
    web,
)

HOST = """
import uvicorn
from fastapi import FastAPI
from marina.generated import app

api = FastAPI()
api.get("/hello")(lambda: "from the host")
api.mount("/agents", app.asgi())
uvicorn.run(api, port=0)
"""


@pytest.fixture(autouse=True)
def memory_store(monkeypatch):
    monkeypatch.setenv("DOCKYARD_STORE_URL", "memory://")


def about(client, path="/mcp", **headers):
    message = call("about")
    return client.post(path, json=message, headers=headers_for(message) | headers)


def test_it_mounts_in_fastapi_with_no_lifespan_wiring(marina):
    with Process(marina, "-c", HOST) as server:
        origin = server.said(r"running on (\S+)")[1]
        assert web.get(f"{origin}/hello").json() == "from the host"
        for era in ERAS:
            reply = HttpClient(f"{origin}/agents/mcp", era).call("about")
            assert reply["result"]["structuredContent"]["state"] == "open"


def test_its_lifespan_can_be_the_hosts(app, capsys):
    asgi = app.asgi()
    api = FastAPI(lifespan=asgi.lifespan)
    api.mount("/", asgi)
    for _ in range(2):
        with TestClient(api, base_url="http://localhost") as client:
            assert app.logbook.recent()[-1].payload["state"] == "ready"
            assert about(client).status_code == 200
            assert client.post("/mcp", json=initialize(), headers=JSON_HEADERS).status_code == 200
            assert about(client, host="other.example").status_code == 421
        assert capsys.readouterr().err.count("the marina has closed") == 1


def test_without_auth_it_answers_only_on_loopback_whatever_the_host_header_says(app):
    # The test client opens no socket. Its base URL becomes the address that the scope reports.
    with TestClient(app.asgi(), base_url="http://192.0.2.1") as client:
        response = about(client, host="localhost")
    assert response.status_code == 503
    assert "`auth: none`" in response.text


def test_a_lifespan_that_fails_is_tried_again(app, monkeypatch):
    api = FastAPI()
    api.mount("/", app.asgi())
    with TestClient(api, base_url="http://localhost") as client:
        monkeypatch.setenv("MARINA_FAILS_TO_OPEN", "1")
        response = about(client)
        assert (response.status_code, "jammed" in response.text) == (503, False)
        monkeypatch.delenv("MARINA_FAILS_TO_OPEN")
        assert about(client).status_code == 200
