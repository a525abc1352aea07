"""The `typescript` generator: `contracts.ts`, with every named type and the `Tools` map."""

from pathlib import Path

from dockyard.plugin import File, NoOptions, Request, Response, render_template
from dockyard_generators.typescript.syntax import doc_comment, property_name
from dockyard_generators.typescript.types import TypeWriter


def generate(request: Request[NoOptions]) -> Response:
    app = request.app
    content = render_template(
        Path(__file__).with_name("contracts.ts.jinja"),
        declarations=map(TypeWriter(app.definitions).declaration, app.types),
        tools=app.tools,
        doc_comment=doc_comment,
        property_name=property_name,
    )
    return Response([File("contracts.ts", content)])
