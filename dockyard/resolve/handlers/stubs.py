"""Typed stubs for the functions that a manifest needs and the project lacks."""

from collections.abc import Iterable
from pathlib import Path

from dockyard.base.templates import render_template
from dockyard.resolve.handlers.editing import ModuleEdit
from dockyard.resolve.handlers.modules import Module
from dockyard.resolve.handlers.needs import Need

_TEMPLATE = Path(__file__).with_name("stub.py.jinja")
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
    returns = spelled(need.returns)
    width = len(f"def {name}({', '.join(parameters)}) -> {returns}:")
    return render_template(
        _TEMPLATE,
        name=name,
        parameters=parameters,
        returns=returns,
        fits_one_line=width <= _LINE_WIDTH or not parameters,
    )
