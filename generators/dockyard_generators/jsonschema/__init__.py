"""The `jsonschema` generator: each tool's schemas, exactly as the server publishes them."""

from dockyard.plugin import File, NoOptions, Request, Response, json_text


def generate(request: Request[NoOptions]) -> Response:
    files = []
    for tool in request.app.tools:
        given = tool.input.schema_text if tool.input else json_text(tool.input_schema)
        files.append(File(f"{tool.name}.input.json", given))
        if tool.output:
            files.append(File(f"{tool.name}.output.json", tool.output.schema_text))
    return Response(files)
