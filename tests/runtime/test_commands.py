"""`dockyard run` and `dockyard call`."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.runtime.servers import SECRET, HttpServer, StdioServer, events_in, text_of, web
from tests.support.projects import ScratchProject, dockyard


@pytest.fixture
def call(marina, tmp_path):
    def call(*arguments, **options):
        env = {"DOCKYARD_STORE_URL": f"sqlite:///{tmp_path}/store.db"} | options.pop("env", {})
        return dockyard("call", *arguments, cwd=marina / "data", env=env, **options)

    return call


def test_call_prints_the_output_and_nothing_else_on_stdout(call):
    finished = call("greet", "-", stdin='{"name": "Åsa"}')
    assert (finished.returncode, json.loads(finished.stdout)) == (0, {"greeting": "Hello, Åsa!"})
    assert call("noisy").stdout == "done\n"


def test_call_writes_to_a_file_while_stderr_is_a_pipe(marina, tmp_path):
    command = [sys.executable, "-m", "dockyard", "call", "noisy"]
    with (tmp_path / "out").open("wb") as out:
        finished = subprocess.run(
            command, cwd=marina, stdout=out, stderr=subprocess.PIPE, check=False
        )
    assert (tmp_path / "out").read_text() == "done\n", finished.stderr


def test_call_exits_with_1_on_a_tool_error(call):
    finished = call("greet", '{"nmae": "Ada"}')
    assert (finished.returncode, finished.stdout) == (1, "")
    assert "did you mean `name`?" in finished.stderr


def test_call_shows_a_handlers_traceback_from_the_handler_on(call):
    finished = call("misbehave", '{"how": "raise"}')
    assert finished.returncode == 1
    assert f"RuntimeError: {SECRET}" in finished.stderr
    assert "handlers.py" in finished.stderr.partition("Traceback")[2].splitlines()[1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["greet", "{name: Ada}"], "not JSON: key must be a string at line 1 column 2"),
        (["greet", "[]"], "not a JSON object"),
        (["gret"], "Did you mean `greet`?"),
        (["haggle", '{"prices": [1]}'], "Type the answer, or give it with --answers."),
        (["haggle", '{"prices": [1]}', "--answers", '{"price": true}'], "must be a flat object"),
    ],
)
def test_call_explains_a_mistake(call, arguments, words):
    finished = call(*arguments)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert words in finished.stderr
    assert "Traceback" not in finished.stderr


def test_call_answers_questions_and_uses_the_real_store(call, tmp_path):
    arguments = json.dumps({"ledger": str(tmp_path / "ledger")})
    finished = call("book", arguments, "--answers", '{"confirm": {"approved": true}}')
    call_id = json.loads(finished.stdout)["call_id"]
    assert call_id.encode() in (tmp_path / "store.db").read_bytes()


def test_call_reports_a_lifespan_that_fails(call):
    finished = call("about", env={"MARINA_FAILS_TO_OPEN": "1"})
    assert finished.returncode == 2
    assert "the gate is jammed" in finished.stderr


@pytest.mark.parametrize(
    ("path", "text", "words"),
    [
        ("marina/__init__.py", "1 / 0", "ZeroDivisionError"),
        ("marina/generated/descriptor.json", "<<<<<<<", "Run `dockyard generate`"),
    ],
)
def test_run_explains_a_project_that_cannot_be_loaded(marina, tmp_path, path, text, words):
    project = ScratchProject(shutil.copytree(marina, tmp_path / "copy")).write({path: text})
    finished = project.run("run")
    assert finished.returncode == 2
    assert words in finished.stderr
    assert "Traceback" not in finished.stderr


def test_run_keeps_even_unbuffered_prints_at_import_off_the_wire(marina):
    with StdioServer(marina.parent, "-u", "-m", "dockyard", "run", "--dir", marina) as server:
        assert text_of(server.call("noisy")) == "done"


def test_the_transport_flag_wins_over_the_environment(marina):
    arguments = ["-m", "dockyard", "run", "--transport", "http"]
    with HttpServer(marina, *arguments, env={"DOCKYARD_TRANSPORT": "stdio"}) as server:
        assert web.get(f"{server.origin}/healthz").status_code == 200


def test_run_shares_its_port_with_logbook(marina):
    arguments = ["-m", "dockyard", "run", "--addr", "127.0.0.1:0"]
    with (
        HttpServer(marina, *arguments, env={"DOCKYARD_TRANSPORT": ""}) as server,
        web.stream("GET", f"{server.origin}/obs/v1/stream") as stream,
    ):
        assert next(events_in(stream.iter_lines()))["payload"]["transport"] == "http"
