import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dockyard.emit.lock import content_hash
from tests.support.programs import need, with_room_for

TYPESCRIPT = "web/src/generated/contracts.ts"
SCHEMA = "harbour/generated/schemas/greet.input.json"
NEW_TOOL = "  - {name: wave, description: Wave., input: harbour.contracts.GreetInput}\n"


def codes_and_paths(project):
    return {(found["code"], found["path"]) for found in project.blockers("validate")}


def change_a_contract(project):
    project.replace("harbour/contracts.py", "    name: str", "    times: int = 1\n    name: str")


def remove_the_tool(project):
    project.write({"dockyard.app.yaml": project.read("dockyard.app.yaml").partition("tools:")[0]})


@pytest.mark.parametrize(
    ("harm", "finding"),
    [
        (change_a_contract, ("drift/stale", SCHEMA)),
        (lambda project: project.append(TYPESCRIPT, "// mine\n"), ("drift/edited", TYPESCRIPT)),
        (lambda project: (project.root / SCHEMA).unlink(), ("drift/missing", SCHEMA)),
        (lambda project: project.write({SCHEMA: "{"}), ("drift/edited", SCHEMA)),
        (remove_the_tool, ("drift/orphaned", SCHEMA)),
        (
            lambda project: (project.root / "dockyard.lock").unlink(),
            ("drift/lock", "dockyard.lock"),
        ),
        (
            lambda project: project.write({"dockyard.lock": b"\xff"}),
            ("drift/lock", "dockyard.lock"),
        ),
    ],
)
def test_validate_names_drift_and_one_generate_mends_it(blank, harm, finding):
    blank.succeed("validate")
    harm(blank)
    assert blank.run("validate").returncode == 1
    assert finding in codes_and_paths(blank)
    blank.succeed("generate")
    blank.succeed("validate")
    mended = {path: (blank.root / path).stat().st_mtime_ns for path in blank.files()}
    assert blank.succeed("generate", "--no-cache").stdout.endswith("Up to date.\n")
    assert {path: (blank.root / path).stat().st_mtime_ns for path in blank.files()} == mended


def test_a_removed_tool_takes_its_files_and_empty_folders_but_not_its_handler(blank):
    handlers = blank.read("harbour/handlers.py")
    remove_the_tool(blank)
    blank.succeed("generate")
    assert not (blank.root / "fixtures").exists()
    assert not (blank.root / SCHEMA).exists()
    assert blank.read("harbour/handlers.py") == handlers


def test_an_edited_orphan_is_reported_until_the_user_deals_with_it(blank):
    blank.write({SCHEMA: '{"mine": true}'})
    remove_the_tool(blank)
    for _ in range(2):
        assert "was edited" in blank.succeed("generate").stdout
        assert blank.json(SCHEMA) == {"mine": True}
        assert codes_and_paths(blank) == {("drift/orphaned", SCHEMA)}
    (blank.root / SCHEMA).unlink()
    blank.succeed("generate")
    blank.succeed("validate")


def test_a_crlf_checkout_is_not_stale(blank):
    blank.write({path: text.replace(b"\n", b"\r\n") for path, text in blank.files().items()})
    before = blank.files()
    blank.succeed("validate", "--strict")
    blank.succeed("generate")
    assert blank.files() == before


def test_output_does_not_depend_on_the_hash_seed_or_the_locale(blank):
    blank.append(
        "harbour/contracts.py",
        '    tags: set[str] = Field({"é", "b"}, examples=[{"x", "y", "z"}])\n',
    )
    blank.succeed("generate", env={"PYTHONHASHSEED": "1"})
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    for seed in "23":
        blank.succeed("validate", "--no-cache", env={"PYTHONHASHSEED": seed} | ascii_only)


def test_a_merge_conflict_in_the_lock_is_mended(blank):
    ours = blank.read("dockyard.lock")
    change_a_contract(blank)
    blank.succeed("generate")
    theirs = blank.read("dockyard.lock")
    blank.write({"dockyard.lock": f"<<<<<<< ours\n{ours}=======\n{theirs}>>>>>>> theirs\n"})
    blank.append(TYPESCRIPT, "<<<<<<< ours\n")
    assert ("drift/lock", "dockyard.lock") in codes_and_paths(blank)
    blank.succeed("generate")
    assert blank.read("dockyard.lock") == theirs
    blank.succeed("validate")


