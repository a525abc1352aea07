"""Add to one of the manifest's lists, keeping every other byte."""

import codecs
import re
from typing import NoReturn

import yaml

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked, CannotRun
from dockyard.base.project import MANIFEST
from dockyard.manifest.model import Entry
from dockyard.manifest.nodes import Node
from dockyard.manifest.parse import parse_manifest
from dockyard_schema.ir import Position

_LINE_BREAK = re.compile(r"\r\n|[\r\n\x85\u2028\u2029]")
_BLANK_LINE = r"\n[ \t\r]*\n"
_SAFE_UNQUOTED = re.compile(r"[^\W\d][\w ./()'-]*(://[\w./-]+)?(?<! )")

Splice = tuple[int, int, str]
"""Replace the text between two offsets."""


def add_entry(source: bytes, section: str, entry: dict[str, str]) -> bytes:
    """The manifest with `entry` at the end of `section`."""
    document = _Document(source, section)
    listed = [*document.manifest.data.get(section, []), entry]
    return document.edited(document.splices_for_entry(entry), listed)


def add_key(source: bytes, section: str, index: int, key: str, value: str) -> bytes:
    """The manifest with one more key in an entry of `section`."""
    document = _Document(source, section)
    listed = list(document.manifest.data[section])
    listed[index] = listed[index] | {key: value}
    return document.edited(document.splices_for_key(index, f"{key}: {yaml_scalar(value)}"), listed)


