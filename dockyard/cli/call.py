import json
import signal
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click
from pydantic_core import from_json

from dockyard.base.os_text import as_typed
from dockyard.cli.common import dir_option, printable
from dockyard.cli.run import CannotStart, load_app, read_settings
from dockyard.cli.terminal_form import fill_in
from dockyard.runtime import CannotServe
from dockyard.runtime.core.contracts.rounding import rounded_numbers
from dockyard.runtime.process import log_to_stderr, take_stdio
from dockyard.runtime.wire.codes import INTERNAL_ERROR
from dockyard.testing import Client, ProtocolError, Reply
from dockyard.testing.answers import ANY_KEY, ScriptError

_EXAMPLE = """Write it like this: '{"name": "Ada"}'"""


class _JsonObject(click.ParamType[dict[str, Any]]):
    name = "json"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> dict[str, Any]:
        text = sys.stdin.buffer.read() if value == "-" else as_typed(value)
        try:
            parsed = from_json(text, allow_inf_nan=False)
        except ValueError as error:
            self.fail(f"it is not JSON: {error}. {_EXAMPLE}", param, ctx)
        if rounded_numbers(text):
            self.fail("a number in it would lose digits. Write it as a string.", param, ctx)
        if not isinstance(parsed, dict):
            self.fail(f"it is not a JSON object. {_EXAMPLE}", param, ctx)
        return parsed


@click.command("call")
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", type=_JsonObject(), default="{}")
@dir_option
@click.option(
    "--answers",
    type=_JsonObject(),
    default="{}",
    help="""Answers to the tool's questions by key, such as '{"confirm": {"approved": true}}'.""",
)
def command(
    tool: str, arguments: dict[str, Any], folder: Path | None, answers: dict[str, Any]
) -> None:
    """Call one tool, with the server's real store, and print its result.

    JSON is an object of arguments, or - to read one from stdin. A tool error exits with 1.
    Progress is shown, and questions are asked, on stderr.
    """
    shown: list[str] = []

    def show_progress(fraction: float, message: str | None) -> None:
        line = f"[{fraction:4.0%}] {printable(message or '')}"
        if line not in shown:
            shown[:] = [line]
            click.echo(line, err=True)

    store_url = read_settings("stdio").store_url
    app = load_app(folder, take_streams=True)
    log_to_stderr()
    # As Ctrl-C does, these cancel the call's task, whose id nobody else has.
    for name in {"SIGHUP", "SIGTERM"} & signal.Signals.__members__.keys():
        signal.signal(signal.Signals[name], signal.default_int_handler)
    # Never closed: after Ctrl-C a thread is still reading it, and closing would wait for that.
    keyboard = open(take_stdio().input, encoding="utf-8", errors="replace")  # noqa: SIM115
    try:
        with (
            Client(
                app,
                capabilities=["elicitation", "elicitation.url", "tasks"],
                answers={ANY_KEY: partial(fill_in, keyboard)} | answers,
                store_url=store_url,
                adopts_tasks=False,
            ) as client,
        ):
            reply = client.call(tool, arguments, on_progress=show_progress)
    except ProtocolError as error:
        is_the_tools_fault = error.code == INTERNAL_ERROR
        raise (click.ClickException if is_the_tools_fault else CannotStart)(str(error)) from None
    except CannotServe as error:
        raise CannotStart(str(error)) from None
    except ScriptError as error:
        raise CannotStart(f"{error}\nType the answer, or give it with --answers.") from None
    for level, message in reply.logs:
        click.echo(f"{level}: {message}", err=True)
    if reply.is_error:
        click.echo(reply.text, err=True)
        sys.exit(1)
    has_output = app.descriptor.callable_tools[tool].output is not None
    with open(take_stdio().output, "w", encoding="utf-8") as stdout:
        click.echo(_shown(reply, has_output), stdout)


def _shown(reply: Reply, has_output: bool) -> str:
    if has_output:
        return json.dumps(reply.data, indent=2, ensure_ascii=False)
    return "\n".join(block.get("text", f"[{block['type']}]") for block in reply.content)
