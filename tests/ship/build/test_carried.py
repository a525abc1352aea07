import re
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dockyard.ship.build.carried import runtime_files, runtime_requirements


def test_an_artifact_needs_no_library_that_only_the_toolchain_uses():
    source = b"\n".join(runtime_files().values()).decode(errors="replace")
    words = set(re.findall(r'(?:import |from |")(\w+)', source))
    used = {
        canonicalize_name(distribution)
        for module, distributions in packages_distributions().items()
        for distribution in distributions
        if module in words
    }
    required = {canonicalize_name(Requirement(line).name) for line in runtime_requirements(())}
    assert "mcp" in required
    # uvicorn picks httptools when it is there.
    assert required - used <= {"httptools"}, "List it in _TOOLCHAIN_ONLY."
