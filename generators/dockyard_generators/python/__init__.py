"""The `python` generator: the registration code, and the descriptor that it serves."""

from pathlib import Path

from dockyard.plugin import File, NoOptions, Request, Response, json_text, render_template
from dockyard_generators.python.descriptor import FORMAT_VERSION, describe
from dockyard_generators.python.loaders import Loaders


def generate(request: Request[NoOptions]) -> Response:
    templates = Path(__file__).parent
    loaders = Loaders(request.app)
    registry = render_template(
        templates / "registry.py.jinja", loaders=loaders, format_version=FORMAT_VERSION
    )
    return Response(
        [
            File("__init__.py", render_template(templates / "__init__.py.jinja")),
            File("descriptor.json", json_text(describe(request.app, request.out))),
            File("registry.py", registry),
        ]
    )
