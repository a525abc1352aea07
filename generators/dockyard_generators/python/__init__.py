"""The `python` generator: the registration code, and the descriptor that it serves."""

from pathlib import Path

from dockyard.plugin import File, NoOptions, Request, Response, json_text, render_template

from .descriptor import FORMAT_VERSION, describe
from .loaders import Registry, import_statement

_TEMPLATES = Path(__file__).parent


def generate(request: Request[NoOptions]) -> Response:
    app, out = request.app, request.out
    registry = render_template(
        _TEMPLATES / "registry.py.jinja",
        registry=Registry(app),
        import_statement=import_statement,
        format_version=FORMAT_VERSION,
    )
    return Response(
        [
            File("__init__.py", render_template(_TEMPLATES / "__init__.py.jinja")),
            File("descriptor.json", json_text(describe(app, out))),
            File("registry.py", registry),
        ]
    )
