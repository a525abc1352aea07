"""Typed stubs for the functions that a manifest needs and the project lacks."""

import json
from collections.abc import Iterable

from dockyard.resolve.handlers.editing import ModuleEdit
from dockyard.resolve.handlers.modules import Module
from dockyard.resolve.handlers.needs import Need

_LINE_WIDTH = 88


def with_stubs(missing: Iterable[tuple[Need, Module]]) -> dict[str, bytes]:
    """The new content of each module that gains a stub, by its path."""
    edits: dict[str, ModuleEdit] = {}
    for need, module in missing:
        edit = edits.setdefault(module.path, ModuleEdit(module))
        name = need.reference.rpartition(".")[2]
        edit.append(name, _stub(name, need, edit))
    return {path: edit.result() for path, edit in edits.items()}


def _stub(name: str, need: Need, edit: ModuleEdit) -> str:
    def spelled(annotation: str) -> str:
        return edit.name_for(annotation) if "." in annotation else annotation

    parameters = [f"{given.name}: {spelled(given.annotation)}" for given in need.parameters]
    head, tail = f"def {name}(", f") -> {spelled(need.returns)}:"
    signature = head + ", ".join(parameters) + tail
    if len(signature) > _LINE_WIDTH and parameters:
        signature = "\n".join([head, *(f"    {parameter}," for parameter in parameters), tail])
    return f"{signature}\n    raise NotImplementedError({json.dumps(name, ensure_ascii=False)})\n"
