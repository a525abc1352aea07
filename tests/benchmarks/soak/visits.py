"""What clients do, well and badly. Each visit checks every answer that it stays for."""

import json
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from secrets import token_hex

from tests.runtime.servers import (
    JSON_HEADERS,
    LEGACY,
    MODERN,
    PATIENCE,
    accept,
    call,
    events_in,
    headers_for,
    initialize,
    notification,
    request,
    text_of,
)
from tests.runtime.yard import TASKS, about

SURE = accept(sure=True)


class Visitor:
    """Holds one connection for good, and opens others only to hang up on them."""

    def __init__(self, port, logbook_path):
        self.logbook_path = logbook_path
        self.requests = self.sessions_left_open = 0
        self.session = {}
        self._kept = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)

    def send(self, message=None, method="POST", path="/mcp", over=None):
        connection, headers = over or self._kept, headers_for(message) if message else JSON_HEADERS
        connection.request(method, path, message and json.dumps(message), headers | self.session)
        response = connection.getresponse()
        assert response.status < 300, (response.status, response.read())
        self.requests += 1
        return response

    def ask(self, message):
        *_, reply = messages_of(self.send(message))
        assert reply["id"] == message["id"]
        return reply

    def tell(self, message=None, method="POST"):
        self.send(message, method).read()

    @contextmanager
    def stream(self, *arguments):
        with (
            closing(HTTPConnection("127.0.0.1", self._kept.port, timeout=PATIENCE)) as connection,
            self.send(*arguments, over=connection) as response,
        ):
            yield messages_of(response)

    def open_session(self):
        response = self.send(initialize())
        assert "result" in [*messages_of(response)][-1]
        session_id = response.getheader("mcp-session-id")
        self.session = {"mcp-session-id": session_id, "mcp-protocol-version": LEGACY}
        self.sessions_left_open += 1

    def shake_hands(self):
        self.open_session()
        self.tell(notification("initialized"))


def messages_of(response):
    if response.getheader("content-type") == "application/json":
        return iter([json.loads(response.read())])
    return events_in(line.decode() for line in response)


def calls(visitor, era=MODERN):
    name = token_hex(8)
    for tool in ("greet", "greet_sync"):
        reply = visitor.ask(call(tool, {"name": name}, era=era, meta={"progressToken": name}))
        assert text_of(reply) == f"Hello, {name}!"
    assert visitor.ask(call("greet", {name: 1}, era=era))["result"]["isError"]
    assert "error" in visitor.ask(call(name, era=era))
    assert visitor.ask(request("tools/list", era=era))["result"]["tools"]
    assert "result" in visitor.ask(request("resources/read", {"uri": "ui://soak/view"}, era=era))


def question(visitor):
    state = visitor.ask(call("confirm"))["result"]["requestState"]
    assert text_of(visitor.ask(call("confirm", state=state, answers={"sure": SURE}))) == "done"


def dropped_call(visitor, era=MODERN):
    with visitor.stream(call("linger", era=era, meta={"progressToken": 1})) as messages:
        assert next(messages)["method"] == "notifications/progress"


def dropped_subscription(visitor):
    listen = request("subscriptions/listen", {"notifications": {"toolsListChanged": True}})
    with visitor.stream(listen) as messages:
        assert next(messages)["method"].endswith("acknowledged")
        assert text_of(visitor.ask(call("announce"))) == "done"
        assert next(messages)["method"].endswith("list_changed")


def task(visitor):
    task_id = visitor.ask(call("job", {"asks": False}, capabilities=TASKS))["result"]["taskId"]
    while (shown := visitor.ask(about("get", task_id))["result"])["status"] == "working":
        time.sleep(0.05)
    assert text_of(shown) == "done"


def abandoned_task(visitor):
    assert visitor.ask(call("job", {"asks": True}, capabilities=TASKS))["result"]["taskId"]


def dropped_logbook(visitor):
    with visitor.stream(None, "GET", visitor.logbook_path) as events:
        assert next(events)["schema_version"]


def whole_session(visitor):
    visitor.shake_hands()
    with visitor.stream(None, "GET"):
        calls(visitor, LEGACY)
        with visitor.stream(call("confirm", era=LEGACY)) as messages:
            visitor.tell({"jsonrpc": "2.0", "id": next(messages)["id"], "result": SURE})
            assert text_of(next(messages)) == "done"
    visitor.sessions_left_open -= 1


def session_with_a_task(visitor):
    visitor.shake_hands()
    params = {"name": "job", "arguments": {"asks": False}, "task": {}}
    created = visitor.ask(request("tools/call", params, era=LEGACY))["result"]["task"]
    result = request("tasks/result", {"taskId": created["taskId"]}, era=LEGACY)
    assert text_of(visitor.ask(result)) == "done"


def session_left_in_mid_call(visitor):
    visitor.shake_hands()
    dropped_call(visitor, LEGACY)
    with visitor.stream(call("confirm", era=LEGACY)) as messages:
        assert next(messages)["method"] == "elicitation/create"


def session_left_at_once(visitor):
    visitor.open_session()


def session_left_subscribed(visitor):
    visitor.shake_hands()
    subscribe = request("resources/subscribe", {"uri": f"soak://pages/{token_hex(8)}"}, era=LEGACY)
    assert "result" in visitor.ask(subscribe)


WEIGHTS = {
    calls: 20,
    question: 5,
    dropped_call: 5,
    dropped_subscription: 1,
    task: 5,
    abandoned_task: 2,
    dropped_logbook: 0.1,
    whole_session: 5,
    session_with_a_task: 5,
    session_left_in_mid_call: 5,
    session_left_at_once: 40,
    session_left_subscribed: 20,
}
