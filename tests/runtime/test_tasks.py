"""A task's life, through the test client, on both wires."""

import json
from dataclasses import replace

import pytest

from dockyard import Principal
from dockyard.runtime.tasks import engine, handshake, runner
from dockyard.testing import DECLINE, Client, ProtocolError
from tests.runtime.servers import LEGACY, MODERN, SECRET, accept, eventually
from tests.runtime.test_logbook import SCHEMA, TRACE, TRACE_ID

YES = {"confirm": {"approved": True}}
PAINTS = {"hull": {"colour": "red"}, "deck": {"colour": "blue"}}
modern_only = pytest.mark.parametrize("era", [MODERN])
legacy_only = pytest.mark.parametrize("era", [LEGACY])


@pytest.fixture
def client(yard_app, era):
    with Client(yard_app, protocol=era) as client:
        yield client


@pytest.fixture
def job(tmp_path):
    return {"ledger": str(tmp_path / "ledger"), "until": str(tmp_path / "go")}


@pytest.fixture
def done(tmp_path):
    """What the handlers have written down."""
    (tmp_path / "ledger").touch()
    return lambda: [line.split()[1] for line in (tmp_path / "ledger").read_text().splitlines()]


def limit(app, monkeypatch, **changed):
    limits = replace(app.descriptor.tasks, **changed)
    monkeypatch.setattr(app, "descriptor", replace(app.descriptor, tasks=limits))


def test_a_task_shows_progress_and_then_its_result(client, job, tmp_path):
    task = client.start("haul", job)
    eventually(lambda: task.get().get("statusMessage") == "Lifting")
    assert task.get()["_meta"]["dockyard/fraction"] == 0.5
    (tmp_path / "go").touch()
    assert task.result().output.name == "job"
    assert task.get()["status"] == "completed"
    assert task.result().data == task.result().data == {"name": "job", "subject": None}


def test_each_wire_has_its_own_names(client, era):
    created = client.request("tools/call", {"name": "haul", "task": {}})
    assert "Hauling out." in created["_meta"].values()
    task = created if era == MODERN else created["task"]
    ttl, poll = ("ttlMs", "pollIntervalMs") if era == MODERN else ("ttl", "pollInterval")
    assert (task["status"], task[ttl], task[poll]) == ("working", 600000, 1000)
    assert created.get("resultType") == ("task" if era == MODERN else None)
    execution = client.request("tools/list")["tools"][0].get("execution")
    assert execution == (None if era == MODERN else {"taskSupport": "optional"})


def test_a_waiting_task_takes_its_answer_and_repeats_no_step(client, job, done):
    task = client.start("repair", job)
    assert (task.wait()["status"], done()) == ("input_required", ["quoted"])
    assert task.result(YES).output.name == "job"
    assert done() == ["quoted", "charged"]


@legacy_only
def test_a_task_that_a_test_only_polls_is_left_waiting(client, monkeypatch):
    monkeypatch.setattr(handshake, "_PATIENCE_SECONDS", -1)
    task = client.start("repair")
    assert {task.wait()["status"] for _ in range(20)} == {"input_required"}
    assert not task.result(YES).is_error


def test_an_output_that_is_no_object_fits_the_wire_that_reads_it(yard_app, tmp_path):
    url = f"sqlite:///{tmp_path}/store.db"
    with Client(yard_app, store_url=url) as modern:
        task = modern.start("refit")
        assert task.result(PAINTS).data == ["red", "red", "blue"]
    with Client(yard_app, store_url=url, protocol=LEGACY) as older:
        reply = older.resume(task).result()
    assert reply.data == {"result": ["red", "red", "blue"]}
    assert reply.meta["io.modelcontextprotocol/related-task"] == {"taskId": task.id}


