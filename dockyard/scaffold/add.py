"""`dockyard add`: declare a tool, an App, a prompt or a resource, and write whatever it lacks."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import dockyard_templates
from dockyard import pipeline
from dockyard.base.codes import report
from dockyard.base.diagnostics import CannotRun
from dockyard.base.project import Project
from dockyard.base.templates import render_template
from dockyard.cache.inputs import Inputs
from dockyard.checks.contract_tests import tested_names
from dockyard.checks.discovery import VIEWS_FOLDER
from dockyard.emit.apply import exclusively
from dockyard.emit.paths import unsafe_because
from dockyard.emit.write import write_files
from dockyard.manifest.edit import add_entry, add_key
from dockyard.manifest.layout import layout_of
from dockyard.manifest.model import Entry, Manifest
from dockyard.manifest.names import dotted, python_name
from dockyard.manifest.parse import read_manifest
from dockyard.resolve.handlers.editing import ModuleEdit
from dockyard.resolve.handlers.modules import Modules
from dockyard.resolve.run import Report, Run
from dockyard.scaffold import web
from dockyard_generators.fixtures.sampler import NoSample, Sampler

Kind = Literal["tool", "app", "prompt", "resource"]

_TEMPLATES = Path(dockyard_templates.__file__).with_name("additions")


def add(project: Project, kind: Kind, name: str, settings: dict[str, str]) -> Report:
    """Declare an entry, write what it lacks, and generate.

    `settings` are manifest keys. If the project then cannot be generated, all is undone.
    """
    with exclusively(project.root), ExitStack() as undo:
        inputs = Inputs(project.root)

        def write(files: dict[str, bytes]) -> list[str]:
            originals = {path: inputs.read(path) for path in files}
            write_files(project.root, files)
            kept = {path: content for path, content in originals.items() if content is not None}
            undo.callback(write_files, project.root, kept, originals.keys() - kept.keys())
            return list(files)

        original = read_manifest(inputs)
        manifest = _declared(original, kind, name, settings)
        edits = dict(manifest.sources.items() - original.sources.items())
        _, entry = _find(manifest, kind, name) or (0, {})
        if kind == "tool":
            edits |= _missing_models(entry, manifest, inputs)
        elif kind == "app":
            edits |= _missing_view(entry, manifest, inputs)
        written = write(edits)
        if kind == "tool":
            written += write(dict(_missing_test(name, Run(project))))
        done = pipeline.generate(run := Run(project))
        run.cache.flush()
        undo.pop_all()
    return replace(done, written=sorted({*written, *done.written}))


def _find(manifest: Manifest, kind: Kind, name: str) -> tuple[int, Entry] | None:
    entries = enumerate(manifest.data.get(f"{kind}s", ()))
    return next(((n, entry) for n, entry in entries if entry[_name_key(kind)] == name), None)


def _name_key(kind: Kind) -> str:
    return "id" if kind == "app" else "name"


def _declared(manifest: Manifest, kind: Kind, name: str, settings: dict[str, str]) -> Manifest:
    """The manifest with the entry, and with each of `settings` in it."""
    if found := _find(manifest, kind, name):
        index, declared = found
        for key, value in settings.items():
            if key not in declared:
                manifest = add_key(manifest, f"{kind}s", index, key, value)
            elif declared[key] != value:
                message = f"the {kind} `{name}` is already declared, with another `{key}`"
                where = manifest.at(f"{kind}s", index, key)
                raise CannotRun(report("project/refused", message, where, "Change it there."))
        return manifest
    stem = f"{manifest.package}.contracts.{_class_stem(name)}"
    defaults = {
        "tool": {"input": f"{stem}Input", "output": f"{stem}Output"},
        "resource": {"uri": f"{manifest.data['name'].replace('_', '-')}://{name}"},
        "app": {"entry": f"{VIEWS_FOLDER}/{name}.svelte"},
    }
    entry = {_name_key(kind): name} | settings | defaults.get(kind, {}) | settings
    return add_entry(manifest, f"{kind}s", entry)


def _missing_view(app: Entry, manifest: Manifest, inputs: Inputs) -> dict[str, bytes]:
    if not app["entry"].endswith(".svelte") or unsafe_because(app["entry"]):
        return {}

    tools = [tool["name"] for _, tool in manifest.entries("tools") if tool.get("ui") == app["id"]]
    files = web.setup_files(manifest.data["name"]) | {
        app["entry"]: web.starter_view(app["id"], tools)
    }
    return {path: content for path, content in files.items() if not inputs.exists(path)}


def _words(name: str) -> list[str]:
    return re.findall(r"[A-Za-z0-9]+", name) or ["tool"]


def _class_stem(name: str) -> str:
    stem = "".join(word[0].upper() + word[1:] for word in _words(name))
    return stem if stem.isidentifier() else f"Tool{stem}"


def _missing_models(tool: Entry, manifest: Manifest, inputs: Inputs) -> dict[str, bytes]:
    modules = Modules(layout_of(manifest, inputs).import_paths, inputs)
    # Without a description in the manifest, the input's docstring is what the model reads.
    summary = f"{' '.join(_words(tool['name'])).capitalize()}."
    edits: dict[str, ModuleEdit] = {}
    for usage in filter(tool.__contains__, ("input", "output")):
        module_name, _, name = dotted(tool[usage]).rpartition(".")
        module = modules.editable(module_name, manifest.package)
        if module and name not in module.bindings and not modules.define(dotted(tool[usage])):
            edit = edits.setdefault(module.path, ModuleEdit(module))
            base = edit.name_for("pydantic.BaseModel")
            template = _TEMPLATES / f"{usage}.py.jinja"
            edit.append(name, render_template(template, name=name, base=base, summary=summary))
    return {path: edit.result() for path, edit in edits.items()}


def _missing_test(name: str, run: Run) -> Iterator[tuple[str, bytes]]:
    manifest = pipeline.parse(run)
    app = pipeline.catalog_of(run, manifest).excerpt([("tool", name)])
    if name in tested_names(app.package_dir, run.inputs):
        return
    [tool] = app.tools
    arguments: dict[str, Any] = {}
    with suppress(NoSample):
        arguments = Sampler(app).sample(tool.input, "typical") if tool.input else {}
    function = stem = python_name(name).lower().strip("_") or "tool"
    while run.inputs.exists(path := f"tests/test_{stem}.py"):
        stem += "_tool"
    content = render_template(
        _TEMPLATES / "test.py.jinja",
        module=layout_of(manifest, run.inputs).generated_module,
        function=function,
        name=name,
        arguments=[(_literal(key), _literal(value)) for key, value in arguments.items()],
    )
    yield path, content.encode()


def _literal(value: Any) -> str:
    """A JSON value as Python source, with the quotes that formatters prefer."""
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_literal(k)}: {_literal(v)}' for k, v in value.items())}}}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