@pytest.mark.parametrize("listed", ["../outside/kept.txt", "link/kept.txt", "ABSOLUTE"])
def test_the_lock_cannot_delete_outside_the_project(blank, tmp_path, listed):
    kept = tmp_path / "outside/kept.txt"
    kept.parent.mkdir()
    kept.write_bytes(b"kept")
    (blank.root / "link").symlink_to(kept.parent)
    listed = listed.replace("ABSOLUTE", str(kept))
    blank.append("dockyard.lock", f"{listed}\tpython\tsha256:{content_hash(b'kept')}\n")
    assert codes_and_paths(blank) == {("drift/lock", "dockyard.lock")}
    blank.succeed("generate")
    assert kept.read_bytes() == b"kept"
    blank.succeed("validate")


@pytest.mark.parametrize("linked", ["web", "fixtures/greet", TYPESCRIPT])
def test_nothing_is_written_through_a_link_that_leads_out(blank, tmp_path, linked):
    outside = tmp_path / "outside"
    (blank.root / linked).rename(outside)
    (blank.root / linked).symlink_to(outside)
    change_a_contract(blank)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert {found["code"] for found in blank.blockers("generate")} == {"generator/path"}
    assert {path: path.read_bytes() for path in before} == before


def test_a_lock_from_a_newer_dockyard_is_left_alone(blank):
    blank.replace("dockyard.lock", "format 2", "format 3")
    finished = blank.run("generate")
    assert (finished.returncode, "project/newer" in finished.stderr) == (2, True)
    assert "format 3" in blank.read("dockyard.lock")


@pytest.mark.parametrize("folder", [".", "harbour/generated/schemas", "harbour"])
def test_a_read_only_folder_changes_no_file(blank, folder):
    # Root may write anywhere, unless it gives that up.
    under = [need("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    change_a_contract(blank)
    blank.append("dockyard.app.yaml", NEW_TOOL)
    before = blank.files()
    (blank.root / folder).chmod(0o555)
    try:
        finished = blank.run("generate", under=under)
        assert blank.run("validate", under=under).returncode == 1
    finally:
        (blank.root / folder).chmod(0o755)
    assert finished.returncode == 2
    assert "Permission denied [project/io]" in finished.stderr
    assert blank.files() == before


@pytest.mark.parametrize("room", [0, 100, 2_000, 100_000])
def test_running_out_of_room_changes_no_file(blank, room):
    change_a_contract(blank)
    blank.append("dockyard.app.yaml", NEW_TOOL)
    blank.append("harbour/handlers.py", "# A long file.\n" * 10_000)
    before = blank.files()
    finished = blank.run("generate", under=with_room_for(room))
    assert (finished.returncode, "Traceback" in finished.stdout + finished.stderr) == (2, False)
    assert "[project/io]" in finished.stderr
    assert blank.files() == before
    assert not (blank.root / "fixtures/wave").exists()
    blank.succeed("generate")
    assert "def wave" in blank.read("harbour/handlers.py")


KILLED_AT = """
import os, sys
from dockyard.cli import main

def replace(source, target, count=iter(range(99)), replace=os.replace):
    if next(count) == {step}:
        os.kill(os.getpid(), 9)
    replace(source, target)

os.replace = replace
sys.argv[1:] = ["generate"]
main()
"""


@pytest.mark.parametrize("step", [0, 1, 4, 8, 9])
def test_a_killed_run_is_mended_even_if_the_project_changes_again(blank, step):
    clean, manifest = blank.files(), blank.read("dockyard.app.yaml")
    change_a_contract(blank)
    blank.append("dockyard.app.yaml", NEW_TOOL)
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_AT.format(step=step)], cwd=blank.root, check=False
    )
    assert killed.returncode == -9
    compile(blank.read("harbour/handlers.py"), "handlers.py", "exec")

    blank.write({path: clean[path] for path in ("harbour/contracts.py", "harbour/handlers.py")})
    blank.write({"dockyard.app.yaml": manifest})
    blank.succeed("generate")
    assert blank.files() == clean


