"""Read the .html Apps, whose text the IR carries."""

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.cache.inputs import Inputs
from dockyard.manifest.model import Manifest
from dockyard_schema.basics import Position


def read_html_apps(manifest: Manifest, inputs: Inputs) -> tuple[dict[str, str], list[Diagnostic]]:
    """The text of each, by its id and with Unix line endings, and a fault for any that has none."""
    texts, faults = {}, []
    for _, app in manifest.entries("apps"):
        if (path := app["entry"].removeprefix("./")).endswith(".html"):
            content = inputs.read(path) or b""
            try:
                texts[app["id"]] = content.decode().replace("\r\n", "\n")
            except UnicodeDecodeError as error:
                where = Position(path, content.count(b"\n", 0, error.start) + 1)
                message = f"`{path}` cannot be served: it is not UTF-8"
                faults.append(report("app/missing-entry", message, where, "Save it as UTF-8."))
    return texts, faults