@modern_only
def test_answers_may_come_one_at_a_time_and_strays_are_ignored(client):
    task = client.start("refit")

    def update(**answers):
        client.request("tasks/update", {"taskId": task.id, "inputResponses": answers})
        return task.wait()

    assert list(task.wait()["inputRequests"]) == ["hull", "deck"]
    assert list(update(hull=accept(colour="red", coats=1), mast={})["inputRequests"]) == ["deck"]
    ended = update(hull=accept(colour="blue"), deck=accept(colour="blue"))
    assert ended["result"]["structuredContent"] == ["red", "blue"]
    assert update(deck=accept(colour="red")) == ended
    with pytest.raises(ProtocolError, match="must map each key to an object"):
        update(deck=7)


@modern_only
def test_a_question_that_is_asked_anew_has_a_new_key_so_a_resent_answer_is_no_consent(client):
    task = client.start("haggle")
    for _ in range(2):
        task.wait()
        resent = {"price": accept(approved=True)}
        client.request("tasks/update", {"taskId": task.id, "inputResponses": resent})
    assert task.wait()["inputRequests"]["price#2"]["params"]["message"] == "Pay 2?"
    assert task.result({"price": {"approved": True}}).text == "Paid 2."


@pytest.mark.parametrize("answer", [DECLINE, {}, {"approved": "yes"}])
def test_inside_a_task_too_only_a_real_yes_is_consent(client, job, done, answer):
    assert client.call("repair", job, answers={"confirm": answer}).is_error
    assert done() == ["quoted"]


def test_a_tool_error_completes_on_one_wire_and_fails_on_the_other(client, era):
    task = client.start("fail", {"name": "refuse"})
    assert task.wait()["status"] == ("completed" if era == MODERN else "failed")
    reply = task.result()
    assert (reply.is_error, reply.text) == (True, "The crane is booked.")
    assert reply.meta["dockyard/error"] == "permission"


def test_a_crash_fails_the_task_and_tells_only_a_trace_id(client):
    task = client.start("fail")
    assert task.wait()["status"] == "failed"
    assert SECRET not in json.dumps(task.get())
    with pytest.raises(ProtocolError, match="Trace id") as raised:
        task.result()
    assert raised.value.code == -32603


def test_a_task_that_cannot_be_stored_fails_and_takes_no_other_with_it(
    client, job, tmp_path, monkeypatch
):
    def keep_result(result):
        return {"result": float("inf")} if "odd" in result.output.text else as_usual(result)

    as_usual = runner.keep_result
    monkeypatch.setattr(runner, "keep_result", keep_result)
    tasks = [client.start("haul", job | {"name": name}) for name in ("first", "odd", "last")]
    (tmp_path / "go").touch()
    assert [task.wait()["status"] for task in tasks] == ["completed", "failed", "completed"]


def test_cancelling_stops_the_handler_and_is_final(client, era, job, done):
    running, waiting = client.start("haul", job), client.start("refit")
    eventually(done)
    waiting.wait()
    for task in (running, waiting):
        task.cancel()
        assert task.get()["status"] == "cancelled"
        with pytest.raises(ProtocolError, match="cancelled"):
            task.result()
    eventually(lambda: done() == ["began", "cancelled"])
    if era == MODERN:
        running.cancel()
    else:
        with pytest.raises(ProtocolError, match="already ended"):
            running.cancel()


@pytest.mark.parametrize("capabilities", [["elicitation", "tasks"], ["elicitation"]])
def test_before_task_asks_first_and_its_answers_and_steps_carry_over(
    yard_app, era, capabilities, job, done
):
    with Client(yard_app, protocol=era, capabilities=capabilities) as client:
        assert len(client.call("launch", job, answers=YES).questions) == 1
    assert done() == ["checked", "launched"]


@pytest.mark.parametrize(
    ("arguments", "words"), [({}, "launch was refused"), ({"nmae": ""}, "did you mean `name`")]
)
def test_a_call_that_is_refused_makes_no_task(yard_app, client, era, arguments, words):
    reader = yard_app.logbook.reader()
    with pytest.raises(AssertionError if era == MODERN else ProtocolError, match=words):
        client.start("launch", arguments, answers={"confirm": {"approved": False}})
    assert {event.kind for event in reader.take()} == {"tool.call"}


