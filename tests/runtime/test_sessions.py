"""Handshake sessions over HTTP: what each route does with a call in flight, and when one ends."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import AsyncMock

import pytest

from dockyard.runtime.core.changes import Changes
from dockyard.runtime.wire.sessions import Sessions
from tests.runtime.servers import (
    LEGACY,
    HttpServer,
    accept,
    call,
    events_in,
    eventually,
    initialize,
    notification,
    request,
    text_of,
    web,
)

CANCELLED = {"code": -32800, "message": "Request cancelled"}


def changed(marina, module, **constants):
    script = f"import dockyard.runtime.{module} as m; vars(m).update({constants})"
    return HttpServer(marina, "-c", f"{script}; import marina.__main__")


def is_open(client):
    return client.post(request("ping", era=LEGACY)).status_code == 200


def is_known_to_the_sdk(client):
    """A GET is always the SDK's to answer."""
    with client.stream() as response:
        return response.status_code != 404


@pytest.fixture(params=[{}, {"unusual": 1}], ids=["front", "sdk"])
def calling(request):
    """A member that JSON-RPC does not know keeps a request from the front."""
    return lambda *arguments: call(*arguments, era=LEGACY) | request.param


@pytest.fixture
def session(http_server):
    client = http_server.client(LEGACY)
    assert is_open(client)
    return client


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ({"result": accept(approved=True)}, "Paid 5."),
        ({"result": {"action": "decline"}}, "was declined"),
        ({"result": {"action": 7}}, "empty or invalid"),
        ({"error": {"code": -1, "message": "No."}}, "was dismissed"),
    ],
)
@pytest.mark.parametrize("echo", [int, str])
def test_a_question_takes_only_its_own_answer(session, calling, answer, text, echo):
    with session.stream(calling("haggle", {"prices": [5]})) as response:
        messages = events_in(response.iter_lines())
        question = next(messages)
        assert question["params"]["message"] == "Pay 5?"
        for stray in (
            {"id": question["id"] + 1, "result": {}},
            {"id": question["id"], "result": 1},
        ):
            session.post({"jsonrpc": "2.0"} | stray)
        reply = {"jsonrpc": "2.0", "id": echo(question["id"])} | answer
        assert session.post(reply).status_code == 202
        (last,) = messages
    assert text in text_of(last)


def test_a_cancelled_call_cleans_up_and_says_so(session, calling, tmp_path):
    with session.stream(message := calling("wait", {"folder": str(tmp_path)})) as response:
        eventually((tmp_path / "started").exists)
        session.post(notification("cancelled", requestId=str(message["id"])))
        assert [reply["error"] for reply in events_in(response.iter_lines())] == [CANCELLED]
    eventually((tmp_path / "cancelled").exists)


def test_a_cancelled_call_withdraws_its_question(session):
    with session.stream(message := call("haggle", {"prices": [5]}, era=LEGACY)) as response:
        messages = events_in(response.iter_lines())
        question = next(messages)
        session.post(notification("cancelled", requestId=message["id"]))
        withdrawal, reply = messages
    assert withdrawal == notification("cancelled", requestId=question["id"])
    assert reply["error"] == CANCELLED


def test_one_session_cannot_cancel_anothers_call(http_server, session, calling, tmp_path):
    with session.stream(message := calling("wait", {"folder": str(tmp_path)})) as response:
        eventually((tmp_path / "started").exists)
        http_server.client(LEGACY).post(notification("cancelled", requestId=message["id"]))
        (tmp_path / "go").touch()
        assert [text_of(reply) for reply in events_in(response.iter_lines())] == ["went"]


def test_deleting_a_session_ends_it_and_its_calls(session, calling, tmp_path):
    with ThreadPoolExecutor() as threads:
        threads.submit(session.post, calling("wait", {"folder": str(tmp_path)}))
        eventually((tmp_path / "started").exists)
        session.close()
        eventually((tmp_path / "cancelled").exists)
    assert not is_open(session)


def test_a_second_handshake_changes_what_the_client_supports(session):
    session.post(initialize({"roots": {}}))
    assert session.call("about")["result"]["structuredContent"]["supports"] == ["roots"]


def test_a_question_that_is_never_answered_is_withdrawn(marina, calling):
    with changed(marina, "wire.caller", WAIT_SECONDS=0.05) as server:
        client = server.client(LEGACY)
        with client.stream(calling("haggle", {"prices": [5]})) as response:
            question, withdrawal, reply = events_in(response.iter_lines())
    assert withdrawal["params"]["requestId"] == question["id"]
    assert "was dismissed" in text_of(reply)


def test_abandoned_sessions_give_way_longest_idle_first(marina):
    with changed(marina, "wire.http_sessions", MOST_IDLE=3) as server:
        streaming, busy, abandoned = (server.client(LEGACY) for _ in range(3))
        with streaming.stream():
            for _ in range(5):
                # These never finish their handshake.
                assert server.client().post(initialize()).status_code == 200
                assert is_open(busy)
        assert is_open(streaming)
        assert not is_open(abandoned)
        assert not is_known_to_the_sdk(abandoned)
        assert "Traceback" not in server.stderr


def test_a_session_whose_client_has_gone_ends_with_its_call(marina, tmp_path):
    with changed(marina, "wire.http_sessions", IDLE_SECONDS=1, _SWEEP_SECONDS=0.05) as server:
        client = server.client(LEGACY)
        with client.stream(call("wait", {"folder": str(tmp_path)}, era=LEGACY)):
            eventually((tmp_path / "started").exists)
        eventually((tmp_path / "cancelled").exists)
        assert web.delete(client.url, headers=client.headers).status_code == 404


def test_a_change_costs_nothing_for_a_session_that_has_no_stream():
    async def announce():
        sessions, changes = Sessions(), Changes()
        peers = {name: AsyncMock() for name in ("abandoned", "hung up", "listening")}
        for name, peer in peers.items():
            sessions.open(name, peer)
        with sessions.streaming("listening"):
            with sessions.streaming("hung up"), sessions.streaming("listening"):
                pass
            async with sessions.delivering(changes):
                changes.list_changed("tools")
                await asyncio.to_thread(eventually, lambda: peers["listening"].mock_calls)
        return [name for name, peer in peers.items() if peer.mock_calls]

    assert asyncio.run(announce()) == ["listening"]
