"""Read an .html or .svelte file for what it loads, what it imports and which tags it uses."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from html.parser import HTMLParser
from typing import Literal

from dockyard.cache.inputs import Inputs
from dockyard_schema.ir import Position

Use = Literal["connect", "resource", "frame", "base_uri"]

_LOADING_ATTRIBUTES: dict[tuple[str, str], Use] = {
    ("audio", "src"): "resource",
    ("base", "href"): "base_uri",
    ("iframe", "src"): "frame",
    ("img", "src"): "resource",
    ("img", "srcset"): "resource",
    ("link", "href"): "resource",
    ("script", "src"): "resource",
    ("source", "src"): "resource",
    ("source", "srcset"): "resource",
    ("track", "src"): "resource",
    ("video", "poster"): "resource",
    ("video", "src"): "resource",
}
_LINKS_THAT_LOAD = {"modulepreload", "preload", "stylesheet"}
_QUOTED = r"""(?:"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*')"""
# Strings and comments are matched too, so that nothing inside them is taken for code.
_IN_SCRIPT = re.compile(
    r"""(?:\b(?P<imports>from|import)\s*\(?|(?<![\w.])(?:window\.)?(?:fetch|WebSocket|EventSource)\s*\()"""
    rf"""\s*["'`](?P<url>[^"'`\n]+)["'`]|{_QUOTED}|//[^\n]*|/\*.*?\*/""",
    re.DOTALL,
)
_IN_STYLE = re.compile(
    rf"""(?:url\(\s*["']?|@import\s+["'])(?P<url>[^"')\s]+)|{_QUOTED}|/\*.*?\*/""", re.DOTALL
)


@dataclass(frozen=True)
class Load:
    url: str
    use: Use
    where: Position
    is_bundled: bool = False
    """Whether a build would take it in, were it relative."""


class Page(HTMLParser):
    def __init__(self, path: str, source: bytes) -> None:
        super().__init__()
        self.path = path
        self.loads: list[Load] = []
        self.tags: set[str] = set()
        """In lower case."""
        self.states: set[str] = set()
        """The values of `data-dy-state`."""
        self._inside: str | None = None
        self.feed(source.decode("utf-8-sig", "replace"))
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.add(tag)
        values = {name: value or "" for name, value in attrs}
        is_data = "json" in values.get("type", "") and tag == "script"
        self._inside = None if is_data else tag
        if "data-dy-state" in values:
            self.states.add(values["data-dy-state"])
        if tag == "link" and _LINKS_THAT_LOAD.isdisjoint(values.get("rel", "").lower().split()):
            return
        for name, value in values.items():
            if use := _LOADING_ATTRIBUTES.get((tag, name)):
                urls = re.findall(r"(?:^|,\s)\s*(\S+)", value) if name == "srcset" else [value]
                self.loads += (Load(url.strip().rstrip(","), use, self._here()) for url in urls)
        for match in _IN_STYLE.finditer(values.get("style", "")):
            self.loads += [Load(match["url"], "resource", self._here())] if match["url"] else []

    def handle_endtag(self, tag: str) -> None:
        self._inside = None

    def handle_data(self, data: str) -> None:
        if self._inside not in ("script", "style"):
            return
        is_script = self._inside == "script"
        line, counted_to = self.getpos()[0], 0
        for match in (_IN_SCRIPT if is_script else _IN_STYLE).finditer(data):
            if match["url"]:
                line, counted_to = line + data.count("\n", counted_to, match.start()), match.start()
                is_request = is_script and not match["imports"]
                use: Use = "connect" if is_request else "resource"
                self.loads.append(
                    Load(match["url"], use, Position(self.path, line), not is_request)
                )

    def _here(self) -> Position:
        line, column = self.getpos()
        return Position(self.path, line, column + 1)


def with_components(
    entry: str, inputs: Inputs, follows: Callable[[str], bool] = lambda path: True
) -> list[Page]:
    """The entry's page, then those of the .svelte files that it imports, directly or not."""
    paths, pages = [entry], []
    for path in paths:
        pages.append(page := Page(path, inputs.read(path) or b""))
        for load in page.loads:
            if load.url.startswith(".") and load.url.endswith(".svelte"):
                imported = posixpath.normpath(posixpath.join(posixpath.dirname(path), load.url))
                if imported not in paths and follows(imported):
                    paths.append(imported)
    return pages
