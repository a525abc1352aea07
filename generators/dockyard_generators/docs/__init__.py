"""The `docs` generator: a Markdown reference of a project's tools, prompts and resources."""

from pathlib import Path

from dockyard.plugin import File, NoOptions, Request, Response, render_template

from . import markdown


def generate(request: Request[NoOptions]) -> Response:
    template = Path(__file__).with_name("index.md.jinja")
    return Response([File("index.md", render_template(template, app=request.app, md=markdown))])
