"""A project and a store that release 0.1.0 made work after one `generate`."""

import json
import shutil
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg
import pytest

from dockyard.runtime.store import open_store
from tests.runtime.servers import PATIENCE, Process, StdioServer
from tests.runtime.yard import approve, get, reaches
from tests.support.projects import ScratchProject, dockyard

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = shutil.copytree(RELEASED / "project", tmp_path_factory.mktemp("released") / "project")
    with Process(root, "-m", "slipway") as outdated:
        assert outdated.process.wait(PATIENCE) == 2
        assert "Run `dockyard generate`" in outdated.stderr
    project = ScratchProject(root)
    project.succeed("generate")
    project.succeed("validate")
    return root


@pytest.mark.parametrize("store", ["default", "sqlite", "postgresql"])
def test_a_waiting_task_its_steps_and_stored_values_are_whole(project, store, request, tmp_path):
    (path := tmp_path / "dockyard/slipway.sqlite3").parent.mkdir()
    with closing(sqlite3.connect(path)) as database:
        database.executescript((RELEASED / "store.sql").read_text(encoding="utf-8"))
        rows = database.execute("SELECT * FROM dockyard_entries").fetchall()
    url = "" if store == "default" else f"sqlite:///{path}"
    if store == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
        with closing(open_store(url, "slipway")) as opened, opened.transaction():
            pass
        with psycopg.connect(url) as database:
            insert = "INSERT INTO dockyard.dockyard_entries VALUES (%s, %s, %s, %s)"
            database.cursor().executemany(insert, rows)
    env = {
        "DOCKYARD_STORE_URL": url,
        "XDG_STATE_HOME": str(tmp_path),
        "PRICE": "99",
        "CLERK": "after",
    }
    (task,) = json.loads(dockyard("tasks", "list", "--json", cwd=project, env=env).stdout)
    with ExitStack() as stack:
        server = stack.enter_context(StdioServer(project, "-m", "slipway", env=env))
        if store == "postgresql":
            stack.enter_context(Process(project, "-m", "slipway", "worker", env=env))
        assert (
            get(server, task["id"])["inputRequests"]["confirm"]["params"]["message"]
            == "Repair for 12.50?"
        )
        approve(server, task["id"])
        bill = reaches(server, task["id"], "completed", "failed")["result"]["structuredContent"]
    assert bill == {"price": "12.50", "quoted_by": ["before"], "stored": {"high": 12}}
