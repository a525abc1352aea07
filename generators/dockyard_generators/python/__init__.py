"""The `python` generator: the registration code, and the descriptor that it serves."""

from dockyard.plugin import File, NoOptions, Request, Response, json_text, remembered
from dockyard_generators.python.descriptor import describe, schema_folder
from dockyard_generators.python.registry import INITIALIZER, registry


def generate(request: Request[NoOptions]) -> Response:
    app, out = request.app, request.out
    if schema_folder(app, out):
        descriptor = remembered("descriptor", lambda app: json_text(describe(app, out)), app)
    else:
        descriptor = json_text(describe(app, out))
    return Response(
        [
            File("__init__.py", INITIALIZER),
            File("descriptor.json", descriptor),
            File("registry.py", remembered("registry", registry, app)),
        ]
    )
