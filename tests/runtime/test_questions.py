import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from mcp.server import request_state

from dockyard.runtime.core import steps
from dockyard.runtime.core.questions import Conversation
from dockyard.runtime.store import open_store
from dockyard.runtime.wire.clients import APP_MIME_TYPE
from dockyard.testing import CANCEL, DECLINE, Client, ProtocolError
from tests.runtime.servers import (
    LEGACY,
    MODERN,
    HttpServer,
    StdioServer,
    accept,
    call,
    events_in,
    eventually,
    text_of,
)

YES = {"confirm": {"approved": True}}
ACCEPTED = {"confirm": accept(approved=True)}


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "ledger"


def lines(ledger):
    return ledger.read_text().splitlines()


def test_a_step_runs_once_though_the_handler_runs_again(client, ledger):
    reply = client.call("book", {"ledger": str(ledger)}, answers=YES)
    assert reply.output.price == 40
    assert [question.message for question in reply.questions] == ["Book for 40 (2027)?"]
    assert lines(ledger) == ["quoted", "charged"]
    assert client.call("book", {"ledger": str(ledger)}, answers=YES).output != reply.output
    assert lines(ledger) == ["quoted", "charged"] * 2


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (DECLINE, "was declined"),
        (CANCEL, "was dismissed"),
        ({}, "empty or invalid"),
        ({"unrelated": True}, "empty or invalid"),
        ({"approved": "yes"}, "empty or invalid"),
        ({"approved": 1}, "empty or invalid"),
        ({"approved": False}, "not approved"),
    ],
)
def test_only_a_real_yes_is_consent_though_the_default_is_yes(client, ledger, answer, words):
    reply = client.call("book", {"ledger": str(ledger)}, answers={"confirm": answer})
    assert reply.is_error
    assert words in reply.text
    assert lines(ledger) == ["quoted"]


@pytest.mark.parametrize("style", ["gather", "group"])
def test_questions_of_all_three_kinds_share_a_round(client, era, style):
    answers = {"sure": {"approved": True}, "idea": "Tern", "roots": ["file:///charts"]}
    reply = client.call("interview", {"style": style}, answers=answers)
    assert reply.text == "True Tern file:///charts"
    requests = [event for event in reply.events if event["phase"] == "start"]
    assert len(requests) == (2 if era == MODERN else 1)


def test_a_client_that_cannot_be_asked_is_told_so(app, ledger):
    with Client(app, capabilities=[]) as client, pytest.raises(ProtocolError) as raised:
        client.call("book", {"ledger": str(ledger)})
    assert raised.value.code == -32021
    assert raised.value.data == {"requiredCapabilities": {"elicitation": {}}}
    for options in ({"protocol": LEGACY, "capabilities": []}, {"protocol": "2025-03-26"}):
        with Client(app, **options) as client:
            assert "`elicitation` capability" in client.call("book", {"ledger": str(ledger)}).text


def test_a_client_with_only_url_elicitation_gets_no_form(http_server, ledger):
    only_urls = {"elicitation": {"url": {}}}
    reply = http_server.client().call("book", {"ledger": str(ledger)}, capabilities=only_urls)
    assert reply["error"]["code"] == -32021


def test_a_question_that_the_script_lacks_fails_the_test(client, ledger):
    with pytest.raises(AssertionError, match="Nothing answers `confirm`"):
        client.call("book", {"ledger": str(ledger)})


def test_an_answer_does_not_carry_over_to_a_changed_question(client):
    answers = {"price": lambda question: {"approved": True}}
    reply = client.call("haggle", {"prices": [10, 99, 99]}, answers=answers)
    assert [question.message for question in reply.questions] == ["Pay 10?", "Pay 99?"]
    assert reply.text == "Paid 99."


@pytest.mark.parametrize("era", [LEGACY])
def test_a_question_that_never_settles_ends_in_an_error(client):
    reply = client.call("haggle", {"prices": [1, 2]}, answers={"price": {"approved": True}})
    assert "still asking questions after 100 rounds" in reply.text


