"""The job that a child process runs: import contract modules, and describe the types asked for."""

import ast
import importlib
import io
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from traceback import walk_stack
from types import ModuleType
from typing import Any, Self

# Loaded now, so that the watch need not follow pydantic's own start-up.
from pydantic import Field, PydanticInvalidForJsonSchema, PydanticSchemaGenerationError  # noqa: F401

from dockyard.child.places import project_path, summarize, where_raised
from dockyard.child.watch import Watch, forget_typing_forms
from dockyard.codes import report
from dockyard.contracts.declarations import Declarations
from dockyard.contracts.definitions import NO_JSON_FORM_HINT, Definitions, explain
from dockyard.contracts.inlining import publish
from dockyard.contracts.shapes import Shape, Usage
from dockyard.diagnostics import Blocked, Diagnostic, has_blocker
from dockyard_schema.basics import Position, Schema
from dockyard_schema.problems import closest, format_path
from dockyard_schema.validation import Checker
from dockyard_schema.walk import alternatives


def describe_modules(payload: dict[str, Any], watch: Watch) -> Iterator[dict[str, Any]]:
    """Yield one answer a module. A diagnostic without a place belongs at the reference."""
    declarations = Declarations(watch)
    for name in (payload["generated"], f"{payload['generated']}.registry"):
        sys.modules[name] = _StandIn(name)
    sys.stdout = prints = _PrintCatcher(watch)
    for module_name, wanted in payload["modules"].items():
        watch.allow(payload["seconds"])
        answers = {}
        try:
            module = _import(module_name, watch)
        except Blocked as failure:
            answers = {
                f"{usage}:{name}": _answer(None, *failure.diagnostics) for usage, name in wanted
            }
        else:
            for usage, name in wanted:
                watch.allow(payload["seconds"])
                forget_typing_forms()
                answers[f"{usage}:{name}"] = _describe(module, name, usage, watch, declarations)
        sources = watch.reachable([module_name, *_modules_of(answers)])
        printed = [found for name in sorted(sources) for found in prints.by_module.get(name, ())]
        yield {
            "contracts": answers,
            "diagnostics": [asdict(found) for found in printed],
            "facts": watch.source_facts(sources),
        }


def _answer(shape: Shape | None, *diagnostics: Diagnostic) -> dict[str, Any]:
    return {"shape": shape, "diagnostics": [asdict(found) for found in diagnostics]}


def _modules_of(answers: dict[str, Any]) -> set[str]:
    shapes = (answer["shape"] for answer in answers.values() if answer["shape"])
    labels = {definition["label"] for shape in shapes for definition in shape["types"].values()}
    return {label.partition("[")[0] for label in labels}


def _import(name: str, watch: Watch) -> ModuleType:
    try:
        return importlib.import_module(name)
    except BaseException as error:
        where = where_raised(error, watch.root)
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if missing and not where and f"{name}.".startswith(f"{missing}."):
            is_class = missing.rpartition(".")[2][:1].isupper()
            hint = "Give a nested class a name of its own in the module." if is_class else None
            message = f"there is no module `{missing}`"
            raise Blocked(report("contract/not-found", message, None, hint)) from None
        if isinstance(error, PydanticSchemaGenerationError):
            raise Blocked(_no_json_form(error, where, watch)) from None
        action = "exits" if isinstance(error, SystemExit) else "fails"
        subject = "this module" if where else f"`{name}`"
        message = f"{subject} {action} when it is imported: {summarize(error, watch.root)}"
        hint = "Is it installed where Dockyard runs?" if missing else None
        raise Blocked(report("contract/import-failed", message, where, hint)) from None