class _Document:
    def __init__(self, source: bytes, section: str) -> None:
        self._section = section
        self._bom = codecs.BOM_UTF8 if source.startswith(codecs.BOM_UTF8) else b""
        try:
            text = source.decode("utf-8-sig")
        except UnicodeDecodeError:
            _refuse(section, "the manifest is not saved as UTF-8", Position(MANIFEST))
        self._newline = match[0] if (match := re.search(r"\r\n|\r|\n", text)) else "\n"
        self._is_ended = text.endswith(("\n", "\r"))
        # Ending the last line first keeps a block scalar there from changing under our hands.
        self._text = text if self._is_ended else text + self._newline
        self._starts = [0, *(match.end() for match in _LINE_BREAK.finditer(self._text))]
        self.manifest = parse_manifest(self._text.encode())
        self._root = self.manifest.nodes[()]
        self._pair = next((pair for pair in self._root.pairs() if pair[0].text == section), None)
        self._where = self.manifest.at_key(section)
        if self._pair[1].is_alias if self._pair else (section,) in self.manifest.keys:
            _refuse(section, "that list comes from an alias or a merge", self._where)

    def edited(self, splices: list[Splice], listed: list[Entry]) -> bytes:
        """Apply the splices, and read the result back: only the section may have changed."""
        text = self._text
        for start, end, inserted in reversed(splices):
            text = text[:start] + inserted.replace("\n", self._newline) + text[end:]
        try:
            after = parse_manifest(text.encode())
        except Blocked as blocked:
            _refuse(self._section, blocked.diagnostics[0].message, self._where, hint=None)
        if after.data != self.manifest.data | {self._section: listed}:
            _refuse(self._section, "an alias would carry the change elsewhere", self._where)
        if not self._is_ended and splices[-1][0] < len(self._text):
            text = text.removesuffix(self._newline)
        return self._bom + text.encode()

    def splices_for_key(self, index: int, written: str) -> list[Splice]:
        entry = self.manifest.nodes[self._section, index]
        if entry.is_alias:
            _refuse(self._section, "that entry comes from an alias", entry.position)
        if entry.start.flow_style:
            return self._extend_flow(entry, written)
        below = self._starts[self._last_line(entry) + 1]
        return [(below, below, f"{' ' * (entry.children[0].position.column - 1)}{written}\n")]

    def splices_for_entry(self, entry: dict[str, str]) -> list[Splice]:
        section, pair = self._section, self._pair
        is_flow = self._root.start.flow_style
        if pair is None:
            if is_flow:
                return self._extend_flow(self._root, f"{section}: [{_flow(entry)}]")
            return [self._new_section(section, entry)]
        key, value = pair
        if value.children:
            if value.start.flow_style:
                return self._extend_flow(value, _flow(entry))
            return [self._extend_block(value, entry)]
        start, end = self._offset(value.start.start_mark), self._offset(value.end.end_mark)
        if is_flow or value.end.end_mark.line != key.position.line - 1:
            if value.is_sequence:
                return [(end - 1, end - 1, _flow(entry))]
            return [(start, end, f"{' ' * (start == end)}[{_flow(entry)}]")]
        # An empty list on the key's line, as `[]`, `null` or nothing, becomes a block.
        start = len(self._text[:start].rstrip(" ")) if start < end else start
        below = self._starts[key.position.line]
        return [(start, end, ""), (below, below, _block(entry, self._usual_dash(), 2))]

    def _offset(self, mark: yaml.Mark) -> int:
        return self._starts[mark.line] + mark.column

    def _line(self, number: int) -> str:
        return self._text[self._starts[number] : self._starts[number + 1]]

    def _new_section(self, section: str, entry: dict[str, str]) -> Splice:
        marker = re.search(r"(?<=[\r\n])\.\.\.(?=\s)", self._text)
        place = marker.start() if marker else len(self._text)
        has_gaps = re.search(_BLANK_LINE, self._text.rstrip())
        needs_gap = bool(has_gaps) and not re.search(rf"{_BLANK_LINE}\Z", self._text[:place])
        heading = " " * (self._root.children[0].position.column - 1) + f"{section}:\n"
        return place, place, "\n" * needs_gap + heading + _block(entry, self._usual_dash(), 2)

    def _usual_dash(self) -> int:
        """The column of the dashes in the manifest's other lists."""
        for _, value in self._root.pairs():
            if value.is_sequence and not value.start.flow_style and not value.is_alias:
                return self._dash_of(value.children[0])[1]
        return self._root.children[0].position.column + 1

    def _dash_of(self, item: Node) -> tuple[int, int]:
        """The line and the column of an item's dash."""
        line = item.position.line - 1
        # YAML lets a byte order mark, or the colon of a `? key`, come before it.
        while not self._line(line).lstrip(" \ufeff:").startswith("-"):
            line -= 1
        return line, self._line(line).index("-")

    def _extend_block(self, items: Node, entry: dict[str, str]) -> Splice:
        last = items.children[-1]
        dash_line, dash = self._dash_of(last)
        is_beside_dash = last.position.line - 1 == dash_line
        gap = last.position.column - 1 - dash if is_beside_dash else 2
        line = self._last_line(last) + 1
        # A comment indented past the dash is still about the last item.
        while line + 1 < len(self._starts) and re.match(rf" {{{dash + 1},}}#", self._line(line)):
            line += 1
        is_spaced = len(items.children) > 1 and not self._line(dash_line - 1).strip()
        needs_gap = is_spaced and bool(self._line(line - 1).strip())
        is_flow = last.is_mapping and last.start.flow_style and not last.is_alias
        written = (
            f"{' ' * dash}{'-':{gap}}{_flow(entry)}\n" if is_flow else _block(entry, dash, gap)
        )
        return self._starts[line], self._starts[line], "\n" * needs_gap + written

    def _last_line(self, node: Node) -> int:
        while node.children and not node.is_alias and not node.start.flow_style:
            node = node.children[-1]
        line: int = node.end.end_mark.line
        if node.is_alias or node.text is None or node.start.style not in ("|", ">"):
            return line
        # A block scalar ends at the next line with text, and may own the blank lines before that.
        keeps_blank_lines = bool(node.text) and not node.text.splitlines()[-1].strip()
        line -= 1
        while not keeps_blank_lines and not self._line(line).strip():
            line -= 1
        return line

    def _extend_flow(self, collection: Node, written: str) -> list[Splice]:
        last = collection.children[-1]
        end, line = self._offset(last.end.end_mark), last.end.end_mark.line
        if collection.end.start_mark.line == line:
            return [(end, end, f", {written}")]
        between = self._text[end : self._offset(collection.end.start_mark)]
        if "," in re.sub(r"#.*", "", between):
            if not re.match(r"[ \t]*,", between):
                return [(end, end, f", {written}")]
            comma, written = "", f"{written},"
        else:
            comma = ","
        first = collection.children[-2] if collection.is_mapping else last
        below = self._starts[line + 1]
        return [
            (end, end, comma),
            (below, below, f"{' ' * (first.position.column - 1)}{written}\n"),
        ]


def _block(entry: dict[str, str], dash: int, gap: int) -> str:
    lines = (f"{key}: {yaml_scalar(value)}\n" for key, value in entry.items())
    return f"{' ' * dash}{'-':{gap}}" + (" " * (dash + gap)).join(lines)


def _flow(entry: dict[str, str]) -> str:
    return "{" + ", ".join(f"{key}: {yaml_scalar(value)}" for key, value in entry.items()) + "}"


def yaml_scalar(text: str) -> str:
    """Quoted unless every YAML reader would take it as this text."""
    if _SAFE_UNQUOTED.fullmatch(text) and yaml.safe_load(text) == text:
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=2**30).rstrip("\n")


def _refuse(
    section: str, reason: str, where: Position, hint: str | None = "Add the entry by hand."
) -> NoReturn:
    raise CannotRun(report("project/refused", f"cannot add to `{section}`: {reason}", where, hint))