def test_swallowing_an_open_question_does_not_let_a_step_run(client, ledger):
    def answer(question):
        assert not ledger.exists()
        return {"approved": True}

    arguments = {"how": "swallow the question", "ledger": str(ledger)}
    assert client.call("steps", arguments, answers={"confirm": answer}).text == "acted"


@pytest.mark.parametrize(
    ("how", "advice"),
    [
        ("ask in a step", "Ask before the step"),
        ("reuse a key", "Two questions have the key `confirm`"),
        ("reuse a step's key", "Two steps have the key `free`"),
    ],
)
def test_a_misused_key_or_question_fails_with_advice(client, ledger, caplog, how, advice):
    assert client.call("steps", {"how": how, "ledger": str(ledger)}, answers=YES).is_error
    assert advice in caplog.text
    assert not ledger.exists() or lines(ledger) == ["A"]


def test_a_step_that_raised_may_be_tried_again(client, ledger):
    assert client.call("steps", {"how": "retry", "ledger": str(ledger)}).text == "retried"
    assert lines(ledger) == ["failed", "retried"]


def test_a_step_whose_result_cannot_be_recorded_is_not_repeated(client, ledger):
    reply = client.call("steps", {"how": "unrecordable", "ledger": str(ledger)})
    assert "is not repeated" in reply.text
    assert lines(ledger) == ["acted"]


def test_a_later_round_cannot_replace_an_answer_or_answer_ahead():
    first = Conversation()
    first.answer_to("a", {"n": 1})
    second = Conversation.resume(first.suspend(), {"a": {"is": "first"}, "b": {"is": "early"}})
    third = Conversation.resume(second.suspend(), {"a": {"is": "second"}})
    assert third.answer_to("a", {"n": 1}) == {"is": "first"}
    assert third.answer_to("b", {"n": 2}) is None
    assert third.call_id == first.call_id


def test_a_replayed_round_repeats_no_step(http_server, ledger):
    client, arguments = http_server.client(), {"ledger": str(ledger)}
    state = client.call("book", arguments)["result"]["requestState"]
    replies = [client.call("book", arguments, state=state, answers=ACCEPTED) for _ in range(3)]
    assert len({text_of(reply) for reply in replies}) == 1
    assert lines(ledger) == ["quoted", "charged"]


def test_a_retry_waits_for_the_step_that_a_dropped_request_began(http_server, ledger):
    client, arguments = http_server.client(), {"how": "slowly", "ledger": str(ledger)}
    state = client.call("steps", arguments)["result"]["requestState"]
    second_round = call("steps", arguments, state=state, answers=ACCEPTED)
    with http_server.dropped(second_round):
        eventually((ledger.parent / "started").exists)
    with ThreadPoolExecutor() as threads:
        retries = [threads.submit(client.ask, second_round) for _ in range(3)]
        time.sleep(0.3)
        (ledger.parent / "go").touch()
        assert [text_of(retry.result()) for retry in retries] == ["ended"] * 3
    assert lines(ledger) == ["begun", "ended"]


def test_a_long_step_keeps_renewing_its_claim(app, tmp_path, ledger, monkeypatch):
    monkeypatch.setattr(steps, "LEASE_SECONDS", 0.06)
    url, arguments = f"sqlite:///{tmp_path}/store.db", {"how": "slowly", "ledger": str(ledger)}
    store, deadlines = open_store(url, "marina").namespace("steps"), set()

    def has_been_renewed():
        deadlines.update(claim["claimed_until"] for _, claim in asyncio.run(store.scan()))
        return len(deadlines) > 2

    with Client(app, store_url=url) as client, closing(store), ThreadPoolExecutor() as threads:
        reply = threads.submit(client.call, "steps", arguments, answers=YES)
        try:
            eventually(has_been_renewed)
        finally:
            (tmp_path / "go").touch()
        assert reply.result().text == "ended"


