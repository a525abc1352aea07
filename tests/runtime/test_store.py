"""One suite for every driver, and then what only a file can show."""

import asyncio
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dockyard.runtime import CannotServe
from dockyard.runtime.store import StoreError, open_store, postgres, sqlite

keys = st.text(st.sampled_from("ab/%_\0'é\U0010ffff"), max_size=3)
values = st.none() | st.integers() | st.text() | st.lists(st.floats(-9, 9), max_size=2)
_namespaces = count()
shared = pytest.mark.parametrize("url", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def url(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return {"memory": "memory://", "sqlite": f"sqlite:///{tmp_path}/store.db"}[request.param]


@pytest.fixture
def store(url):
    with closing(open_store(url, "marina")) as store:
        yield store


@pytest.fixture
def file(tmp_path):
    return tmp_path / "state" / "store.db"


def increment(transaction):
    transaction.put("count", transaction.get("count", 0) + 1)


def read_all(url, server_name=""):
    with closing(open_store(url, server_name)) as store:
        return asyncio.run(store.scan())


@given(st.lists(st.tuples(st.booleans(), keys, values)), keys, st.none() | keys, st.integers(0, 9))
def test_it_behaves_as_a_sorted_dict(store, changes, prefix, after, limit):
    model = {}
    with store.namespace(str(next(_namespaces))).transaction() as transaction:
        for is_put, key, value in changes:
            if is_put:
                transaction.put(key, value)
                model[key] = value
            else:
                assert transaction.delete(key) == (key in model)
                model.pop(key, None)
            assert transaction.get(key, "absent") == model.get(key, "absent")
        assert transaction.scan() == sorted(model.items())
        wanted = [key for key in sorted(model) if key.startswith(prefix)]
        wanted = [key for key in wanted if after is None or key > after][:limit]
        assert [key for key, _ in transaction.scan(prefix, after=after, limit=limit)] == wanted


def test_no_namespace_reaches_into_another(store):
    paths = [[], [""], ["a"], ["a", "b"], ["a/b"], ["a%2Fb"], ["a", ""], ["a/"]]
    with store.transaction() as root:
        places = [root for _ in paths]
        for number, path in enumerate(paths):
            for name in path:
                places[number] = places[number].namespace(name)
            places[number].put("b/key", number)
        assert [place.scan() for place in places] == [[("b/key", n)] for n in range(len(paths))]


def test_a_transaction_that_raises_changes_nothing(store):
    asyncio.run(store.put("kept", 1))
    with pytest.raises(ValueError, match="JSON"), store.transaction() as transaction:
        transaction.delete("kept")
        transaction.namespace("other").put("added", 2)
        transaction.put("bad", float("nan"))
    assert asyncio.run(store.scan()) == [("kept", 1)]
    assert asyncio.run(store.namespace("other").get("added")) is None


def test_a_value_expires(store):
    asyncio.run(store.put("old", 1, ttl_seconds=-1))
    asyncio.run(store.put("new", 2, ttl_seconds=3600))
    assert asyncio.run(store.scan()) == [("new", 2)]
    assert not asyncio.run(store.delete("old"))


def test_concurrent_transactions_lose_no_update(store):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda _: asyncio.run(store.transact(increment)), range(80)))
    assert asyncio.run(store.get("count")) == 80


def test_it_works_while_handlers_fill_the_loops_own_threads(store):
    async def use():
        release = threading.Event()
        blocked = [asyncio.create_task(asyncio.to_thread(release.wait)) for _ in range(40)]
        await asyncio.sleep(0)
        try:
            await asyncio.wait_for(store.put("key", 1), 30)
        finally:
            release.set()
            await asyncio.wait(blocked)
        return await store.get("key")

    assert asyncio.run(use()) == 1


