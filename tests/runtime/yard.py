"""Processes of the task project, and the requests of the Tasks extension."""

from collections import Counter
from contextlib import closing

from dockyard.runtime.store import open_store
from tests.runtime.servers import HttpServer, Process, accept, call, eventually, request

TASKS = {"elicitation": {}, "extensions": {"io.modelcontextprotocol/tasks": {}}}
YES = {"confirm": accept(approved=True)}
FINAL = ("completed", "failed", "cancelled")
HURRIED = """
from dockyard.runtime.tasks import engine, runner
engine.UPKEEP_SECONDS, runner.LEASE_SECONDS = 0.1, 2.0
import boatyard.__main__
"""


def replica(root, url, **env):
    return HttpServer(root, "-c", HURRIED, env={"DOCKYARD_STORE_URL": url} | env)


def worker(root, url, **env):
    return Process(root, "-c", HURRIED, "worker", env={"DOCKYARD_STORE_URL": url} | env)


def start(client, tool, **job):
    return client.ask(call(tool, job, capabilities=TASKS))["result"]["taskId"]


def about(method, task_id, **params):
    return request(f"tasks/{method}", {"taskId": task_id, **params}, capabilities=TASKS)


def get(client, task_id):
    return client.ask(about("get", task_id))["result"]


def reaches(client, task_id, *statuses):
    return eventually(lambda: (task := get(client, task_id))["status"] in statuses and task)


def approve(client, task_id):
    assert "result" in client.ask(about("update", task_id, inputResponses=YES))


def tally(ledger):
    """How often each `(job, deed)` is in the handlers' ledger."""
    lines = ledger.read_text().splitlines() if ledger.exists() else []
    return Counter(tuple(line.split()) for line in lines)


def stored(url):
    """How many entries of each kind the tasks have in the store."""
    with closing(open_store(url, "boatyard")) as store, store.transaction() as rows:
        return Counter(key.partition("/")[0] for key, _ in rows.namespace("tasks").scan())
