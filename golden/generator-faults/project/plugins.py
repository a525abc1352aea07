import time
from pathlib import Path

from dockyard.plugin import Diagnostic, File, Response


def crashes(request):
    return request.app.tools[0]


def escapes(request):
    paths = ["../up.txt", "/root.txt", "C:/drive.txt", "back\\slash.txt", ".git/config"]
    return Response([File(path, "") for path in paths])


def clashes(request):
    return Response([File(path, "") for path in ("Notes/a", "notes/b", "Notes/A", "Notes")])


def writes(request):
    Path("stray.txt").write_text("Not through the response.")


def hangs(request):
    time.sleep(600)


def malformed(request):
    return {"files": [{"path": "a.txt"}]}


def objects(request):
    return Response(diagnostics=[Diagnostic(code="objects/no-tools", message="there are no tools")])