@pytest.mark.parametrize("era", [LEGACY])
@pytest.mark.parametrize("key", ["idea", "roots"])
def test_a_client_that_refuses_sampling_or_roots_has_declined(client, key):
    answers = {"sure": {"approved": True}, "idea": "Tern", "roots": [], key: DECLINE}
    reply = client.call("interview", {"style": "gather"}, answers=answers)
    assert reply.text == f"The question `{key}` was dismissed without an answer."


def test_state_outlives_a_restart_and_a_step_cut_short_is_not_repeated(marina, tmp_path, ledger):
    env = {"DOCKYARD_STORE_URL": f"sqlite:///{tmp_path}/store.db"}
    arguments = {"how": "slowly", "ledger": str(ledger)}
    with StdioServer(marina, env=env) as server:
        state = server.call("steps", arguments)["result"]["requestState"]
        server.send(call("steps", arguments, state=state, answers=ACCEPTED))
        eventually((tmp_path / "started").exists)
        server.process.kill()
    store = open_store(env["DOCKYARD_STORE_URL"], "marina")
    with store.namespace("steps").transaction() as claims:
        ((key, claim),) = claims.scan()
        claims.put(key, claim | {"claimed_until": claim["claimed_until"] - steps.LEASE_SECONDS})
    store.close()
    with StdioServer(marina, env=env) as server:
        reply = server.call("steps", arguments, state=state, answers=ACCEPTED)
    assert "is not repeated" in text_of(reply)
    assert lines(ledger) == ["begun"]


def test_state_is_sealed_to_its_tool_and_arguments(http_server, ledger):
    client, arguments = http_server.client(), {"ledger": str(ledger)}
    state = client.call("book", arguments)["result"]["requestState"]
    invented = json.dumps({"format": 1, "call_id": "1", "asked": {}, "answers": {}})
    for tool, sent, shown in [
        ("book", arguments, invented),
        ("book", arguments, state[:-4] + "AAAA"),
        ("book", {"ledger": f"{ledger}2"}, state),
        ("steps", arguments, state),
    ]:
        reply = client.call(tool, sent, state=shown, answers=ACCEPTED)
        assert reply["error"]["message"] == "Invalid or expired requestState"
    assert lines(ledger) == ["quoted"]


@pytest.mark.parametrize("era", [MODERN])
def test_state_is_good_for_an_hour(client, ledger, monkeypatch):
    def book_after(seconds):
        def answer(question):
            later = SimpleNamespace(time=lambda: time.time() + seconds)
            patch.setattr(request_state, "time", later)
            return {"approved": True}

        with monkeypatch.context() as patch:
            return client.call("book", {"ledger": str(ledger)}, answers={"confirm": answer})

    assert not book_after(3500).is_error
    with pytest.raises(ProtocolError, match="expired"):
        book_after(3700)


def test_servers_with_one_state_key_accept_each_others_state(marina, http_server):
    env, arguments = {"DOCKYARD_STATE_KEY": "k" * 32}, {"prices": [5]}
    with StdioServer(marina, env=env) as first, HttpServer(marina, env=env) as second:
        state = first.call("haggle", arguments)["result"]["requestState"]
        answered = call("haggle", arguments, state=state, answers={"price": accept(approved=True)})
        assert text_of(second.client().ask(answered)) == "Paid 5."
        assert "error" in http_server.client().ask(answered)


def test_an_older_http_client_keeps_its_capabilities_and_can_be_asked(http_server, ledger):
    apps = {
        "elicitation": {},
        "extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": [APP_MIME_TYPE]}},
    }
    client = http_server.client(LEGACY, capabilities=apps)
    supports = client.call("about")["result"]["structuredContent"]["supports"]
    assert supports == ["apps", "elicitation"]
    with client.stream(call("book", {"ledger": str(ledger)}, era=LEGACY)) as response:
        messages = events_in(response.iter_lines())
        question = next(messages)
        client.post({"jsonrpc": "2.0", "id": question["id"], "result": ACCEPTED["confirm"]})
        assert next(messages)["result"]["structuredContent"]["price"] == 40
