"""Any order of events keeps a task's final state, and leaves the indexes as the records imply."""

import asyncio
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dockyard.runtime.core.questions import Conversation
from dockyard.runtime.store import open_store
from dockyard.runtime.tasks import table as table_module
from dockyard.runtime.tasks import task as task_module
from dockyard.runtime.tasks.records import Records
from dockyard.runtime.tasks.table import Table, key_in
from dockyard.runtime.tasks.task import MOST_INTERRUPTIONS, Task


def new_task(key):
    now, state = time.time(), Conversation().suspend()
    times = {"created_at": now, "updated_at": now, "ttl_millis": 60_000}
    trace = {"trace_id": "", "span_id": ""}
    return Task(
        id=key,
        key=key,
        tool="haul",
        owner="ada",
        conversation=state,
        is_idempotent=True,
        **times,
        **trace,
    )


def ask(task):
    conversation = Conversation.resume(task.conversation, {})
    conversation.open_questions["sure"] = {}
    return task.asking(conversation)


def while_claimed(step):
    return lambda task: step(task) if task.claim else task


EVENTS = {
    "claim": lambda task: replace(task, claim="runner/run") if task.is_ready else task,
    "progress": while_claimed(partial(Task.progressed, fraction=0.5, message=None)),
    "ask": while_claimed(ask),
    "complete": while_claimed(partial(Task.completed, outcome={"result": 1})),
    "crash": while_claimed(partial(Task.interrupted, has_crashed=True)),
    "answer": lambda task: task.answered({name: {} for name in task.questions}),
    "cancel": Task.cancelled,
}


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([*EVENTS, "claim"])), max_size=40)
)
def test_records_and_indexes_agree_and_in_the_end_nothing_is_left(events):
    with (
        closing(open_store("memory://", "")) as store,
        store.transaction() as rows,
        pytest.MonkeyPatch.context() as patch,
    ):
        table = Table(rows, lambda table, task: task)
        tasks = {key: table.add(new_task(key), {}) for key in "abc"}
        for key, event in events:
            before, tasks[key] = tasks[key], table.change(key, EVENTS[event])
            assert not before.is_final or tasks[key].updated_at == before.updated_at
            assert len(set(tasks[key].used_keys)) == len(tasks[key].used_keys)
            unfinished = sum(not task.is_final for task in tasks.values())
            expected = Counter(
                task=3, due=3, owned=3, request=unfinished, active=int(unfinished > 0)
            )
            expected["ready"] = sum(task.is_ready for task in tasks.values())
            expected["working"] = sum(task.status == "working" for task in tasks.values())
            expected["running"] = sum(bool(task.claim) for task in tasks.values())
            assert Counter(entry.partition("/")[0] for entry, _ in rows.scan()) == +expected
            assert table.active_count("ada") == unfinished

        for seconds in (61, 200):
            later = SimpleNamespace(time=lambda seconds=seconds: time.time() + seconds)
            for module in (table_module, task_module):
                patch.setattr(module, "time", later)
            for entry in table.due(10):
                table.expire_or_purge(key_in(entry))
            unfinished = [key for key, task in tasks.items() if not task.is_final]
            assert seconds > 61 or all(table.get(key).status == "failed" for key in unfinished)
        assert rows.scan() == []


def test_a_task_that_keeps_killing_its_process_is_given_up():
    task = new_task("a")
    for _ in range(MOST_INTERRUPTIONS):
        task = task.interrupted(has_crashed=True)
    assert task.interrupted(has_crashed=False).is_ready
    assert task.interrupted(has_crashed=True).status == "failed"


def test_one_writes_fault_does_not_fail_the_others_in_its_commit():
    numbers = {"a": 1, "b": float("inf"), "c": 3}

    async def write_together(ledger):
        writes = [
            partial(Table.add, task=new_task(key), request={"n": n}) for key, n in numbers.items()
        ]
        await asyncio.gather(*map(ledger.write, writes), return_exceptions=True)
        return [key for key in numbers if await ledger.current(key)]

    with closing(open_store("memory://", "")) as store:
        ledger = Records(store, lambda table, task: task, lambda task: None, lambda *status: None)
        assert asyncio.run(write_together(ledger)) == ["a", "c"]