def test_without_tasks_optional_is_a_plain_call_and_required_is_refused(yard_app, era, job):
    with Client(yard_app, protocol=era, capabilities=["elicitation"]) as client:
        reply = client.call("repair", job, answers=YES)
        assert {event["kind"] for event in reply.events} == {"tool.call"}
        assert client.call("launch", answers={"confirm": {"approved": False}}).is_error
        with pytest.raises(ProtocolError, match="runs only as a task") as raised:
            client.call("refit")
    assert raised.value.code == (-32021 if era == MODERN else -32601)


@legacy_only
def test_a_plain_tool_cannot_be_made_a_task(client):
    with pytest.raises(ProtocolError, match="cannot run as a task"):
        client.request("tools/call", {"name": "plain", "task": {}})


@legacy_only
@pytest.mark.parametrize(("asked", "given"), [(5000, 5000), (10**30, 900000), (-1, 600000)])
def test_a_ttl_is_clamped(client, asked, given):
    created = client.request("tools/call", {"name": "haul", "task": {"ttl": asked}})
    assert created["task"]["ttl"] == given


def test_at_its_ttl_a_task_fails_and_only_later_is_purged(yard_app, era, job, done, monkeypatch):
    limit(yard_app, monkeypatch, default_ttl_millis=700)
    monkeypatch.setattr(engine, "UPKEEP_SECONDS", 0.02)
    with Client(yard_app, protocol=era) as client:
        running, waiting = client.start("haul", job), client.start("refit")
        eventually(lambda: "cancelled" in done())
        eventually(lambda: waiting.get()["status"] == "failed")
        assert "still working when its 700 ms ran out" in running.get()["statusMessage"]
        assert "still waiting for an answer" in waiting.get()["statusMessage"]
        with pytest.raises(ProtocolError, match="no such task"):
            eventually(lambda: not waiting.get())


def test_a_handler_is_stopped_at_the_ttl_though_nobody_polls(yard_app, job, done, monkeypatch):
    limit(yard_app, monkeypatch, default_ttl_millis=500, purge_interval_millis=3_600_000)
    with Client(yard_app) as client:
        task = client.start("haul", job)
        eventually(lambda: "cancelled" in done())
        assert "500 ms ran out" in task.wait()["statusMessage"]


@modern_only
def test_an_answered_round_that_is_sent_twice_makes_one_task(client, job, done):
    params = {"name": "launch", "arguments": job}
    params["requestState"] = client.request("tools/call", params)["requestState"]
    params["inputResponses"] = {"confirm": accept(approved=True)}
    (task_id,) = {client.request("tools/call", params)["taskId"] for _ in range(3)}
    client._task(task_id, "launch").wait()
    assert done() == ["checked", "launched"]


def test_a_process_that_lacks_the_tool_leaves_its_task_for_one_that_has_it(
    yard_app, tmp_path, monkeypatch
):
    url = f"sqlite:///{tmp_path}/store.db"
    with Client(yard_app, store_url=url) as newer:
        (task := newer.start("repair")).wait()
    with monkeypatch.context() as patch:
        tools = {"haul": yard_app.descriptor.tools["haul"]}
        patch.setattr(yard_app, "descriptor", replace(yard_app.descriptor, tools=tools))
        with Client(yard_app, store_url=url) as older:
            answers = {"confirm": accept(approved=True)}
            older.request("tasks/update", {"taskId": task.id, "inputResponses": answers})
            older.call("haul")
            assert older.resume(task).get()["status"] == "working"
    with Client(yard_app, store_url=url) as newer:
        assert newer.resume(task).result().output.name == "job"


def test_working_tasks_and_waiting_ones_each_have_their_limit(yard_app, tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "MOST_WAITING", 4)
    options = {"store_url": f"sqlite:///{tmp_path}/store.db"}
    with (
        Client(yard_app, principal=Principal("ada"), **options) as ada,
        Client(yard_app, principal=Principal("bo"), **options) as bo,
    ):
        for _ in range(3):
            assert ada.start("refit").wait()["status"] == "input_required"
        working = [ada.start("haul", {"seconds": 60}) for _ in range(3)]
        assert "already 3 working tasks" in ada.call("haul").text
        assert bo.call("haul").output.subject == "bo"
        for task in working:
            task.cancel()
        assert ada.call("haul").output.subject == "ada"
        for _ in range(4):
            ada.start("refit").wait()
        assert "already 7 unfinished tasks" in ada.call("haul").text


