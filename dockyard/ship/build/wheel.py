"""The project's wheel, made to stand alone: it carries the runtime, and has a console script."""

import csv
from base64 import urlsafe_b64encode
from configparser import ConfigParser
from hashlib import sha256
from io import StringIO

from dockyard.ship.build.archive import zipped
from dockyard.ship.build.carried import runtime_files
from dockyard.ship.build.contents import Contents


def make_wheel(contents: Contents) -> bytes:
    # A folder of its own, which comes late on the path: an installed Dockyard is never overwritten.
    private = f"_{contents.app.package.replace('.', '_')}_runtime"
    files = dict(sorted(contents.files.items()))
    files |= {f"{private}/{path}": content for path, content in sorted(runtime_files().items())}
    files[f"{private}.pth"] = f"{private}\n".encode()
    described = contents.dist_info_files | {
        "METADATA": _metadata(contents),
        "entry_points.txt": _entry_points(contents),
    }
    del described["RECORD"]
    files |= {f"{contents.dist_info}/{name}": content for name, content in described.items()}
    record = f"{contents.dist_info}/RECORD"
    return zipped(files | {record: _record(files, record)})


def _metadata(contents: Contents) -> bytes:
    headers, gap, readme = contents.dist_info_files["METADATA"].decode().partition("\n\n")
    kept = [line for line in headers.splitlines() if not line.startswith("Requires-Dist:")]
    added = [f"Requires-Dist: {requirement}" for requirement in contents.requirements]
    return ("\n".join(kept + added) + (gap or "\n") + readme).encode()


def _entry_points(contents: Contents) -> bytes:
    parser = ConfigParser(delimiters=["="], interpolation=None)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    # The project's own script of that name, read second, wins.
    parser.read_dict({"console_scripts": {contents.app.name: contents.entry_point}})
    parser.read_string(contents.dist_info_files.get("entry_points.txt", b"").decode())
    parser.write(written := StringIO())
    return written.getvalue().encode()


def _record(files: dict[str, bytes], own_path: str) -> bytes:
    rows = csv.writer(written := StringIO(), lineterminator="\n")
    for path, content in files.items():
        hashed = urlsafe_b64encode(sha256(content).digest()).rstrip(b"=").decode()
        rows.writerow([path, f"sha256={hashed}", len(content)])
    rows.writerow([own_path, "", ""])
    return written.getvalue().encode()
