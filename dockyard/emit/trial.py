"""Run one generator function on a project, for its author's tests."""

from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from dockyard import pipeline
from dockyard.base.project import find_project
from dockyard.emit.gather import Gathering
from dockyard.emit.invoke import invoke
from dockyard.emit.selection import Selected
from dockyard.plugin import File, Generator, Response
from dockyard.resolve.run import Run
from dockyard_schema.ir import App

_OUT = "generated"


def trial_run(generator: Generator, folder: Path, options: dict[str, Any]) -> Response:
    run = Run(find_project(folder), use_cache=False)
    manifest = pipeline.parse(run)
    # Plain data, as a generator in a process of its own gets it.
    app = TypeAdapter(App).validate_json(to_json(pipeline.resolve(run, manifest).app))
    gathering = Gathering(manifest, app, [], run.inputs)
    name = getattr(generator, "__name__", "generator")
    gathering.collect(Selected(name, _OUT, options=options), partial(invoke, generator))
    files = [
        File(path.removeprefix(f"{_OUT}/"), planned.content.decode())
        for path, planned in gathering.files.items()
    ]
    return Response(files, gathering.diagnostics)
