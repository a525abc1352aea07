"""Scratch projects, driven through the `dockyard` command as a user would drive them."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent


def dockyard(*arguments, cwd, env=None, stdin="", under=()):
    return subprocess.run(
        [*under, sys.executable, "-P", "-m", "dockyard", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )


@dataclass
class ScratchProject:
    root: Path

    def write(self, files):
        """Write `{path: text}`, dedented. Bytes are written as they are."""
        for path, content in files.items():
            target = self.root / path
            target.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            target.write_bytes(dedent(content).lstrip("\n").encode() if is_text else content)
        return self

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def json(self, path):
        return json.loads(self.read(path))

    def replace(self, path, old, new):
        text = self.read(path)
        assert old in text
        (self.root / path).write_bytes(text.replace(old, new).encode())

    def append(self, path, text):
        """Text that opens with a newline is dedented."""
        text = dedent(text) if text.startswith("\n") else text
        (self.root / path).write_bytes((self.read(path) + text).encode())

    def run(self, *arguments, **options):
        return dockyard(*arguments, cwd=self.root, **options)

    def python(self, *arguments):
        """Run a module such as pytest in the project. Returns its exit status and its output."""
        command = [sys.executable, "-m", *arguments]
        finished = subprocess.run(
            command, cwd=self.root, capture_output=True, text=True, check=False
        )
        return finished.returncode, finished.stdout

    def succeed(self, *arguments, **options):
        finished = self.run(*arguments, **options)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return finished

    def diagnostics(self, *arguments, **options):
        finished = self.run(*arguments, "--format", "json", **options)
        assert "Traceback" not in finished.stderr, finished.stderr
        return json.loads(finished.stdout)["diagnostics"]

    def blockers(self, *arguments, **options):
        found = self.diagnostics(*arguments, **options)
        return [diagnostic for diagnostic in found if diagnostic["severity"] == "blocker"]

    def files(self):
        """The bytes of every file, caches apart."""
        return {
            path.relative_to(self.root).as_posix(): path.read_bytes()
            for path in sorted(self.root.rglob("*"))
            if path.is_file() and not {".dockyard", "__pycache__", ".git"} & set(path.parts)
        }


def harbour(root, tools, contracts="", handlers=None, manifest=""):
    """A project in which each tool is `name: (input, output)`, by their names in `contracts`."""
    entries = [
        {"name": name, "description": "A tool."}
        | {
            usage: reference if "." in reference else f"harbour.contracts.{reference}"
            for usage, reference in zip(("input", "output"), types, strict=True)
            if reference
        }
        for name, types in tools.items()
    ]
    listed = "".join(f"  - {json.dumps(entry)}\n" for entry in entries)
    files = {
        "dockyard.app.yaml": f"name: harbour\nversion: 0.1.0\ntools:\n{listed}{dedent(manifest)}",
        "harbour/__init__.py": "",
        "harbour/__main__.py": "from harbour.generated import app\n\napp.run()\n",
        "harbour/contracts.py": contracts,
    }
    if handlers is not None:
        files["harbour/handlers.py"] = handlers
    return ScratchProject(root).write(files)