@pytest.mark.parametrize(
    "stranger",
    [None, Principal("bo"), Principal("ada", client_id="x"), Principal("ada", issuer="x")],
)
def test_another_callers_task_looks_exactly_like_an_unknown_one(yard_app, era, tmp_path, stranger):
    options = {"protocol": era, "store_url": f"sqlite:///{tmp_path}/store.db"}
    with (
        Client(yard_app, principal=Principal("ada"), **options) as ada,
        Client(yard_app, principal=stranger, **options) as other,
    ):
        task = ada.start("repair")
        before = task.wait()

        def refusal(method, task_id):
            params = {"taskId": task_id, "inputResponses": {"confirm": accept(approved=True)}}
            with pytest.raises(ProtocolError) as raised:
                other.request(f"tasks/{method}", params)
            return raised.value.code, str(raised.value), raised.value.data

        for method in ("get", "cancel", "update" if era == MODERN else "result"):
            assert refusal(method, task.id) == refusal(method, "unknown")
        assert era == MODERN or other.request("tasks/list") == {"tasks": []}
        assert task.get() == before


def test_a_narrower_token_cannot_answer_for_a_tool_that_it_could_not_call(
    yard_app, tmp_path, monkeypatch
):
    tools = {"repair": replace(yard_app.descriptor.tools["repair"], scopes=["write"])}
    monkeypatch.setattr(yard_app, "descriptor", replace(yard_app.descriptor, tools=tools))
    url = f"sqlite:///{tmp_path}/store.db"
    with Client(yard_app, principal=Principal("ada", frozenset({"write"})), store_url=url) as wide:
        task = wide.start("repair")
    with (
        Client(yard_app, principal=Principal("ada"), store_url=url) as narrow,
        pytest.raises(ProtocolError, match="needs the scopes: write"),
    ):
        narrow.resume(task).result(YES)


@legacy_only
def test_tasks_are_listed_in_pages(client, monkeypatch):
    monkeypatch.setattr(engine, "PAGE_SIZE", 2)
    made = []
    for _ in range(5):
        made.append(task := client.start("haul"))
        task.wait()
    pages = [client.request("tasks/list")]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(client.request("tasks/list", {"cursor": cursor}))
    assert [task["taskId"] for page in pages for task in page["tasks"]] == [t.id for t in made]
    assert len(pages) == 3
    with pytest.raises(ProtocolError, match="cursor"):
        client.request("tasks/list", {"cursor": "nonsense"})


def test_logbook_follows_a_task_under_its_calls_trace_and_never_has_its_id(yard_app, client):
    reply = client.call("repair", answers=YES, meta=TRACE)
    assert [problem for event in reply.events for problem in SCHEMA.problems(event)] == []
    assert {event["trace_id"] for event in reply.events} == {TRACE_ID}
    statuses = [e["payload"]["status"] for e in reply.events if e["kind"] == "task.progress"]
    assert statuses == ["working", "input_required", "working", "completed"]

    task = client.start("haul")
    task.wait()
    assert task.id not in json.dumps([event.as_json() for event in yard_app.logbook.recent()])
    reply = client.call("haul")
    assert (reply.logs, reply.progress) == ([("info", "Slings on")], [(0.5, "Lifting")])


def test_at_shutdown_an_idempotent_task_is_handed_on_and_any_other_fails(yard_app, job, tmp_path):
    url = f"sqlite:///{tmp_path}/store.db"
    with Client(yard_app, store_url=url) as first:
        safe, unsafe = first.start("survey", job), first.start("haul", job)
    (tmp_path / "go").touch()
    with Client(yard_app, store_url=url) as second:
        assert second.resume(safe).result().output.name == "job"
        assert "not idempotent" in second.resume(unsafe).get()["statusMessage"]
