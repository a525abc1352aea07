"""The three ways to run a generator: in this process, in a child process, or as a command."""

import os
import pickle
import sys
from functools import partial
from pkgutil import resolve_name
from shutil import which
from typing import IO, Any

from pydantic_core import to_json

from dockyard.base.process import how_it_ended, last_words, started
from dockyard.cache.inputs import Inputs
from dockyard.emit.driver import Answer, Ask
from dockyard.emit.invoke import BadOptions, GeneratorFailure, NoSuchFunction, invoke
from dockyard.emit.positions import using_positions
from dockyard.emit.protocol import Generator, Request, Response
from dockyard.emit.responses import read_response
from dockyard.emit.selection import Selected
from dockyard.resolve.child.jobs import Jobs
from dockyard.resolve.child.places import where_it_died
from dockyard.resolve.run import Run
from dockyard_schema.basics import Position

_LARGEST_RESPONSE_BYTES = 256 * 1024 * 1024
_PLUGIN_JOB = "dockyard.emit.plugin_job:run_plugin"


def runner_for(selected: Selected, import_paths: list[str], run: Run, *, soon: bool) -> Ask:
    """The function that runs a generator. With `soon`, its process starts loading now."""
    if selected.command:
        return partial(_run_command, selected, run.inputs)
    if selected.is_built_in:
        return partial(run_here, resolve_name(selected.function))
    waiting = [run.jobs(_PLUGIN_JOB)] if soon else []
    for jobs in waiting:
        jobs.warm_up()

    def ask(request: Request[Any]) -> Answer:
        with waiting.pop() if waiting else run.jobs(_PLUGIN_JOB) as jobs:
            return _run_in_child(selected, import_paths, jobs, request)

    return ask


def run_here(generator: Generator, request: Request[Any]) -> Answer:
    """Run a generator in this process. A built-in reads no file, and writes no position in one."""
    return Answer(invoke(generator, request), {})


def _run_in_child(
    selected: Selected, import_paths: list[str], jobs: Jobs, request: Request[Any]
) -> Answer:
    payload = {
        "function": selected.function,
        "request": pickle.dumps(request),
        "seconds": selected.timeout_seconds,
    }
    jobs.start(import_paths, [payload])
    [outcome] = jobs.outcomes()
    if crash := outcome.crash:
        what = _too_slow(selected) if crash.timed_out else crash.how
        raise GeneratorFailure(what, crash.stderr, where_it_died(crash.dump, jobs.root))
    with jobs.printed(0).open("rb") as printed:
        _pass_on(printed, selected)
    [answer] = outcome.results
    if "no_such_function" in answer:
        raise NoSuchFunction(*answer["no_such_function"])
    if "bad_options" in answer:
        raise BadOptions(answer["bad_options"])
    if "failure" in answer:
        where = answer["where"] and Position(**answer["where"])
        raise GeneratorFailure(answer["failure"], where=where)
    response = read_response(answer["response"])
    if outcome.facts is None:
        return Answer(response, None)
    read = {k: v for facts in (*outcome.facts, answer["facts"]) for k, v in facts.items()}
    return Answer(response, read, set(answer["using_positions"]))


def _run_command(selected: Selected, inputs: Inputs, request: Request[Any]) -> Answer:
    name, *arguments = selected.command
    program = os.fspath(inputs.root / name) if "/" in name else which(name) or name
    # Before it runs, so that an edit made meanwhile is seen by the next run.
    with inputs.recording(keep=False) as facts:
        inputs.note("variable:PATH")
        inputs.note(f"signature:{program}")
        for argument in arguments:
            _depend_on(argument, inputs)
    ask = partial(_response_of, [program, *arguments], selected, inputs)
    response = ask(request, is_first=True)
    if not response.incremental:
        # Nothing tells what another program has read.
        return Answer(response, None)
    with inputs.recording(keep=False) as listed:
        for path in response.reads:
            _depend_on(path, inputs)
    return Answer(response, facts | listed, set(using_positions(request, response, ask)))


def _depend_on(path: str, inputs: Inputs) -> None:
    """Record a file's content, or that there is no such file."""
    if inputs.exists(path) and (inputs.root / path).is_file():
        inputs.note(f"file:{inputs.root / path}")


def _response_of(
    command: list[str],
    selected: Selected,
    inputs: Inputs,
    request: Request[Any],
    *,
    is_first: bool = False,
) -> Response:
    try:
        with started(command, to_json(request), inputs.root) as process:
            status = process.wait(selected.timeout_seconds, _LARGEST_RESPONSE_BYTES)
            stderr = last_words(process.stderr)
            if process.overran:
                raise GeneratorFailure(f"wrote over {_LARGEST_RESPONSE_BYTES >> 20} MiB")
            if process.timed_out or status:
                what = _too_slow(selected) if process.timed_out else how_it_ended(status)
                raise GeneratorFailure(what, stderr)
            process.stdout.seek(0)
            response = read_response(process.stdout.read(), stderr)
            if is_first:
                _pass_on(process.stderr, selected)
            return response
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise GeneratorFailure(f"could not start `{selected.command[0]}`: {reason}") from None


def _pass_on(printed: IO[bytes], selected: Selected) -> None:
    """Copy what a generator printed to our stderr, with its name before each line."""
    printed.seek(0)
    for line in printed:
        sys.stderr.write(f"{selected.name}: {line.decode(errors='replace').rstrip()}\n")


def _too_slow(selected: Selected) -> str:
    return f"did not finish within its `timeout_millis` ({selected.timeout_seconds * 1000:g})"
