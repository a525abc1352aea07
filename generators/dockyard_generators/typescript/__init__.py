"""The `typescript` generator: `contracts.ts`, with every named type and the `Tools` map."""

from pathlib import Path

from dockyard.plugin import App, File, NoOptions, Output, Request, Response, Tool, render_template

from .syntax import doc_comment, doc_tag, property_name
from .types import TypeWriter

_FILE = "contracts.ts"
# The frame has two gaps, which the declarations and the entries of `Tools` fill.
_OPENING, _DECLARATIONS, _MIDDLE, _ENTRIES, _CLOSING = range(5)
_GAP = "<gap>"


def generate(request: Request[NoOptions]) -> Response:
    writer = TypeWriter(request.app)
    return Response(
        _frame(request.app) if request.wants_app else [],
        by_type={
            named.name: Output([File(_FILE, f"{writer.declaration(named)}\n\n", _DECLARATIONS)])
            for named in request.types
        },
        by_tool={
            tool.name: Output([File(_FILE, _entry(tool), _ENTRIES)]) for tool in request.tools
        },
        incremental=True,
    )


def _frame(app: App) -> list[File]:
    template = Path(__file__).with_name("contracts.ts.jinja")
    texts = render_template(template, app=app, declarations=_GAP, entries=_GAP).split(_GAP)
    sections = zip(texts, (_OPENING, _MIDDLE, _CLOSING), strict=False)
    return [File(_FILE, text, section) for text, section in sections]


def _entry(tool: Tool) -> str:
    tags = [doc_tag("deprecated", tool.deprecated)] if tool.deprecated else []
    return (
        f"{doc_comment(tool.description, '  ', tags)}  {property_name(tool.name)}: {{\n"
        f"    input: {tool.input.name if tool.input else 'Record<string, never>'};\n"
        f"    output: {tool.output.name if tool.output else 'undefined'};\n"
        "  };\n"
    )
