"""Over real stdio and HTTP, on both eras: a clear answer, and a server that goes on."""

import json
import socket
import sys
from urllib.parse import urlsplit

import psutil
import pytest

from tests.runtime.servers import (
    LEGACY,
    MODERN,
    SECRET,
    HttpClient,
    call,
    events_in,
    eventually,
    notification,
    text_of,
    web,
)

MEGABYTE = 1024 * 1024


@pytest.fixture
def peer(peer):
    yield peer
    assert text_of(peer.call("say", {"text": "still here"})) == "still here"


def with_value(peer, raw, *, id_last=False):
    """An `echo` request whose value is these bytes."""
    message = call("echo", {"value": "HOLE"}, era=peer.era)
    if id_last:
        message["id"] = message.pop("id")
    return message["id"], json.dumps(message).encode().replace(b'"HOLE"', raw)


def ask_raw(peer, frame):
    if isinstance(peer, HttpClient) and peer.era == MODERN:
        return peer.post(frame, mcp_name="echo").json()
    return peer.ask(frame)


def peak_memory(server):
    process = psutil.Process(server.process.pid)
    if sys.platform != "linux":
        return process.memory_info().rss
    with open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))


def test_a_100_mb_message_is_refused_in_bounded_memory(peer):
    before = peak_memory(peer.server)
    request_id, frame = with_value(peer, b'"%b"' % (b"x" * 100 * MEGABYTE), id_last=True)
    if isinstance(peer, HttpClient):
        chunked = (frame[start : start + MEGABYTE] for start in range(0, len(frame), MEGABYTE))
        responses = [peer.post(frame), peer.post(chunked)]
        assert [response.status_code for response in responses] == [413, 413]
        reply = responses[1].json()
    else:
        reply = peer.ask(frame)
        assert reply["id"] == request_id
    assert "larger than 1000000 bytes" in reply["error"]["message"]
    assert peak_memory(peer.server) - before < 20 * MEGABYTE


@pytest.mark.parametrize("id_last", [False, True])
@pytest.mark.parametrize(
    ("raw", "words"),
    [
        pytest.param(b"[" * 100_000 + b"]" * 100_000, "more than 128 levels", id="100000 levels"),
        pytest.param(b"[" * 126 + b"]" * 126, "more than 128 levels", id="129 levels"),
        pytest.param(b'"\xff\xfe"', "not valid JSON in UTF-8", id="invalid UTF-8"),
        pytest.param(rb'"\ud800"', "not valid JSON in UTF-8", id="lone surrogate"),
        pytest.param(b"1" * 5000, "not valid JSON", id="huge integer"),
    ],
)
def test_a_bad_message_gets_an_error_under_its_own_id(peer, raw, words, id_last):
    request_id, frame = with_value(peer, raw, id_last=id_last)
    reply = ask_raw(peer, frame)
    assert reply["id"] == request_id
    assert words in reply["error"]["message"]


def test_128_levels_are_served(peer):
    value = json.loads("[" * 125 + "]" * 125)
    assert peer.call("echo", {"value": value})["result"]["structuredContent"] == {"value": value}


@pytest.mark.parametrize(
    "frame", [b"{", b"[]", b"7", b"{}", b'{"jsonrpc":"2.0","id":1.5,"method":"tools/list"}']
)
def test_what_is_no_message_gets_an_error(peer, frame):
    assert peer.ask(frame)["error"]["code"] in (-32700, -32600, -32602)


def test_nan_in_the_arguments_is_refused(peer):
    assert "`value` must be a finite" in text_of(peer.call("echo", {"value": float("nan")}))


@pytest.mark.parametrize(
    "how",
    [
        "raise",
        "exit",
        "exit in a task",
        "exit in a thread",
        "interrupt",
        "cancel itself",
        "wrong block",
    ],
)
def test_a_handler_that_raises_or_exits_tells_the_caller_only_a_trace_id(peer, how):
    reply = peer.call("misbehave", {"how": how})
    assert reply["result"]["isError"]
    assert SECRET not in json.dumps(reply)
    trace_id = text_of(reply).removeprefix("`misbehave` failed unexpectedly. Trace id: ")
    assert f"(trace id {trace_id})\nTraceback" in peer.server.stderr.replace("\r", "")


def test_a_lone_surrogate_in_a_result_does_not_break_the_wire(peer):
    assert text_of(peer.call("misbehave", {"how": "surrogate in text"})) == "a\ufffdb"
    assert text_of(peer.call("misbehave", {"how": "refuse with a surrogate"})) == "No \ufffd berth."
    assert "lone surrogate" in text_of(peer.call("misbehave", {"how": "surrogate"}))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not fork")
def test_a_child_that_a_handler_forks_can_be_terminated(peer):
    assert text_of(peer.call("fork")) == "-15"


def test_blocked_handlers_hold_up_nobody_and_can_be_cancelled(stdio_servers, era, tmp_path):
    server, calls = stdio_servers[era], {}
    for number in range(60):
        (folder := tmp_path / str(number)).mkdir()
        calls[folder] = call(["block", "wait"][number % 6 == 0], {"folder": str(folder)}, era=era)
        server.send(calls[folder])
    eventually(lambda: all((folder / "started").exists() for folder in calls))
    assert text_of(server.call("say", {"text": "next"})) == "next"
    for folder, message in calls.items():
        server.send(notification("cancelled", requestId=message["id"]))
        eventually((folder / "cancelled").exists)
        (folder / "go").touch()
    assert text_of(server.call("say", {"text": "none was answered"})) == "none was answered"


@pytest.mark.parametrize("tool", ["wait", "block"])
def test_a_client_that_goes_away_cancels_its_call(http_server, tool, tmp_path):
    with http_server.dropped(call(tool, {"folder": str(tmp_path)})):
        eventually((tmp_path / "started").exists)
    eventually((tmp_path / "cancelled").exists)
    (tmp_path / "go").touch()
    assert text_of(http_server.client().call("say", {"text": "next"})) == "next"


def test_an_older_client_that_goes_away_keeps_its_session(http_server, tmp_path):
    client, message = (
        http_server.client(LEGACY),
        call("wait", {"folder": str(tmp_path)}, era=LEGACY),
    )
    with client.stream(message):
        eventually((tmp_path / "started").exists)
    assert text_of(client.call("say", {"text": "next"})) == "next"
    client.post(notification("cancelled", requestId=message["id"]))
    eventually((tmp_path / "cancelled").exists)


def test_a_stalled_logbook_reader_loses_events_and_is_told_how_many(http_server):
    url, client = urlsplit(http_server.logbook_url), http_server.client()
    with socket.create_connection((url.hostname, url.port), timeout=60) as stalled:
        stalled.sendall(f"GET {url.path} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
        for _ in range(10):
            assert text_of(client.call("chatter", {"lines": 3000})) == "done"
        with stalled.makefile(encoding="utf-8") as lines:
            notice = next(event for event in events_in(lines) if "dropped" in event["payload"])
    assert notice["payload"]["dropped"] > 0
    assert web.get(f"{http_server.origin}/healthz").status_code == 200
