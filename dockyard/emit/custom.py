"""Run a custom generator in a process of its own, so that its failure is only a diagnostic."""

import os
from shutil import which
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json, to_json

from dockyard.base.process import how_it_ended, last_words, started
from dockyard.cache.inputs import Inputs
from dockyard.emit.invoke import BadOptions
from dockyard.emit.selection import Selected
from dockyard.plugin import Request, Response
from dockyard.resolve.child.jobs import Jobs
from dockyard.resolve.child.places import where_it_died
from dockyard_schema.basics import Position
from dockyard_schema.problems import format_path

_LARGEST_RESPONSE_BYTES = 256 * 1024 * 1024


class GeneratorFailure(Exception):
    def __init__(self, what: str, stderr: str = "", where: Position | None = None) -> None:
        super().__init__(what)
        self.stderr = stderr
        self.where = where


def run_function(
    selected: Selected, request: Request[Any], import_paths: list[str], inputs: Inputs
) -> Response:
    payload = {
        "function": selected.function,
        "request": to_json(request).decode(),
        "seconds": selected.timeout_seconds,
    }
    with Jobs(inputs.root, "dockyard.emit.plugin_job:run_plugin") as jobs:
        jobs.start(import_paths, [payload])
        [outcome] = jobs.outcomes()
    if death := outcome.death:
        what = _too_slow(selected) if death.timed_out else death.how
        raise GeneratorFailure(what, death.stderr, where_it_died(death.dump, inputs.root))
    [answer] = outcome.results
    for facts in (*(outcome.facts or ()), answer["facts"]):
        inputs.adopt(facts)
    inputs.is_volatile |= outcome.facts is None
    if "bad_options" in answer:
        raise BadOptions(answer["bad_options"])
    if "failure" in answer:
        where = answer["where"] and Position(**answer["where"])
        raise GeneratorFailure(answer["failure"], where=where)
    return read_response(answer["response"])


def run_command(selected: Selected, request: Request[Any], inputs: Inputs) -> Response:
    # Nothing tells what another program has read.
    inputs.is_volatile = True
    name, *arguments = selected.command or [""]
    program = os.fspath(inputs.root / name) if "/" in name else which(name) or name
    try:
        with started([program, *arguments], to_json(request), inputs.root) as process:
            status = process.wait(selected.timeout_seconds, _LARGEST_RESPONSE_BYTES)
            stderr = last_words(process.stderr)
            if process.overran:
                raise GeneratorFailure(f"wrote over {_LARGEST_RESPONSE_BYTES >> 20} MiB")
            if process.timed_out or status:
                what = _too_slow(selected) if process.timed_out else how_it_ended(status)
                raise GeneratorFailure(what, stderr)
            process.stdout.seek(0)
            return read_response(process.stdout.read(), stderr)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise GeneratorFailure(f"could not start `{name}`: {reason}") from None


def read_response(encoded: bytes, stderr: str = "") -> Response:
    try:
        response = TypeAdapter(Response).validate_json(encoded)
    except ValidationError as error:
        fault = error.errors()[0]
        inside = f" at `{format_path(fault['loc'])}`" if fault["loc"] else ""
        raise GeneratorFailure(
            f"gave a malformed response{inside}: {fault['msg']}", stderr
        ) from None
    # Taken for "no files", a misspelt key would delete all that the generator wrote before.
    if response == Response() and not from_json(encoded).keys() & {"files", "diagnostics"}:
        raise GeneratorFailure("gave a malformed response: it has no `files`", stderr)
    return response


def _too_slow(selected: Selected) -> str:
    return f"did not finish within its `timeout_millis` ({selected.timeout_seconds * 1000:g})"
