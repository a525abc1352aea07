"""Build a project's Apps for the commands that need them, showing each step."""

import click

from dockyard.base.project import Project


def build_ui(project: Project) -> None:
    """Steps go to stderr, since under `run` stdout may carry the protocol."""
    from dockyard.resolve.serving import read_manifest

    if read_manifest(project).has_svelte_apps:
        from dockyard import pipeline
        from dockyard.ui import build_apps

        build_apps(
            project.root, pipeline.describe(project), lambda step: click.echo(step, err=True)
        )
