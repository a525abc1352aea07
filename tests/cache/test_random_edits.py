"""Over random edits to a project of many modules, a run with the cache equals one without."""

import os
import random
import shutil
import time

import pytest

from dockyard import replay
from dockyard.base.project import Project
from dockyard.emit.lock import read_lock
from dockyard.resolve.contracts import resolve
from tests.support.projects import ScratchProject

MODULES = "abcdef"
NAMES = ["Item", "Order", "Page", "Error"]
FIELDS = [
    "int = 1",
    "str | None = None",
    "Any = None",
    "Annotated[str, Field(pattern='^q{3}z$')]",
    "list[shared.Party]",
    "dict[shared.Status, int]",
    "shared.Tree | None = None",
    "shared.Box | None = None",
    "Annotated[int, Field(description=os.getenv('HARBOUR_UNIT', 'm').encode().hex())] = 1",
    "Annotated[int, Field(description=open('note.txt').read())] = 1",
]
SHARED = """
import dataclasses, enum
from pydantic import BaseModel
class Status(enum.StrEnum):
    OPEN = "open{0}"
class Party(BaseModel):
    size: int = {0}
class Tree(BaseModel):
    children: list["Tree"]
    party: Party
@dataclasses.dataclass
class Box:
    width: int
"""
PLUGIN = """
from dockyard.plugin import File, Response
def generate(request):
    return Response([File({!r}, " ".join(named.name for named in request.app.types))])
"""


class Editor:
    def __init__(self, root, seed, monkeypatch):
        self.project, self.rng, self.monkeypatch = (
            ScratchProject(root),
            random.Random(seed),
            monkeypatch,
        )
        self.tools = {f"tool_{n}": self._tool() for n in range(9)}
        self.extras = {}
        self.project.write({"harbour/__init__.py": ""})
        for module in MODULES:
            self.edit_contracts(module)
        for edit in (self.edit_shared, self.edit_data, self.edit_plugin, self.edit_handlers):
            edit()
        self._write_manifest()

    def edit_contracts(self, module=None):
        lines = ["import os\nfrom typing import *\nfrom pydantic import *\nfrom . import shared"]
        for name in NAMES:
            lines += [""] * self.rng.randrange(2)
            lines += [f"class {name}(BaseModel):", f'    """{name} {self.rng.randrange(2)}."""']
            lines += (f"    f{n}: {kind}" for n, kind in enumerate(self.rng.sample(FIELDS, 2)))
        self._overwrite(f"harbour/{module or self.rng.choice(MODULES)}.py", "\n".join(lines))

    def edit_shared(self):
        self._overwrite("harbour/shared.py", SHARED.format(self.rng.randrange(10)))

    def edit_data(self):
        self._overwrite("note.txt", f"Note {self.rng.randrange(10)}")

    def edit_variable(self):
        self.monkeypatch.setenv("HARBOUR_UNIT", self.rng.choice(["m", "ft", "km"]))

    def edit_plugin(self):
        self._overwrite("plugin.py", PLUGIN.format(self.rng.choice(["a", "a/b", "b/c/d", "b"])))

    def edit_handlers(self):
        body = self.rng.choice(["return None", "..." + " " * 8, "yield  None"])
        self._overwrite("harbour/handlers.py", f"def handle(*given):\n    {body}\n")

    def edit_tool(self):
        name = f"tool_{self.rng.randrange(11)}"
        if self.rng.random() < 0.3:
            self.tools.pop(name, None)
        else:
            self.tools[name] = self._tool()
        self._write_manifest()

    def edit_generators(self):
        entry = self.rng.choice(
            [
                "{name: names, module: plugin.generate, out: out}",
                "{name: jsonschema, out: schemas}",
                "{name: fixtures, options: {all: true}}",
                "{name: docs}",
            ]
        )
        self.extras[entry] = not self.extras.get(entry)
        self._write_manifest()

    def edit_own_fixture(self):
        text = f'{{"input": {{"f{self.rng.randrange(3)}": 1}}}}'
        self._overwrite(f"fixtures/tool_{self.rng.randrange(11)}/own.json", text)

    def edit_generated_file(self):
        path = self.rng.choice(list(read_lock(self.project.read("dockyard.lock").encode())))
        if self.rng.random() < 0.3 or not (self.project.root / path).is_file():
            (self.project.root / path).unlink(missing_ok=True)
        else:
            self._overwrite(path, self.project.read(path).replace("e", "E", 1))

    def _tool(self):
        def reference():
            return f"harbour.{self.rng.choice(MODULES)}.{self.rng.choice(NAMES)}"

        keys = {"input": reference(), "output": reference(), "description": "Does."}
        return {key: value for key, value in keys.items() if self.rng.random() < 0.8}

    def _write_manifest(self):
        lines = ["name: harbour", "version: 1.0.0", "tools:"]
        for name, keys in self.tools.items():
            lines += [f"  - name: {name}", "    handler: harbour.handlers.handle"]
            lines += (f"    {key}: {value}" for key, value in keys.items())
        lines.append(f"generators: [{', '.join(filter(self.extras.get, self.extras))}]")
        self._overwrite("dockyard.app.yaml", "\n".join(lines))

    def _overwrite(self, path, text):
        """In place, and with the mtime kept. Many edits keep the size too."""
        target = self.project.root / path
        status = target.stat() if target.exists() else None
        self.project.write({path: text.encode()})
        if status:
            os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


EDITS = [edit for name, edit in vars(Editor).items() if name.startswith("edit_")]


def assert_runs_agree(folder, seed, steps, monkeypatch):
    editor = Editor(folder / "cached", seed, monkeypatch)
    cached, plain = editor.project, ScratchProject(folder / "plain")
    assert replay.generate(Project(cached.root)).written
    for step in range(steps):
        # Long enough for the ledger to take in what the last step wrote.
        time.sleep(0.03)
        replay.validate(Project(cached.root))
        edits = editor.rng.sample(EDITS, editor.rng.randint(1, 2))
        for edit in edits:
            edit(editor)
        shutil.rmtree(plain.root, ignore_errors=True)
        shutil.copytree(cached.root, plain.root, ignore=shutil.ignore_patterns(".dockyard"))
        for run in editor.rng.choice([[replay.generate], [replay.validate, replay.generate]]):
            expected = run(Project(plain.root), use_cache=False)
            assert run(Project(cached.root)) == expected, (seed, step, edits)
            assert cached.files() == plain.files(), (seed, step, edits)
        assert not {found.code for found in expected.diagnostics if found.severity == "blocker"}


@pytest.mark.parametrize("per_part", [1, 100])
def test_cached_and_uncached_runs_give_the_same_report_and_files(tmp_path, per_part, monkeypatch):
    monkeypatch.setattr(resolve, "_CONTRACTS_PER_PART", per_part)
    assert_runs_agree(tmp_path, per_part, 12, monkeypatch)
