"""Each function that the manifest needs exists, is written, and has the right signature."""

import ast
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from dockyard.codes import report
from dockyard.diagnostics import Blocked, Diagnostic
from dockyard.handlers.annotations import Annotations
from dockyard.handlers.modules import Module, Modules
from dockyard.handlers.needs import Need, needs_of
from dockyard.manifest.model import Manifest
from dockyard_schema.problems import closest

Function = ast.FunctionDef | ast.AsyncFunctionDef

_RESULT_TYPES = {"before_task": "None", "resource": "str | bytes", "tool": "str | None"}


@dataclass
class HandlerReview:
    stubs_wanted: list[tuple[Need, Module]] = field(default_factory=list)
    """What `generate` can supply, and in which module."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    """All other faults."""

    def missing(self) -> Iterator[Diagnostic]:
        for need, module in self.stubs_wanted:
            yield _missing(need, module, "Run `dockyard generate` to add a stub.")


def review_handlers(manifest: Manifest, modules: Modules) -> HandlerReview:
    review = HandlerReview()
    annotations = Annotations(modules)
    for need in needs_of(manifest):
        try:
            found = modules.define(need.reference)
            if found is None:
                _note_missing(need, manifest, modules, review)
            elif isinstance(found.node, Function):
                review.diagnostics += _review(found.node, found.module, need, annotations)
        except Blocked as unreadable:
            review.diagnostics += unreadable.diagnostics
    return review


def _note_missing(need: Need, manifest: Manifest, modules: Modules, review: HandlerReview) -> None:
    module_name, _, name = need.reference.rpartition(".")
    module = modules.editable(module_name, manifest.package)
    # A name that is bound, yet leads nowhere, is a broken import, which a stub would hide.
    if module and name not in module.bindings and need.kind != "lifespan":
        review.stubs_wanted.append((need, module))
    else:
        review.diagnostics.append(_missing(need, module, None))


def _missing(need: Need, module: Module | None, hint: str | None) -> Diagnostic:
    name = need.reference.rpartition(".")[2]
    bindings = module.bindings if module else {}
    if meant := closest(name, (n for n, bound in bindings.items() if isinstance(bound, Function))):
        hint = f"Did you mean `{meant}`? {hint or ''}".strip()
    message = f"{need.purpose} needs the function `{need.reference}`, which is not defined"
    return report("handler/missing", message, need.source, hint)


def _review(
    function: Function, module: Module, need: Need, annotations: Annotations
) -> Iterator[Diagnostic]:
    is_installed = os.path.isabs(module.path)

    def fault(
        code: str, message: str, node: ast.stmt | ast.expr | ast.arg, hint: str
    ) -> Diagnostic:
        return report(
            f"handler/{code}", message, need.source if is_installed else module.at(node), hint
        )

    if _is_stub(function):
        message = f"`{function.name}`, for {need.purpose}, is still a stub"
        yield fault("stub", message, function, "Write its body.")
    if need.kind == "lifespan":
        return
    listed = ", ".join(f"{given.name}: {_short(given.annotation)}" for given in need.parameters)
    hint = f"For {need.purpose} it takes ({listed}), and then `ctx: Context` if it needs one."
    positional = [*function.args.posonlyargs, *function.args.args]
    if not _can_be_called(function, len(need.parameters)):
        # A decorator may well supply the difference.
        if not function.decorator_list:
            yield fault("signature", f"`{function.name}` has the wrong parameters", function, hint)
        return
    for parameter, given in zip(positional, need.parameters, strict=False):
        if need.kind in ("prompt", "resource") and parameter.arg.strip("_") != given.name.strip(
            "_"
        ):
            message = f"`{function.name}` takes `{parameter.arg}` where it is given `{given.name}`"
            yield fault("signature", message, parameter, hint)
        elif (declared := parameter.annotation) and not annotations.accepts(
            declared, module, given.annotation
        ):
            message = (
                f"`{function.name}` takes `{ast.unparse(declared)}`,"
                f" but the manifest gives it `{given.annotation}`"
            )
            yield fault("signature", message, declared, hint)
    expected = need.returns if "." in need.returns else _RESULT_TYPES.get(need.kind)
    if (
        expected
        and function.returns
        and not annotations.returns(function.returns, module, expected)
    ):
        message = (
            f"`{function.name}` returns `{ast.unparse(function.returns)}`,"
            f" but the manifest expects `{expected}`"
        )
        yield fault("signature", message, function.returns, "Change one to match the other.")


def _can_be_called(function: Function, given: int) -> bool:
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    required = positional[: len(positional) - len(arguments.defaults)]
    takes_context = bool(required) and _is_context(required[-1], len(required) > given)
    has_room = len(positional) - takes_context >= given or arguments.vararg is not None
    needs_keyword = None in arguments.kw_defaults
    return has_room and len(required) - takes_context <= given and not needs_keyword


def _is_context(parameter: ast.arg, is_extra: bool) -> bool:
    is_named_so = parameter.arg.strip("_") in ("ctx", "context")
    is_typed_so = "Context" in ast.unparse(parameter.annotation or parameter)
    if is_extra:
        return is_named_so or is_typed_so or not parameter.annotation
    return parameter.arg == "ctx" and is_typed_so


def _is_stub(function: Function) -> bool:
    match function.body[ast.get_docstring(function) is not None :]:
        case [ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name)))]:
            return name == "NotImplementedError"
    return False


def _short(annotation: str) -> str:
    return annotation.rpartition(".")[2]
