"""Tasks a second and the latency of a poll, beside FastMCP's tasks on their default backend."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from importlib.util import find_spec
from statistics import median

import pytest

from dockyard.runtime.store import open_store
from dockyard.runtime.tasks.task import key_of
from tests.benchmarks.runtime.peers import HttpPeer
from tests.benchmarks.runtime.tables import header, row
from tests.runtime.servers import Process, call
from tests.runtime.yard import TASKS, about
from tests.support.projects import ScratchProject

CLIENTS = 8
TASKS_A_CLIENT = 100
POLLS = 1000
STORED = (100, 100_000)

FILES = {
    "dockyard.app.yaml": """
        name: jobs
        version: 1.0.0
        tools:
          - {name: job, description: Do nothing., task_support: required}
    """,
    "jobs/__init__.py": "",
    "jobs/__main__.py": "from jobs.generated import app\n\napp.run()\n",
    "jobs/handlers.py": 'async def job() -> str:\n    return "done"\n',
    "on_fastmcp.py": """
        import os, uvicorn
        from fastmcp import FastMCP
        from fastmcp_tasks import TasksExtension

        server = FastMCP("jobs")
        server.add_extension(TasksExtension(concurrency=128))

        @server.tool(task=True)
        async def job() -> str:
            return "done"

        uvicorn.run(server.http_app(json_response=True, stateless_http=True), log_level="warning",
                    port=int(os.environ["DOCKYARD_HTTP_ADDR"].partition(":")[2]))
    """,
}


def run_tasks(connection, count):
    """Create them all, then poll each to its end. Gives the last one's id."""
    ids = [connection.result(call("job", capabilities=TASKS))["taskId"] for _ in range(count)]
    for task_id in ids:
        while (task := connection.result(about("get", task_id)))["status"] == "working":
            time.sleep(0.01)
        assert task["result"]["content"][0]["text"] == "done"
    return ids[-1]


def tasks_a_second(peer):
    connections, start = [peer.another() for _ in range(CLIENTS)], time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as threads:
        list(threads.map(run_tasks, connections, [TASKS_A_CLIENT] * CLIENTS))
    return CLIENTS * TASKS_A_CLIENT / (time.perf_counter() - start)


def poll_microseconds(peer, task_id):
    send, times = peer.another().sender(about("get", task_id)), []
    for _ in range(POLLS):
        start = time.perf_counter()
        send()
        times.append(time.perf_counter() - start)
    return median(times) * 1e6


def store_copies(url, task_id, count):
    """Through the store, since running 100,000 tasks would take minutes."""
    with closing(open_store(url, "jobs")) as store, store.transaction() as rows:
        tasks, key = rows.namespace("tasks"), key_of(task_id)
        entries = [(entry, value) for entry, value in tasks.scan() if entry.endswith(key)]
        for number in range(count):
            for entry, value in entries:
                tasks.put(entry.replace(key, key_of(str(number))), value)


def measure(name, root, module, url=None):
    env = {"DOCKYARD_STORE_URL": url} if url else {}
    with ExitStack() as stack:
        if name.endswith("worker"):
            stack.enter_context(Process(root, "-m", module, "worker", env=env)).said("Running")
        peer = stack.enter_context(HttpPeer(root, module, env))
        task_id = run_tasks(peer, STORED[0])
        few, rate, many = poll_microseconds(peer, task_id), tasks_a_second(peer), "not measured"
        if url:
            store_copies(url, task_id, STORED[1] - STORED[0] - CLIENTS * TASKS_A_CLIENT)
            many = f"{poll_microseconds(peer, task_id):,.0f}"
    row(name, f"{rate:,.0f}", f"{few:,.0f}", many)


def print_tasks(root):
    ScratchProject(root).write(FILES).succeed("generate")
    header("Tasks over HTTP", "Tasks/s", *(f"Poll µs, {count:,} stored" for count in STORED))
    measure("Dockyard, SQLite", root, "jobs", f"sqlite:///{root}/store.db")
    if find_spec("fastmcp_tasks"):
        measure("FastMCP, in memory", root, "on_fastmcp")
    try:
        from tests.runtime.postgres import Postgres

        postgres = Postgres()
    except (ImportError, pytest.skip.Exception):
        print("PostgreSQL is missing")
        return
    with postgres:
        measure("Dockyard, PostgreSQL and one worker", root, "jobs", postgres.new_database())
