"""Compare two surfaces: their auth, tools, prompts, resources and Apps."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from dockyard.base.diagnostics import Diagnostic
from dockyard.base.project import MANIFEST
from dockyard.breaking.compatibility import Side, schema_gaps
from dockyard.breaking.fields import declaration_of, name_field
from dockyard.breaking.rules import Rule
from dockyard.breaking.surface import Surface
from dockyard.resolve.catalog import APP, Catalog
from dockyard_schema.ir import App, Position, Tool

_Entry = Mapping[str, Any]

_TOP = Position(MANIFEST)
# The reassuring value of each hint. MCP takes an absent hint for the other.
_PROMISES = {"read_only": True, "destructive": False, "idempotent": True, "open_world": False}
_IMPLIED_BY_READ_ONLY = {"destructive", "idempotent"}
_QUERY = re.compile(r"\{[?&]([^}]*)\}")
_NAMES_NOT_IN_URI = re.compile(r"\{[+#./]?[\w.,*]*\}")


def changes(old: Surface, new: Surface, catalog: Catalog) -> Iterator[Diagnostic]:
    """Each change from `old` to `new` that may break a caller.

    `catalog` is the project that `new` describes, and gives the findings their positions.
    """
    app = catalog.excerpt([APP])
    yield from _auth_changes(old.auth, new.auth)
    yield from _prompt_changes(old, new, app)
    yield from _uri_changes(old, new, app)

    tools, entries = {tool.name: tool for tool in app.tools}, new.entries("tools")
    held_by_all = old.auth.get("required_scopes", ())
    for name, before in old.entries("tools").items():
        if name not in entries:
            yield Rule.TOOL_REMOVED.report(f"tool `{name}` was removed", _TOP)
            continue
        for rule, change in _setting_changes(before, entries[name], held_by_all):
            yield rule.report(f"tool `{name}` {change}", tools[name].source)
        for side in ("input", "output"):
            yield from _contract_changes(before, entries[name], side, tools[name], catalog)


def _contract_changes(
    before: _Entry, after: _Entry, side: Side, tool: Tool, catalog: Catalog
) -> Iterator[Diagnostic]:
    old, new = before.get(f"{side}_schema"), after.get(f"{side}_schema")
    # Not `==`, which takes `true` for `1`.
    if old is None or repr(old) == repr(new):
        return
    if new is None:
        yield Rule.OUTPUT_REMOVED.report(f"tool `{tool.name}`: `{side}` was removed", tool.source)
        return
    contract = tool.input if side == "input" else tool.output
    types = catalog.excerpt([("tool", tool.name)]).types_by_name
    for gap in schema_gaps(old, new, side):
        where = declaration_of(contract.name, gap.path, types) if contract else None
        change = f"tool `{tool.name}`: {name_field(side, gap.path)} {gap.change}"
        yield gap.rule.report(change, where or tool.source)


def _setting_changes(
    before: _Entry, after: _Entry, held_by_all: list[str]
) -> Iterator[tuple[Rule, str]]:
    was_seen, is_seen = ("model" in tool.get("visibility", ["model"]) for tool in (before, after))
    if was_seen and not is_seen:
        yield Rule.TOOL_HIDDEN, "is now hidden from the model"
    if after.get("task_support") == "required" != before.get("task_support"):
        yield Rule.TASK_REQUIRED, "now runs only as a task"
    for scope in after.get("scopes", ()):
        if scope not in before.get("scopes", ()) and scope not in held_by_all:
            yield Rule.SCOPE_ADDED, f"now requires the scope `{scope}`"

    kept = _promises(after) | (_IMPLIED_BY_READ_ONLY if "read_only" in _promises(after) else set())
    for hint in sorted(_promises(before) - kept):
        yield Rule.ANNOTATION_WEAKENED, f"no longer has `{hint}: {str(_PROMISES[hint]).lower()}`"


def _promises(tool: _Entry) -> set[str]:
    hints = tool.get("annotations", {})
    return {hint for hint, value in _PROMISES.items() if hints.get(hint) is value}


def _auth_changes(before: _Entry, after: _Entry) -> Iterator[Diagnostic]:
    if after and any(before.get(key) != after.get(key) for key in ("issuer", "resource")):
        token = f"a token from `{after.get('issuer')}` for `{after.get('resource')}`"
        yield Rule.AUTH_REQUIRED.report(f"the server now requires {token}", _TOP)
    for scope in after.get("required_scopes", ()):
        if scope not in before.get("required_scopes", ()):
            yield Rule.SCOPE_ADDED.report(f"the server now requires the scope `{scope}`", _TOP)


def _prompt_changes(old: Surface, new: Surface, app: App) -> Iterator[Diagnostic]:
    sources, entries = {p.name: p.source for p in app.prompts}, new.entries("prompts")
    for name, prompt in old.entries("prompts").items():
        if name not in entries:
            yield Rule.PROMPT_REMOVED.report(f"prompt `{name}` was removed", _TOP)
            continue
        before, after = (
            {argument["name"]: argument.get("required") for argument in each.get("arguments", ())}
            for each in (prompt, entries[name])
        )
        for argument in before | after:
            subject = f"prompt `{name}`: the argument `{argument}`"
            if argument not in after:
                yield Rule.ARGUMENT_REMOVED.report(f"{subject} was removed", sources[name])
            elif after[argument] and not before.get(argument):
                yield Rule.ARGUMENT_REQUIRED.report(f"{subject} is now required", sources[name])


def _uri_changes(old: Surface, new: Surface, app: App) -> Iterator[Diagnostic]:
    served: dict[str, list[set[str]]] = {}
    for uri in (*new.entries("resources", "uri"), *new.entries("apps", "uri")):
        served.setdefault(_outline(uri), []).append(_query_names(uri))

    def is_lost(uri: str) -> bool:
        return not any(_query_names(uri) <= names for names in served.get(_outline(uri), ()))

    sources = {resource.name: resource.source for resource in app.resources}
    for name, resource in old.entries("resources").items():
        if is_lost(resource["uri"]):
            change = f"resource `{name}`: `{resource['uri']}` is no longer served"
            yield Rule.RESOURCE_REMOVED.report(change, sources.get(name, _TOP))
    for uri, entry in old.entries("apps", "uri").items():
        if is_lost(uri):
            yield Rule.APP_REMOVED.report(f"App `{entry['id']}`: `{uri}` is no longer served", _TOP)


def _outline(template: str) -> str:
    """A URI template without its optional query, and without names that no URI spells out."""
    return _NAMES_NOT_IN_URI.sub(
        lambda expression: re.sub(r"\w[\w.]*", "", expression[0]), _QUERY.sub("", template)
    )


def _query_names(template: str) -> set[str]:
    return {name for listed in _QUERY.findall(template) for name in listed.split(",")}
