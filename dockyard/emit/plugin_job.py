"""The job that a child process runs for a custom generator written in Python."""

import io
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import asdict
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from tempfile import gettempdir
from typing import Any

from pydantic_core import to_json

from dockyard.emit.invoke import BadOptions, invoke
from dockyard.emit.positions import using_positions
from dockyard.resolve.child.places import summarize, where_raised
from dockyard.resolve.child.watch import Watch


def run_plugin(payload: dict[str, Any], watch: Watch) -> Iterator[dict[str, Any]]:
    """Call a generator, and yield its response or how it failed."""
    with watch.paused():
        request = pickle.loads(payload["request"])
        scratch = Path(gettempdir())
    refused: list[str] = []

    def refuse_writes(path: str) -> None:
        is_scratch = Path(path).is_relative_to(scratch) or path == os.devnull
        if Path(path).is_relative_to(watch.root) or not is_scratch:
            refused.append(os.path.relpath(path, watch.root))
            raise PermissionError("a generator returns its files, and never writes them itself")

    watch.before_write = refuse_writes
    sys.stdout = sys.stderr
    watch.allow(payload["seconds"])
    answer: dict[str, Any]
    try:
        ask = partial(invoke, resolve_name(payload["function"]))
        response = ask(request)
        answer = {"response": to_json(response)}
        watch.allow(payload["seconds"])
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            answer["using_positions"] = using_positions(request, response, ask)
    except BadOptions as error:
        answer = {"bad_options": error.faults}
    except BaseException as error:
        where = where_raised(error, watch.root)
        failure = f"raised {summarize(error, watch.root)}"
        answer = {"failure": failure, "where": where and asdict(where)}
    if refused:
        failure = f"tried to write `{refused[0]}` itself, instead of returning a file"
        answer = {"failure": failure, "where": answer.get("where")}
    yield answer | {"facts": watch.source_facts()}
