"""The `typescript` generator: `contracts.ts`, with every named type and the `Tools` map."""

from dockyard.plugin import HEADER, App, File, NoOptions, Request, Response, Tool, remembered
from dockyard_generators.typescript.syntax import doc_comment, property_name
from dockyard_generators.typescript.types import TypeWriter


def generate(request: Request[NoOptions]) -> Response:
    app = request.app
    declare = TypeWriter(app.types).declaration
    parts = [
        f"// {HEADER}",
        *[remembered("typescript", declare, named) for named in app.types],
        remembered("typescript", _tools_map, app),
    ]
    return Response([File("contracts.ts", "\n\n".join(parts))])


def _tools_map(app: App) -> str:
    comment = doc_comment("Each tool's arguments and structured result, by the tool's name.")
    entries = "".join(map(_entry, app.tools))
    body = f"{{\n{entries}}}" if entries else "{}"
    return f"{comment}export interface Tools {body}\n"


def _entry(tool: Tool) -> str:
    return (
        f"{doc_comment(tool.description, '  ')}  {property_name(tool.name)}: {{\n"
        f"    input: {tool.input.name if tool.input else 'Record<string, never>'};\n"
        f"    output: {tool.output.name if tool.output else 'undefined'};\n"
        "  };\n"
    )
