"""Read a project's surface as git has it at some ref. No code from that ref is run."""

import os
import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from dockyard.base.diagnostics import CannotRun, Diagnostic
from dockyard.base.process import piped, run_program
from dockyard.base.project import MANIFEST
from dockyard.breaking.accepted import SECTION, counted
from dockyard.breaking.surface import (
    DESCRIPTOR,
    ReadFile,
    Surface,
    UnusableSurface,
    read_object,
    read_surface,
)

NO_GIT = "breaking/no-git"
UNKNOWN_REF = "breaking/unknown-ref"
UNREADABLE = "breaking/unreadable"

# In a hook, these make git take the working directory for the top of the repository.
_SET_FOR_HOOKS = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"}


class Baseline:
    """One commit of the repository that holds the project at `root`."""

    identity = ""
    """What an accepted break is tied to: nothing, since the ref moves on while it is reviewed."""

    def __init__(self, root: Path, ref: str) -> None:
        self._root, self.ref = root, ref
        self._environment = {k: v for k, v in os.environ.items() if k not in _SET_FOR_HOOKS}
        self._manifest = b""
        top, prefix = (self._git("rev-parse", f"--show-{w}")[:-1] for w in ("toplevel", "prefix"))
        self._top, self._folder = Path(top), PurePosixPath(prefix)
        self._commit = self._resolve(ref)

    def surface(self, name: str, descriptor_path: str) -> Surface | None:
        """The surface of the project now called `name`; None if it did not exist yet."""
        listing = self._git("ls-tree", "-r", "-z", "--full-tree", self._commit)
        entries = (entry.split("\t", 1) for entry in listing.split("\0") if entry)
        blobs = {path: about.split()[2] for about, path in entries if " blob " in about}
        try:
            with self._reader(blobs) as read:
                path = self._find_descriptor(name, descriptor_path, blobs, read)
                if path is None:
                    return None
                manifests = ((up / MANIFEST).as_posix() for up in PurePosixPath(path).parents)
                self._manifest = next(filter(None, map(read, manifests)), b"")
                return read_surface(path, read)
        except UnusableSurface as error:
            raise _cannot(UNREADABLE, f"at `{self.ref}`, {error}", error.hint) from None

    def accepted_breaks(self) -> Counter[tuple[str, ...]]:
        """The entries in the manifest of the project that `surface` found."""
        # Slow to load, and most projects accept nothing.
        import yaml

        try:
            return counted(yaml.load(self._manifest, yaml.BaseLoader).get(SECTION) or ())
        except (yaml.YAMLError, AttributeError):
            message = f"at `{self.ref}`, the manifest's `{SECTION}` cannot be read"
            raise _cannot(UNREADABLE, message) from None

    def _resolve(self, ref: str) -> str:
        if not ref or ref.startswith("-"):
            raise _cannot(UNKNOWN_REF, f"`{ref}` is not a git ref", "Name a branch, tag or commit.")
        # Two steps, because a suffix would become part of a ref such as `:/text`.
        if found := self._git("rev-parse", "--verify", "--quiet", ref, check=False).strip():
            peeled = self._git("rev-parse", "--verify", "-q", f"{found}^{{commit}}", check=False)
            if (commit := peeled.strip()).isalnum():
                return commit
        hint = "Name a branch, tag or commit. One that is only on a remote needs `git fetch` first."
        if ref.lower().endswith(".json"):
            hint = "Nor is there a file of that name, from the working directory."
        elif self._git("rev-parse", "--is-shallow-repository").strip() == "true":
            hint = (
                "This clone is shallow. Fetch that ref, or run `git fetch --unshallow`; "
                "in GitHub Actions, check out with `fetch-depth: 0`."
            )
        raise _cannot(UNKNOWN_REF, f"git has no commit called `{ref}`", hint)

    def _find_descriptor(
        self, name: str, path_today: str, blobs: Mapping[str, str], read: ReadFile
    ) -> str | None:
        if (same_place := (self._folder / path_today).as_posix()) in blobs:
            return same_place
        projects = {PurePosixPath(p).parent for p in blobs if posixpath.basename(p) == MANIFEST}
        existed = self._folder in projects
        found = []
        for path in (path for path in blobs if posixpath.basename(path) == DESCRIPTOR):
            owner = next((up for up in PurePosixPath(path).parents if up in projects), None)
            has_moved = not existed and owner and not (self._top / owner / MANIFEST).exists()
            if owner == self._folder or has_moved:
                with suppress(UnusableSurface):
                    descriptor = read_object(path, read)
                    if "format" in descriptor and (existed or descriptor.get("name") == name):
                        found.append((descriptor.get("name") != name, path))
        if existed and not found:
            hint = "Commit the generated files, and compare with a ref that has them."
            raise UnusableSurface(f"the project has no readable `{DESCRIPTOR}`", hint)
        return min(found)[1] if found else None

    @contextmanager
    def _reader(self, blobs: Mapping[str, str]) -> Iterator[ReadFile]:
        command = ["git", "cat-file", "--batch"]
        with piped(command, self._root, self._environment) as (requests, answers):

            def read(path: str) -> bytes | None:
                if path not in blobs:
                    return None
                requests.write(f"{blobs[path]}\n".encode())
                requests.flush()
                match answers.readline().split():
                    case [_, b"blob", size]:
                        return answers.read(int(size) + 1)[:-1]
                return None

            yield read

    def _git(self, *arguments: str, check: bool = True) -> str:
        try:
            finished = run_program(
                ["git", *arguments], self._root, self._environment, merges_stderr=False
            )
        except OSError as error:
            raise _cannot(NO_GIT, f"cannot run git: {error.strerror}", "Install git.") from None
        if check and finished.status:
            said = finished.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise _cannot(NO_GIT, f"git cannot read the project's history: {said}")
        return os.fsdecode(finished.stdout)


def _cannot(code: str, message: str, hint: str | None = None) -> CannotRun:
    return CannotRun(Diagnostic(code=code, message=message, hint=hint))
