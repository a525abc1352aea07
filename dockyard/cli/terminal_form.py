"""Put a tool's question to the person at the terminal, one field at a time."""

from typing import Any, TextIO

import click

from dockyard.cli.common import printable
from dockyard.runtime.core.content import Json
from dockyard.testing import DECLINE, Question
from dockyard.testing.answers import ScriptError
from dockyard_schema.validation import Checker

_BOOLEANS = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}
_HINTS = {"boolean": "y/n", "integer": "a whole number", "number": "a number"}


def fill_in(keyboard: TextIO, question: Question) -> object:
    """Ask for each field of a form, on stderr.

    Prompts go to stderr. A blank line takes the default, or leaves an optional field out.
    """
    form = question.form or {}
    click.echo(printable(question.message), err=True)
    if question.url:
        click.echo(f"  Open {printable(question.url)}", err=True)
    if not form.get("properties"):
        title = "Done" if question.url else "Go on"
        agreed = _ask(keyboard, question, title, {"type": "boolean"}, is_required=True)
        return {} if agreed else DECLINE
    return {
        name: _ask(keyboard, question, field.get("title", name), field, name in form["required"])
        for name, field in form["properties"].items()
    }


def _ask(keyboard: TextIO, question: Question, title: str, field: Json, is_required: bool) -> Any:
    listed = field.get("items", field)
    titled = listed.get("oneOf") or listed.get("anyOf") or ()
    choices = listed.get("enum") or [choice["const"] for choice in titled]
    hint = ", ".join(choices) or _HINTS.get(field["type"]) or field.get("format")
    prompt = f"  {title}{f' ({hint})' * bool(hint)}"
    prompt += f" [{field['default']}]: " if "default" in field else ": "
    while True:
        click.echo(printable(prompt), nl=False, err=True)
        if not (line := keyboard.readline()):
            click.echo(err=True)
            raise ScriptError(f"The input ended before `{question.key}` was answered.")
        if not line.strip() and not is_required:
            return field.get("default")
        value = _parse(line.strip(), field["type"]) if line.strip() else None
        if not (problems := Checker(field).problems(value)):
            return value
        click.echo(f"  Try again: {problems[0]}.", err=True)


def _parse(text: str, kind: str) -> object:
    """Read what was typed as the field's type.

    Text that does not parse stays text, for the form's own check to explain.
    """
    if kind == "array":
        return [choice.strip() for choice in text.split(",")]
    if kind == "boolean":
        return _BOOLEANS.get(text.lower(), text)
    try:
        return {"integer": int, "number": float}.get(kind, str)(text)
    except ValueError:
        return text
