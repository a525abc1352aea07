"""The `python` generator: the registration code, and the descriptor that it serves."""

from pathlib import Path

from dockyard.plugin import (
    App,
    File,
    NoOptions,
    Request,
    Response,
    json_text,
    remembered,
    render_template,
)
from dockyard_generators.python.descriptor import FORMAT_VERSION, describe, schema_folder
from dockyard_generators.python.loaders import Loaders


def generate(request: Request[NoOptions]) -> Response:
    app, out = request.app, request.out
    initializer, registry = remembered("registry", _modules, app)
    if schema_folder(app, out):
        descriptor = remembered("descriptor", lambda app: json_text(describe(app, out)), app)
    else:
        descriptor = json_text(describe(app, out))
    return Response(
        [
            File("__init__.py", initializer),
            File("descriptor.json", descriptor),
            File("registry.py", registry),
        ]
    )


def _modules(app: App) -> tuple[str, str]:
    templates = Path(__file__).parent
    registry = render_template(
        templates / "registry.py.jinja", loaders=Loaders(app), format_version=FORMAT_VERSION
    )
    return render_template(templates / "__init__.py.jinja"), registry
