"""The job that a child process runs for a custom generator written in Python."""

import io
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import asdict
from functools import partial
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from pydantic_core import to_json

from dockyard.emit.invoke import BadOptions, NoSuchFunction, invoke
from dockyard.emit.positions import using_positions
from dockyard.emit.protocol import Generator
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
        ask = partial(invoke, _load(payload["function"]))
        response = ask(request)
        answer = {"response": to_json(response)}
        watch.allow(payload["seconds"])
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            answer["using_positions"] = using_positions(request, response, ask)
    except BadOptions as error:
        answer = {"bad_options": error.faults}
    except NoSuchFunction as error:
        answer = {"no_such_function": (error.reason, error.hint)}
    except BaseException as error:
        where = where_raised(error, watch.root)
        failure = f"raised {summarize(error, watch.root)}"
        answer = {"failure": failure, "where": where and asdict(where)}
    if refused:
        failure = f"tried to write `{refused[0]}` itself, instead of returning a file"
        answer = {"failure": failure, "where": answer.get("where")}
    sys.stderr.flush()
    yield answer | {"facts": watch.source_facts()}


def _load(reference: str) -> Generator:
    """The function that `module:name` names. Raises `NoSuchFunction`, or what its import does."""
    module, _, name = reference.partition(":")
    try:
        imported = import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise NoSuchFunction(f"there is no module `{module}`", _right_form(module, name)) from None
    found: Generator | None = None
    with suppress(AttributeError):
        found = attrgetter(name)(imported) if name else None
    if not callable(found):
        raise NoSuchFunction(f"`{module}` has no function `{name}`", _right_form(module, name))
    return found


def _right_form(module: str, name: str) -> str:
    """A hint that shows the reference as it was probably meant."""
    is_a_module = any(
        Path(folder, *module.split("."), f"{name}.py").exists() for folder in sys.path
    )
    meant = f"{module}.{name}" if is_a_module else module.removesuffix(".py")
    function = name if module.endswith(".py") else "generate"
    return f"Name a module and a function in it, such as `module: {meant}:{function}`."
