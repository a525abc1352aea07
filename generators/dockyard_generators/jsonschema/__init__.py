"""The `jsonschema` generator: each tool's schemas, exactly as the server publishes them."""

from dockyard.plugin import File, NoOptions, Request, Response, json_text


def generate(request: Request[NoOptions]) -> Response:
    files = []
    for tool in request.app.tools:
        files.append(File(f"{tool.name}.input.json", json_text(tool.input_schema)))
        if tool.output:
            files.append(File(f"{tool.name}.output.json", json_text(tool.output.schema)))
    return Response(files)
