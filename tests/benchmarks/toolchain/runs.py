"""The commands that are timed. Each checks, off the clock, that it really did its work."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.toolchain import shapes, workload

NODE_PROGRAMS = Path(__file__).parents[1] / "node_modules" / ".bin"
PYTHON_PROGRAMS = sysconfig.get_path("scripts")
TYPESCRIPT = "web/src/generated/contracts.ts"
_BYTES_IN_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident size of the command's largest process."""


def measure(*command, cwd, **environment):
    # Every program gets to keep its bytecode, as an installed one has it.
    environment["PYTHONDONTWRITEBYTECODE"] = ""
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, env=os.environ | environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        assert process.returncode == 0, output.read(4000).decode(errors="replace")
    return Cost(seconds, usage.ru_maxrss * _BYTES_IN_RSS_UNIT / 1e6)


def program(name, folder=PYTHON_PROGRAMS):
    return shutil.which(name, path=folder) or sys.exit(f"{name} is not installed: run `make bench`")


class Runs:
    """The runs at one size, each in a folder of its own under `root`."""

    def __init__(self, root, tools):
        self._root, self._tools = root, tools
        self._project = root / "dockyard"
        self._edits = 0
        self._models = [name for tool in range(tools) for name in workload.models_of(tool)]

    def cold_generate(self):
        """From sources alone: no cache, no bytecode and no generated file."""
        _start_afresh(self._project, workload.dockyard_project(self._tools))
        cost = measure(program("dockyard"), "generate", cwd=self._project)
        self._assert_declared(self._project / TYPESCRIPT)
        assert len(list(self._project.glob("bench/generated/schemas/*.json"))) == len(self._models)
        assert len(list(self._project.glob("fixtures/*/happy.generated.json"))) == self._tools
        assert (
            f"tool_{self._tools - 1}" in (self._project / "bench/generated/registry.py").read_text()
        )
        return cost

    def generate_after_edit(self):
        self._edits += 1
        added = f"added_{self._edits}"
        module = self._project / "bench/contracts/part0.py"
        field = f'    {added}: int = Field(0, description="New.")\n'
        module.write_text(module.read_text().replace("    query_0:", f"{field}    query_0:"))
        cost = measure(program("dockyard"), "generate", cwd=self._project)
        schema = (self._project / "bench/generated/schemas/tool_0.input.json").read_text()
        assert added in json.loads(schema)["properties"]
        assert added in (self._project / TYPESCRIPT).read_text()
        return cost

    def edit_with_custom_generator(self):
        """The same edit, with an incremental `module` generator listed, which is then removed."""
        manifest = self._project / "dockyard.app.yaml"
        plain = manifest.read_text()
        manifest.write_text(plain + workload.GENERATOR_ENTRY)
        (self._project / "pages.py").write_text(workload.GENERATOR)
        measure(program("dockyard"), "generate", cwd=self._project)
        self.generate_after_edit()
        cost = self.generate_after_edit()
        assert f"added_{self._edits}" in (self._project / "pages/tools.md").read_text()
        manifest.write_text(plain)
        measure(program("dockyard"), "generate", cwd=self._project)
        return cost

    def first_validate(self):
        """The first `validate` after `generate`, which may have checks left to run."""
        return measure(program("dockyard"), "validate", cwd=self._project)

    def unchanged_validate(self):
        """A later one, with nothing changed since."""
        return self.first_validate()

    def assert_validate_can_fail(self):
        (self._project / "bench/generated/schemas/tool_0.output.json").write_text("{}")
        command = [program("dockyard"), "validate"]
        finished = subprocess.run(command, cwd=self._project, capture_output=True, check=False)
        assert finished.returncode == 1
        assert b"tool_0.output.json" in finished.stdout + finished.stderr

    def add(self):
        cost = measure(program("dockyard"), "add", "tool", "added", cwd=self._project)
        assert (self._project / "bench/generated/schemas/added.input.json").exists()
        return cost

    def breaking(self):
        identity = "-c", "user.name=bench", "-c", "user.email=bench@example.com"
        for step in (["init"], ["add", "."], [*identity, "commit", "--message", "Start"]):
            subprocess.run(["git", *step], cwd=self._project, capture_output=True, check=True)
        self.generate_after_edit()
        return measure(program("dockyard"), "breaking", "--against", "HEAD", cwd=self._project)

    def help(self):
        return measure(program("dockyard"), "--help", cwd=self._project)

    def pydantic2ts(self):
        folder = self._root / "pydantic2ts"
        cost = pydantic2ts(folder, workload.contract_files(self._tools))
        self._assert_declared(folder / "out.ts")
        return cost

    def protoc(self):
        folder, files = self._root / "protoc", workload.proto_files(self._tools)
        _start_afresh(folder, files)
        command = program("python-grpc-tools-protoc"), "-I.", "--python_out=.", "--pyi_out=."
        cost = measure(*command, *files, cwd=folder)
        assert len(list(folder.glob("*_pb2.py"))) == len(files)
        stubs = "".join(path.read_text() for path in folder.glob("*_pb2.pyi"))
        assert stubs.count("\nclass Tool") == len(self._models)
        return cost

    def _assert_declared(self, typescript):
        assert typescript.read_text().count("\nexport interface Tool") >= len(self._models)
        assert f"interface {self._models[-1]} " in typescript.read_text()


def pydantic2ts(folder, contracts):
    """It keeps the bytecode of earlier rounds, which is in its favour."""
    if not folder.exists():
        _start_afresh(folder, workload.pydantic_package(contracts))
    (folder / "out.ts").unlink(missing_ok=True)
    path = os.pathsep.join(
        [str(Path(program("json2ts", NODE_PROGRAMS)).parent), os.environ["PATH"]]
    )
    command = program("pydantic2ts"), "--module", "bench.contracts", "--output", "out.ts"
    return measure(*command, cwd=folder, PYTHONPATH=str(folder), PATH=path)


def costs_of_shape(root, files, contracts):
    """A cold `generate`, the peer, and `generate` after an edit to the first module."""
    project = root / "dockyard"
    _start_afresh(project, shapes.as_project(files, contracts))
    cold = measure(program("dockyard"), "generate", cwd=project)
    assert len(list(project.glob("bench/generated/schemas/*.json"))) == 2 * len(contracts)
    peer = pydantic2ts(root / "pydantic2ts", files)
    assert contracts[-1][0].rpartition(".")[2] in (root / "pydantic2ts/out.ts").read_text()
    with (project / "bench/contracts/part0.py").open("a") as module:
        module.write("    added: int = 0\n")
    edited = measure(program("dockyard"), "generate", cwd=project)
    assert "added" in (project / TYPESCRIPT).read_text()
    return cold, peer, edited


def _start_afresh(folder, files):
    shutil.rmtree(folder, ignore_errors=True)
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
