"""An IR made from bare schemas, for testing what reads the typed graph."""

from dataclasses import MISSING, fields

from dockyard.resolve.contracts.graph_builder import GraphBuilder
from dockyard.resolve.contracts.records import PythonFacts
from dockyard_schema.graph import Reference
from dockyard_schema.ir import App, Contract, NamedType
from dockyard_schema.walk import referenced_name, walk


def app_of(schemas):
    """An app that has nothing but a named type for each of `{name: schema}`."""
    types = []
    for name, schema in schemas.items():
        node = GraphBuilder(schemas.__getitem__, PythonFacts({}, {}, {}, {})).build(schema, {})
        uses = tuple(filter(None, map(referenced_name, walk(schema))))
        types.append(NamedType(name, name, "both", None, schema, None, {}, node, uses, False, None))
    empty = {field.name: None for field in fields(App) if field.default is MISSING}
    return App(**empty | {"types": tuple(types)})


def contract_of(name, app):
    return Contract(name, name, app.types_by_name[name].schema | app.definitions, Reference(name))
