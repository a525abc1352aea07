"""`dockyard run` and `dockyard call`."""

import json
import shutil
import subprocess
import sys

import pytest

from dockyard.runtime.http.logbook_tokens import find_token
from tests.runtime.servers import (
    PATIENCE,
    SECRET,
    HttpServer,
    Process,
    StdioServer,
    events_in,
    text_of,
    web,
)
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


def test_run_shares_its_port_with_logbook_for_whoever_has_the_token(marina, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    arguments = ["-m", "dockyard", "run", "--addr", "127.0.0.1:0"]
    with HttpServer(marina, *arguments, env={"DOCKYARD_TRANSPORT": ""}) as server:
        printed, bare = server.said(r"Logbook is at (\S+)")[1], f"{server.origin}/obs/v1/stream"
        for url in (bare, f"{bare}?token=", f"{bare}?token=é", printed[:-1]):
            assert web.get(url, headers={"host": "localhost"}).status_code == 401
        found = {"authorization": f"Bearer {find_token(server.port)}"}
        for url, headers in ((printed, {}), (bare, found)):
            with web.stream("GET", url, headers=headers) as stream:
                assert next(events_in(stream.iter_lines()))["payload"]["transport"] == "http"
    assert find_token(server.port) is None


@pytest.mark.parametrize("call_to_serve", ["app.main()", "app.run()"])
def test_the_packages_own_command_line(marina, tmp_path, call_to_serve):
    root = shutil.copytree(marina, tmp_path / "marina")
    (root / "marina/__main__.py").write_text(f"from marina.generated import app\n{call_to_serve}\n")
    for arguments, status, words in (
        (["--help"], 0, "usage: python -m marina"),
        (["--port", "1"], 2, "error"),
        (["worker"], 2, "nothing to do"),
    ):
        with Process(root, "-m", "marina", *arguments) as program:
            assert program.process.wait(PATIENCE) == status
            assert words in program.stderr
    with HttpServer(
        root, "-m", "marina", "--transport", "http", env={"DOCKYARD_TRANSPORT": ""}
    ) as server:
        assert "result" in server.client().call("about")


def test_run_leaves_a_programs_own_arguments_alone(marina, tmp_path):
    root = shutil.copytree(marina, tmp_path / "marina")
    (root / "marina/__main__.py").write_text(
        "import sys\nfrom marina.generated import app\napp.run()"
    )
    with StdioServer(root, "-m", "marina", "worker", "--own") as server:
        assert "result" in server.call("about")
