"""A handler that is stuck, or a client that has stalled, holds up nobody else."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from dockyard.testing import Client
from tests.runtime.servers import (
    LEGACY,
    PATIENCE,
    HttpServer,
    call,
    events_in,
    eventually,
    headers_for,
    request,
    text_of,
    with_constants,
)

FEW_THREADS = with_constants("ferry", core__threads={"MOST_THREADS": 4})


def started(folder):
    return len((folder / "started").read_text()) if (folder / "started").exists() else 0


@pytest.mark.parametrize("tool", ["stick_briefly", "stick_in_thread"])
def test_a_tool_whose_threads_have_timed_out_is_refused_and_the_others_go_on(ferry, tool, tmp_path):
    with HttpServer(ferry, *FEW_THREADS) as server:
        client, job = server.client(), {"folder": str(tmp_path)}
        said = [text_of(client.call(tool, job)) for _ in range(6)]
        assert ["is stuck" in each for each in said] == [False] * 4 + [True] * 2
        assert text_of(client.call("stick")) == "went"
        assert server.stderr.count(f"`{tool}` is refused") == 1
        (tmp_path / "go").touch()
        eventually(lambda: text_of(client.call(tool)) == "went")


def test_calls_wait_their_turn_until_the_clients_ahead_have_left(ferry, era, tmp_path):
    with HttpServer(ferry, *FEW_THREADS) as server, ThreadPoolExecutor() as threads:
        client, job = server.client(era), {"folder": str(tmp_path)}
        with ExitStack() as stack:
            for _ in range(4):
                stack.enter_context(server.dropped(call("stick", job, era=era), client.headers))
            eventually(lambda: started(tmp_path) == 4)
            waiting = threads.submit(client.call, "stick")
            with pytest.raises(TimeoutError):
                waiting.result(0.3)
        assert "is stuck" in text_of(waiting.result())
        (tmp_path / "go").touch()


def test_a_thread_whose_client_has_left_gets_the_drain_time(ferry, tmp_path):
    with HttpServer(ferry, "-m", "ferry") as server:
        with server.dropped(call("stick", {"folder": str(tmp_path)})):
            eventually(lambda: started(tmp_path))
        server.process.terminate()
        with pytest.raises(psutil.TimeoutExpired):
            psutil.Process(server.process.pid).wait(1)
        (tmp_path / "go").touch()
        assert server.process.wait(PATIENCE) == 0
    assert (tmp_path / "ended").exists()


def test_a_client_that_stops_reading_or_sending_is_dropped(marina, tmp_path):
    def head(message, length):
        lines = headers_for(message) | {"host": "localhost", "content-length": length}
        fields = "".join(f"{name}: {value}\r\n" for name, value in lines.items())
        return f"POST /mcp HTTP/1.1\r\n{fields}\r\n".encode()

    large = call("say", {"text": "x", "times": 20_000_000})
    body = json.dumps(large).encode()
    stalls = [head(large, len(body)) + body, head(large, len(body)) + body[:9], b"POST /mc"]
    hurried = with_constants("marina", http__listener={"STALL_SECONDS": 0.5})
    with HttpServer(marina, *hurried) as server, ExitStack() as stack:
        patient = stack.enter_context(ThreadPoolExecutor()).submit(
            server.client().call, "wait", {"folder": str(tmp_path)}
        )
        eventually((tmp_path / "started").exists)
        clients = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            for _ in stalls
        ]
        for client, sent in zip(clients, stalls, strict=True):
            client.sendall(sent)
        assert clients[0].recv(12) == b"HTTP/1.1 200"
        process = psutil.Process(server.process.pid)
        eventually(lambda: sum(bool(each.raddr) for each in process.net_connections()) == 1)
        (tmp_path / "go").touch()
        assert text_of(patient.result()) == "went"


def test_the_limit_on_open_streams_is_stated(marina):
    listen = request("subscriptions/listen", {"notifications": {"toolsListChanged": True}})
    with HttpServer(marina, *with_constants("marina", wire__streams={"MOST_STREAMS": 1})) as server:
        with server.client().stream(listen) as first:
            next(heard := events_in(first.iter_lines()))
            assert "already has 1 open streams" in server.client().ask(listen)["error"]["message"]
            with server.client(LEGACY).stream() as refused:
                assert refused.status_code == 503
            del heard

        def opens():
            with server.client(LEGACY).stream() as stream:
                return stream.status_code == 200

        eventually(opens)


@pytest.mark.parametrize("capabilities", [[], ["tasks"]])
def test_a_stray_cancellation_is_a_crash_and_no_hang(ferry_app, capabilities):
    with Client(ferry_app, capabilities=capabilities) as client:
        said = client.start("trip").wait() if capabilities else client.call("trip").text
    assert "`trip` failed unexpectedly" in str(said)


def test_a_result_that_is_still_being_read_gets_the_drain_time(marina):
    large = call("say", {"text": "x", "times": 20_000_000})
    with HttpServer(marina) as server, server.client().stream(large) as response:
        server.process.terminate()
        with pytest.raises(psutil.TimeoutExpired):
            psutil.Process(server.process.pid).wait(4)
        assert len(text_of(json.loads(response.read()))) == 20_000_000
        assert server.process.wait(PATIENCE) == 0
