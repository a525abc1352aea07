"""Build a project's Apps for the commands that need them, showing each step."""

import click

from dockyard.cache.inputs import Inputs
from dockyard.manifest import MANIFEST
from dockyard.project.locate import Project
from dockyard.project.runs import Run


def build_ui(project: Project) -> None:
    """Steps go to stderr, since under `run` stdout may carry the protocol."""
    from dockyard.manifest.parse import parse_manifest

    if parse_manifest(Inputs(project.root).read(MANIFEST) or b"").has_svelte_apps:
        from dockyard import pipeline
        from dockyard.ui import build_apps

        run = Run(project)
        app, _ = pipeline.resolve(run, pipeline.parse(run))
        build_apps(project.root, app, lambda step: click.echo(step, err=True))
