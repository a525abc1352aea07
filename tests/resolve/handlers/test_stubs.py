"""In each sample, the text between « and » is what stubbing must insert, and nothing else."""

import re

import pytest

from dockyard.cache.inputs import Inputs
from dockyard.checks.handlers import review_handlers
from dockyard.manifest.parse import parse_manifest
from dockyard.resolve.handlers.modules import Modules
from dockyard.resolve.handlers.stubs import with_stubs
from tests.support.projects import harbour

STUB = 'def find(request: Find) -> Found:\n    raise NotImplementedError("find")\n'
IMPORT = "from harbour.contracts import Find, Found\n"
SAMPLES = [
    f"«{IMPORT}\n\n{STUB}»",
    f'"""Doc."""\n«\n{IMPORT}\n\n{STUB}»',
    f"#!/usr/bin/env python\n# A licence.\n«{IMPORT}\n\n{STUB}»",
    f"import os\n«\n{IMPORT}»\nx = os.sep   # odd  spacing\n«\n\n{STUB}»",
    f"from harbour.contracts import Berth, «Find, Found, »Tide\n«\n\n{STUB}»",
    f"from .contracts import Berth«, Find, Found»  # models\n«\n\n{STUB}»",
    f"from harbour.contracts import (\n    Berth,  # one\n«    Find,\n    Found,\n»)\n«\n\n{STUB}»",
    f"from harbour.contracts import (\n    Berth,\n«    Find,\n    Found,\n»    Tide\n)\n«\n\n{STUB}»",
    f"import os\n\n«{IMPORT}»from harbour.db import pool\n«\n\n{STUB}»",
    f"from __future__ import annotations\n«\n{IMPORT}»\n\ndef other(): ...«\n\n\n{STUB}»",
    f"«{IMPORT}\n\n»def other():\n\tpass\n«\n\n{STUB.replace('    ', chr(9))}»",
    f"from harbour.contracts import Find as Query«, Found»\n«\n\n{STUB.replace(': Find', ': Query')}»",
    (
        "«from harbour.contracts import Find as contracts_Find, Found\n\n\n»class Find: ...\n"
        f"«\n\n{STUB.replace(': Find', ': contracts_Find')}»"
    ),
    (
        f"from harbour.contracts import «(\n    »{'A' * 50},«\n   » «Find,\n    Found,\n    »Tide«,\n)»\n"
        f"«\n\n{STUB}»"
    ),
]


def stubbed(root):
    inputs = Inputs(root)
    manifest = parse_manifest(inputs.read("dockyard.app.yaml"))
    return with_stubs(review_handlers(manifest, Modules(["."], inputs)).stubs_wanted)


@pytest.mark.parametrize("sample", SAMPLES)
def test_only_the_stub_and_its_imports_are_inserted(tmp_path, sample):
    before, after = re.sub("«.*?»", "", sample, flags=re.DOTALL), re.sub("[«»]", "", sample)
    harbour(tmp_path, {"find": ("Find", "Found")}, handlers=before.encode())
    assert stubbed(tmp_path) == {"harbour/handlers.py": after.encode()}


@pytest.mark.parametrize(
    ("opening", "encoding"), [("", "utf-8-sig"), ("# coding: cp1252\n", "cp1252")]
)
def test_encoding_and_line_endings_are_kept(tmp_path, opening, encoding):
    def saved(text):
        return (opening + text).replace("\n", "\r\n").encode(encoding)

    before = f'{IMPORT}\nNAME = "Café"\n'
    harbour(tmp_path, {"find": ("Find", "Found")}, handlers=saved(before))
    assert stubbed(tmp_path) == {"harbour/handlers.py": saved(f"{before}\n\n{STUB}")}


@pytest.mark.parametrize(
    "files",
    [
        {
            "harbour/handlers/__init__.py": "from .a import find",
            "harbour/handlers/a.py": "def find(r): 1",
        },
        {
            "harbour/handlers/__init__.py": "from .a import *",
            "harbour/handlers/a.py": "def find(r): 1",
        },
        {"harbour/handlers.py": "find = make()"},
        {
            "harbour/handlers.py": "try:\n    from fast import find\nexcept ImportError:\n    find = None"
        },
        {"harbour/handlers.py": "if FAST:\n    def find(request): 1"},
        {"harbour/handlers.py": "from harbour.contracts import find"},
    ],
)
def test_a_name_that_is_bound_is_never_stubbed(tmp_path, files):
    harbour(tmp_path, {"find": ("Find", "Found")}).write(files)
    assert stubbed(tmp_path) == {}


def test_a_stub_never_hides_a_module(tmp_path):
    project = harbour(tmp_path, {"find": ("Find", "Found"), "book": ("Find", "Found")})
    project.write({"harbour/handlers/book.py": "def book(request): 1"})
    assert stubbed(tmp_path) == {"harbour/handlers/__init__.py": f"{IMPORT}\n\n{STUB}".encode()}