def test_runs_at_once_add_one_stub(blank):
    blank.append("dockyard.app.yaml", NEW_TOOL)
    (blank.root / "harbour/handlers.py").chmod(0o640)
    with ThreadPoolExecutor() as pool:
        list(pool.map(blank.succeed, ["generate"] * 3))
    assert blank.read("harbour/handlers.py").count("def wave") == 1
    assert (blank.root / "harbour/handlers.py").stat().st_mode & 0o777 == 0o640


def test_a_package_that_imports_its_generated_code_can_be_generated_afresh(blank):
    blank.write({"harbour/__init__.py": "from harbour.generated import app\n\nasgi = app.asgi()\n"})
    blank.append("harbour/handlers.py", "from harbour.generated import app\n")
    shutil.rmtree(blank.root / "harbour/generated")
    assert blank.diagnostics("generate") == []
    blank.succeed("validate")


def test_a_generated_file_can_become_a_folder_and_back_but_never_at_the_users_cost(blank):
    def generating(path):
        plugin = f"from dockyard.plugin import *\ndef g(_): return Response([File({path!r}, 'x')])"
        return blank.write({"plugin.py": plugin})

    blank.append("dockyard.app.yaml", "generators: [{name: g, module: plugin.g, out: out}]\n")
    for path in ("a", "a/b/c", "a", "a/b"):
        generating(path).succeed("generate")
        assert [name for name in blank.files() if name.startswith("out/")] == [f"out/{path}"]
    blank.write({"out/a/__pycache__/b.pyc": ""})
    assert generating("a").run("generate").returncode == 1
    assert blank.read("out/a/b") == "x"
    shutil.rmtree(blank.root / "out/a/__pycache__")
    blank.append("harbour/handlers.py", "# A long file.\n" * 10_000)
    blank.replace("dockyard.app.yaml", "generators:", f"{NEW_TOOL}generators:")
    assert blank.run("generate", under=with_room_for(100_000)).returncode == 2
    assert blank.read("out/a/b") == "x"
    blank.write({"out/a/mine.txt": "Mine."})
    assert [found["code"] for found in generating("a").blockers("generate")] == [
        "generator/not-ours"
    ]
    assert blank.read("out/a/mine.txt") == "Mine."


def test_a_killed_run_gives_no_right_to_a_file_that_the_user_makes_afterwards(blank):
    blank.append("dockyard.app.yaml", NEW_TOOL)
    subprocess.run([sys.executable, "-c", KILLED_AT.format(step=1)], cwd=blank.root, check=False)
    mine = "fixtures/wave/happy.generated.json"
    assert mine in blank.read(".dockyard/pending.lock")
    blank.write({mine: "Mine."})
    assert [found["code"] for found in blank.blockers("generate")] == ["generator/not-ours"]
    assert blank.read(mine) == "Mine."


def test_a_folder_that_is_renamed_to_a_link_to_itself_keeps_its_files(blank):
    blank.append("dockyard.app.yaml", "generators: [{name: docs, out: old}]\n")
    blank.succeed("generate")
    (blank.root / "new").symlink_to("old")
    blank.replace("dockyard.app.yaml", "out: old", "out: new")
    blank.succeed("generate")
    assert "greet" in blank.read("old/index.md")
    blank.succeed("validate")


def test_a_failed_cross_check_touches_no_folder(blank):
    shutil.rmtree(blank.root / "web")
    wrong = "export interface Tools {}"
    blank.write(
        {
            "ts.py": f"from dockyard.plugin import *\ndef g(_): return Response([File('contracts.ts', {wrong!r})])"
        }
    )
    blank.append("dockyard.app.yaml", "generators: [{name: typescript, module: ts.g}]\n")
    blank.run("validate")
    before = blank.root.stat().st_mtime_ns
    assert [found["code"] for found in blank.blockers("generate")] == ["drift/typescript-mismatch"]
    assert blank.root.stat().st_mtime_ns == before


def test_a_name_too_long_for_a_folder_is_located(project):
    project.write({"dockyard.app.yaml": f"version: 1.0.0\nname: {'a' * 300}\n"})
    [found] = project.blockers("generate")
    assert (found["code"], found["line"]) == ("manifest/invalid-value", 2)
