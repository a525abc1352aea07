"""The first half of the `ui` category: the project's own `npm run check`."""

import json
import re
from pathlib import Path

from dockyard.base.diagnostics import Diagnostic
from dockyard.ui import node

_TYPE_ERROR = re.compile(r'^\d+ ERROR (".*?") (\d+):(\d+) (".*")$', re.MULTILINE)


def type_errors(root: Path) -> list[Diagnostic]:
    finished = node.run("npm", ["run", "check", "--", "--output", "machine"], root / "web")
    found = [
        Diagnostic(
            code="test/types",
            message=json.loads(message),
            path=f"web/{json.loads(path)}".replace("\\", "/"),
            line=int(line),
            column=int(column),
        )
        for path, line, column, message in _TYPE_ERROR.findall(finished.text)
    ]
    if finished.status and not found:
        message = f"`npm run check` failed: {node.gist(finished.text)}"
        return [Diagnostic(code="test/types", message=message, path=node.PACKAGE_JSON)]
    return found
