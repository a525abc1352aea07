"""The official conformance suite and the official TypeScript client, against `project`."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from tests.runtime.balancer import RoundRobin
from tests.runtime.servers import LEGACY, MODERN, HttpServer
from tests.support.programs import need
from tests.support.projects import ScratchProject

HERE = Path(__file__).parent
PROJECT = ScratchProject(HERE / "project")
SUITE = HERE / "node_modules" / "@modelcontextprotocol" / "conformance"
TASKS = [
    "tasks-capability-negotiation",
    "tasks-dispatch-and-envelope",
    "tasks-lifecycle",
    "tasks-mrtr-composition",
    "tasks-mrtr-input",
    "tasks-request-headers",
    "tasks-request-state-removal",
    "tasks-required-task-error",
    "tasks-wire-fields",
]
ALSO_PASSED = {
    LEGACY: ["server-session-lifecycle"],
    MODERN: ["http-header-validation", "http-custom-header-server-validation", *TASKS],
}


@pytest.fixture(scope="module")
def node():
    """Node 22, which the suite needs, comes with `npm install` in this folder."""
    return need("node", HERE / "node_modules" / "node" / "bin")


@pytest.fixture(scope="module", params=[1, 2], ids=["one process", "two in turn"])
def server(request, tmp_path_factory):
    env = {"DOCKYARD_STORE_URL": f"sqlite:///{tmp_path_factory.mktemp('store')}/store.db"}
    with ExitStack() as stack:
        servers = []
        for _ in range(request.param):
            servers.append(
                stack.enter_context(HttpServer(PROJECT.root, "-m", "conformance", env=env))
            )
            # The suite leaves minute-long tasks behind, which a drain would wait for.
            stack.callback(servers[-1].process.kill)
        yield servers[0] if len(servers) == 1 else stack.enter_context(RoundRobin(servers))


def test_the_project_is_valid_and_uses_only_the_public_api():
    PROJECT.succeed("validate")
    sources = "".join(path.read_text() for path in PROJECT.root.glob("conformance/*.py"))
    imported = re.findall(r"(?m)^(?:from|import) ((?:dockyard|mcp)\S*)", sources)
    assert set(imported) == {"dockyard"}


@pytest.mark.parametrize(("version", "count"), [(LEGACY, 30), (MODERN, 37)])
def test_every_required_scenario_passes(node, server, version, count, tmp_path):
    """The suite's exit status is not enough, so each scenario is judged by its `checks.json`."""
    required = yaml.safe_load((SUITE / "requirements" / f"{version}.yaml").read_bytes())["server"]
    command = [node, SUITE / "dist" / "index.js", "server", "--url", server.url]
    subprocess.run([*command, "--requirements", version, "-o", tmp_path], timeout=300, check=False)

    faults = {}
    for scenario in required + ALSO_PASSED[version]:
        (report,) = tmp_path.glob(f"server-{scenario}-[0-9][0-9][0-9][0-9]-*/checks.json")
        checks = json.loads(report.read_bytes())
        bad = [check for check in checks if check["status"] in ("FAILURE", "WARNING")]
        if bad or not any(check["status"] == "SUCCESS" for check in checks):
            faults[scenario] = [check.get("errorMessage") for check in bad]
    assert (len(required), faults) == (count, {})


@pytest.mark.parametrize(
    ("transport", "server"), [("stdio", 1), ("http", 1), ("http", 2)], indirect=["server"]
)
@pytest.mark.parametrize(("mode", "version"), [("legacy", LEGACY), ("auto", MODERN)])
def test_the_typescript_client_lists_and_calls(node, server, transport, mode, version):
    target = server.url if transport == "http" else sys.executable
    env = os.environ | {"DOCKYARD_STORE_URL": "memory://"}
    command = [node, HERE / "client.mjs", mode, target]
    seen = json.loads(subprocess.check_output(command, cwd=PROJECT.root, env=env, timeout=120))
    declared = yaml.safe_load(PROJECT.read("dockyard.app.yaml"))["tools"]
    assert seen == {
        "version": version,
        "tools": [tool["name"] for tool in declared],
        "sum": {"total": 3},
        "refused": True,
        "asked": "Hello, Ada!",
    }


@pytest.mark.parametrize(("mode", "version"), [("legacy", LEGACY), ("auto", MODERN)])
def test_the_official_tasks_client_drives_both_wires(node, server, mode, version):
    command = [node, HERE / "tasks.mjs", mode, server.url]
    assert json.loads(subprocess.check_output(command, timeout=30)) == {
        "protocolVersion": version,
        "computed": ["task", "completed", "Computed it."],
        "asked": ["task", "completed", "Ada said True."],
        "cancelled": ["task", "cancelled", None],
        "crashed": ["task", "failed", None],
    }