def _describe(
    module: ModuleType, name: str, usage: Usage, watch: Watch, declarations: Declarations
) -> dict[str, Any]:
    declared = declarations.of(module.__name__, name)
    source = declared.source if declared else None
    try:
        if not hasattr(module, name):
            return _answer(None, _not_found(module, name))
        python_type = getattr(module, name)
        if not _is_type(python_type):
            message = (
                f"`{module.__name__}.{name}` is a value ({type(python_type).__name__}), not a type"
            )
            return _answer(None, report("contract/not-found", message))
        built = Definitions(python_type, f"{module.__name__}.{name}", usage, declarations)
    except (PydanticSchemaGenerationError, PydanticInvalidForJsonSchema) as error:
        return _answer(None, _no_json_form(error, source, watch))
    except BaseException as error:
        message = f"no schema can be made for `{name}`: {summarize(error, watch.root)}"
        where = where_raised(error, watch.root) or source
        return _answer(None, report("contract/invalid-schema", message, where))
    if has_blocker(built.diagnostics):
        return _answer(None, *built.diagnostics)
    published = publish(built.root, built.types)
    if fault := _invalidity(published, name, source):
        return _answer(None, fault)
    if usage == "input":
        if any(arm.get("type") != "object" for arm in alternatives(published, published)):
            hint = "A tool's arguments are the fields of its input, so wrap it in a model."
            message = f"the input `{name}` is not a JSON object"
            return _answer(None, report("contract/not-an-object", message, None, hint))
        published = {"type": "object"} | published
    shape: Shape = {"root": built.root, "types": built.types, "published": published}
    return _answer(shape, *built.diagnostics)


def _is_type(value: object) -> bool:
    """Pydantic would take a function or a string too, and make something of it."""
    return (
        isinstance(value, type)
        or type(value).__module__ in ("typing", "typing_extensions")
        or (type(value).__name__ in ("GenericAlias", "UnionType", "_CallableGenericAlias"))
    )


def _not_found(module: ModuleType, name: str) -> Diagnostic:
    meant = closest(name, (known for known, value in vars(module).items() if _is_type(value)))
    message = f"`{module.__name__}` has no `{name}`"
    return report("contract/not-found", message, None, meant and f"Did you mean `{meant}`?")


def _invalidity(schema: Schema, name: str, where: Position | None) -> Diagnostic | None:
    try:
        Checker(schema)
    except ValueError as error:
        inside = format_path(getattr(error, "instance_path", ()))
        reason = str(error).partition("\n")[0] + (f" (at `{inside}`)" if inside else "")
        message = f"the schema of `{name}` is not valid JSON Schema 2020-12: {reason}"
        return report("contract/invalid-schema", message, where)
    return None


def _no_json_form(error: Exception, where: Position | None, watch: Watch) -> Diagnostic:
    """Pydantic blames the class, so look in it for the field that mentions the type."""
    reason = explain(str(error).partition("\n")[0].partition(". Set ")[0])
    culprit = re.search(r"`(\w+)`", reason)
    tree = where and watch.trees.get(str(watch.root / where.path))
    if culprit and where and tree:
        fields = (
            field
            for node in ast.walk(tree)
            if isinstance(node, ast.ClassDef)
            for field in node.body
            if isinstance(field, ast.AnnAssign)
            and re.search(rf"\b{culprit[1]}\b", ast.unparse(field.annotation))
        )
        blamed_line = where.line
        nearest = sorted(fields, key=lambda field: (field.lineno < blamed_line, field.lineno))
        if nearest:
            where = replace(where, line=nearest[0].lineno, column=nearest[0].col_offset + 1)
    message = f"a type here has no JSON form: {reason}"
    return report("contract/no-json-form", message, where, NO_JSON_FORM_HINT)


class _StandIn(ModuleType):
    """Takes the place of the generated code, which a package may import before it is generated."""

    def __getattr__(self, name: str) -> Self:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: object, **options: object) -> Self:
        return self


class _PrintCatcher(io.TextIOWrapper):
    """Stands in for stdout, and notes which of the user's lines wrote to it."""

    def __init__(self, watch: Watch) -> None:
        super().__init__(io.FileIO(1, "w", closefd=False), "utf-8", "replace")
        self.by_module: defaultdict[str, dict[Diagnostic, None]] = defaultdict(dict)
        self._root = watch.root

    def write(self, text: str) -> int:
        caller: Position | None = None
        for frame, line in walk_stack(sys._getframe(1)):
            path = project_path(frame.f_code.co_filename, self._root)
            caller = caller or (Position(path, line) if path else None)
            if frame.f_code.co_name == "<module>":
                if caller:
                    message = "this line prints when its module is imported"
                    hint = "On stdio, stdout belongs to the protocol. Use logging, or stderr."
                    found = report("contract/prints", message, caller, hint)
                    self.by_module[frame.f_globals["__name__"]][found] = None
                break
        return len(text)
