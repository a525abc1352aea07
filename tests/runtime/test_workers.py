from contextlib import ExitStack, contextmanager

import psutil
import pytest

from tests.runtime.servers import (
    LEGACY,
    PATIENCE,
    HttpServer,
    accept,
    call,
    events_in,
    eventually,
    request,
    text_of,
    web,
)

ACCEPTED = accept(approved=True)


@pytest.fixture(scope="module")
def server(marina):
    with HttpServer(marina, "-m", "dockyard", "run", "--workers", "2") as server:
        server.workers = set()
        eventually(
            lambda: server.workers.add(process_of(server.client())) or len(server.workers) == 2
        )
        yield server


def process_of(client):
    return client.call("about")["result"]["structuredContent"]["process"]


@pytest.fixture
def only(server):
    """`only(pid)` pauses the other worker, so that this one takes every new connection."""

    @contextmanager
    def only(pid):
        other = psutil.Process(next(iter(server.workers - {pid})))
        other.suspend()
        try:
            eventually(lambda: other.status() == psutil.STATUS_STOPPED)
            yield
        finally:
            other.resume()

    return only


def test_a_question_is_answered_on_another_worker(server, only, tmp_path):
    client, arguments = server.client(), {"ledger": str(tmp_path / "ledger")}
    first, second = server.workers
    with only(first):
        state = client.call("book", arguments)["result"]["requestState"]
    with only(second):
        reply = client.call("book", arguments, state=state, answers={"confirm": ACCEPTED})
    assert reply["result"]["structuredContent"]["process"] == second
    assert (tmp_path / "ledger").read_text().split() == ["quoted", "charged"]


def test_a_handshake_question_is_answered_on_another_worker(server, only):
    client, (first, second) = server.client(LEGACY), server.workers
    with ExitStack() as stack:
        with only(first):
            asking = stack.enter_context(client.stream(call("haggle", {"prices": [3]}, era=LEGACY)))
            messages = events_in(asking.iter_lines())
            question = next(messages)
        with only(second):
            assert process_of(client) == second
            client.post({"jsonrpc": "2.0", "id": question["id"], "result": ACCEPTED})
        assert text_of(next(messages)) == "Paid 3."


def test_changes_and_logbook_events_cross_workers(server, only):
    client, listen = server.client(), {"notifications": {"toolsListChanged": True}}
    for listener, announcer in (tuple(server.workers), tuple(server.workers)[::-1]):
        stream = client.stream(request("subscriptions/listen", listen))
        with only(listener):
            heard = events_in(stream.__enter__().iter_lines())
            next(heard)
        with only(announcer):
            assert text_of(client.call("announce", {"text": "a:b"})) == str(announcer)
        assert next(heard)["method"] == "notifications/tools/list_changed"
        stream.__exit__(None, None, None)

    for _ in range(4):
        with web.stream("GET", server.said(r"Logbook is at (\S+)")[1]) as logbook:
            events = events_in(logbook.iter_lines())
            announced = (e["server_id"] for e in events if e["payload"].get("tool") == "announce")
            assert len({next(announced) for _ in range(4)}) == 2


def test_a_dead_worker_is_replaced_and_none_outlives_the_supervisor(marina):
    with HttpServer(marina, env={"DOCKYARD_WORKERS": "2"}) as server:
        seen = {dead := process_of(server.client())}
        psutil.Process(dead).kill()
        server.said("replacing it")
        eventually(lambda: seen.add(process_of(server.client())) or len(seen) == 3)
        server.process.kill()
        server.process.wait(PATIENCE)
        eventually(lambda: server.stderr.count("the marina has closed") == 2)
