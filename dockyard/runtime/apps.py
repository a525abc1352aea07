"""Serve each App's bundle as a `ui://` resource, with what a host needs to frame it."""

import mimetypes
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from dockyard.runtime.caller import Caller
from dockyard.runtime.content import Json, contents_json, file_contents, present
from dockyard.runtime.descriptor import AppEntry, Descriptor
from dockyard.runtime.errors import NotBuilt
from dockyard.runtime.threads import in_thread

if TYPE_CHECKING:
    from dockyard.runtime.service import Service

APP_MIME_TYPE = "text/html;profile=mcp-app"

_CSP_KEYS = {
    "connect": "connectDomains",
    "resource": "resourceDomains",
    "frame": "frameDomains",
    "base_uri": "baseUriDomains",
}
_PERMISSION_KEYS = {"clipboard_write": "clipboardWrite"}


@dataclass(frozen=True)
class AppFile:
    """An App's HTML or, in multi-file mode, one of its assets."""

    app: AppEntry
    name: str
    uri: str
    path: Path

    @property
    def is_page(self) -> bool:
        return self.path == self.app.bundle

    @property
    def mime_type(self) -> str:
        if self.is_page:
            return APP_MIME_TYPE
        # Python's own table, since the Windows registry may call JavaScript plain text.
        known = mimetypes.MimeTypes().guess_type(self.path.name)[0]
        return known or "application/octet-stream"

    @property
    def meta(self) -> Json | None:
        """Only what was declared. With no CSP, a host denies every origin."""
        app = self.app
        csp = {_CSP_KEYS[kind]: list(origins) for kind, origins in app.csp.items() if origins}
        ui = present(
            csp=csp or None,
            permissions={_PERMISSION_KEYS.get(name, name): {} for name in app.permissions} or None,
            domain=app.domain,
            prefersBorder=app.prefers_border,
            availableDisplayModes=list(app.display_modes) or None,
        )
        return {"ui": ui} if ui and self.is_page else None


def app_files(descriptor: Descriptor) -> Iterator[AppFile]:
    """Assets are looked for each time, since a build may have replaced them."""
    for app in descriptor.apps.values():
        yield AppFile(app, app.id, app.uri, app.bundle)
    for app in descriptor.apps.values() if descriptor.ui.bundle == "multi-file" else ():
        folder, uri_folder = app.bundle.parent, app.uri.rpartition("/")[0]
        for path in sorted(folder.rglob("*")) if app.bundle.name == "index.html" else ():
            if path.is_file() and not path.is_symlink() and path != app.bundle:
                name = path.relative_to(folder).as_posix()
                yield AppFile(app, f"{app.id}/{name}", f"{uri_folder}/{quote(name)}", path)


async def read_app_file(service: "Service", file: AppFile, caller: Caller) -> Json:
    with service.recorder.span("app.load", file.uri, caller) as span:
        span.start({}, app_id=file.app.id, resource_uri=file.uri, mime=file.mime_type)
        try:
            data = await in_thread(file.path.read_bytes)
        except FileNotFoundError:
            raise NotBuilt(
                f"The App `{file.app.id}` has not been built. `dockyard run` builds it."
            ) from None
        span.note(bytes=len(data))
        contents = file_contents(data, file.mime_type)
        return contents_json(file.uri, contents, file.mime_type) | present(_meta=file.meta)