def test_misuse_is_an_error_rather_than_a_deadlock(store):
    async def on_the_loop():
        with store.transaction():
            pass

    with pytest.raises(RuntimeError, match="would block"):
        asyncio.run(on_the_loop())
    with pytest.raises(TypeError, match="plain function"):
        asyncio.run(store.transact(asyncio.sleep))
    with store.transaction() as outer, pytest.raises(RuntimeError, match="nest"):
        store.transaction().__enter__()
    with pytest.raises(RuntimeError, match="has ended"):
        outer.put("late", 1)


@shared
def test_processes_that_start_together_share_one_new_store(url):
    script = f"""
from dockyard.runtime.store import open_store
store = open_store({url!r}, "")
input()
for _ in range(25):
    with store.transaction() as transaction:
        transaction.put("count", transaction.get("count", 0) + 1)
store.close()
"""
    processes = [subprocess.Popen([sys.executable, "-c", script], stdin=-1) for _ in range(4)]
    for process in processes:
        with process.stdin:
            process.stdin.write(b"\n")
    assert [process.wait() for process in processes] == [0] * 4
    assert read_all(url) == [("count", 100)]


@pytest.mark.skipif(sys.platform != "linux", reason="the state folder is set by XDG_STATE_HOME")
def test_the_default_file_is_private_and_made_on_first_use(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with closing(open_store(None, "marina")) as store:
        assert not list(tmp_path.iterdir())
        asyncio.run(store.put("key", 1))
        modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.glob("dockyard/*")}
    assert "marina.sqlite3" in modes
    assert set(modes.values()) == {0o600}


def test_expired_values_leave_the_file(file):
    for ttl_seconds in (-1, 3600):
        with closing(open_store(f"sqlite:///{file}", "")) as store:
            asyncio.run(store.put(str(ttl_seconds), 1, ttl_seconds=ttl_seconds))
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("SELECT key FROM dockyard_entries").fetchall() == [(b"3600",)]


@shared
def test_servers_that_share_a_database_do_not_share_values(store, url):
    asyncio.run(store.put("key", 1))
    assert (read_all(url, "marina"), read_all(url, "boatyard")) == ([("key", 1)], [])


@shared
def test_migrations_go_forward_once_and_whole_and_never_back(store, url, monkeypatch):
    asyncio.run(store.put("count", 1))
    driver = sqlite if url.startswith("sqlite") else postgres
    released, appending = driver.MIGRATIONS, "UPDATE dockyard_entries SET value = value || '0'"

    monkeypatch.setattr(driver, "MIGRATIONS", [*released, [appending, "NOT SQL"]])
    with pytest.raises(StoreError, match="syntax"):
        read_all(url)
    monkeypatch.setattr(driver, "MIGRATIONS", [*released, [appending]])
    assert read_all(url, "marina") == read_all(url, "marina") == [("count", 10)]
    monkeypatch.undo()
    with pytest.raises(StoreError, match="a newer Dockyard wrote it"):
        read_all(url)


def test_a_file_that_is_no_store_is_named_and_left_alone(tmp_path):
    (file := tmp_path / "notes.txt").write_text("Not a database. " * 20)
    with pytest.raises(StoreError, match=r"notes\.txt"):
        read_all(f"sqlite:///{file}")
    assert file.read_text() == "Not a database. " * 20


@pytest.mark.parametrize("url", ["mysql://ada:swordfish@localhost", "postgresql://a:swordfish@["])
def test_a_bad_url_is_refused_without_quoting_its_password(url):
    with pytest.raises(CannotServe, match="DOCKYARD_STORE_URL") as raised:
        open_store(url, "marina")
    assert "swordfish" not in str(raised.value)


def test_a_file_that_turns_out_corrupt_is_a_store_error(tmp_path):
    url = f"sqlite:///{tmp_path}/store.db"
    with closing(open_store(url, "yard")) as store, store.transaction() as rows:
        for number in range(500):
            rows.put(str(number), "x" * 100)
    whole = (tmp_path / "store.db").read_bytes()
    (tmp_path / "store.db").write_bytes(whole[:-20480] + b"\xff" * 20480)
    with (
        closing(open_store(url, "yard")) as store,
        pytest.raises(StoreError, match="SQLite failed"),
    ):
        asyncio.run(store.scan())
