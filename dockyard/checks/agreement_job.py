"""Cross-check files that are given as bytes, here or as the job of a child process."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from dockyard.base.diagnostics import Diagnostic
from dockyard.checks.crosscheck import ToolSchemas, cross_check

SchemaTexts = tuple[bytes | None, bytes]
"""A schema's file, and the IR's schema as JSON, which is `null` for a tool with no output."""

Files = tuple[bytes, str, dict[str, tuple[SchemaTexts, SchemaTexts]]]
"""The TypeScript, its path, and each tool's input and output schema."""


def disagreements(files: Files) -> list[Diagnostic]:
    typescript, path, schemas = files
    # Tools that share a contract then share its schema, which is read once.
    parsed = cache(_parsed)
    tools = {name: ToolSchemas(*map(parsed, sides)) for name, sides in schemas.items()}
    return cross_check(typescript, path, tools)


def run_job(files: Files, watch: object) -> Iterator[bool]:
    """Yield whether the files agree."""
    yield not disagreements(files)


def _parsed(texts: SchemaTexts) -> Any:
    """A file that is missing or malformed is reported as stale, so the IR's schema stands in."""
    written, resolved = texts
    with suppress(ValueError, RecursionError):
        if written and resolved != b"null" and isinstance(schema := json.loads(written), dict):
            return schema
    return json.loads(resolved)
