"""A project's web/ folder: its first files, and the build of its Svelte Apps."""

from dockyard.ui.build import build_apps
from dockyard.ui.scaffold import setup_files, starter_view

__all__ = ["build_apps", "setup_files", "starter_view"]
