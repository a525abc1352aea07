"""Damage a sound file, as bytes or as a tree. For a longer hunt: `--hypothesis-profile long`."""

import json
from copy import deepcopy
from random import Random

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from dockyard.base.codes import report
from dockyard.base.diagnostics import PRINTERS, Blocked, CannotRun

AWKWARD_BYTES = [
    *(bytes([byte]) for byte in b"\0\x1b\x7f\x80\xff\t\r\n \"'\\#,:-[]{}<>|&*!?%@`/=.;"),
    *(text.encode() for text in "\ufeff\x85\xa0\u2028\u0301é港🚢"),
    *(b"\r\n", b"\xed\xa0\x80", b"\\ud800", b"\\u0000", b"../", b"/*", b"*/", b"//", b'"""'),
    *(b"9" * 5000, b"1e999", b"-0", b"NaN", b"null", b"[" * 3000, b'{"a":' * 3000, b"x" * 5000),
    b"\n<<<<<<< ours\n",
]
AWKWARD_JSON = [
    *("null", "true", "0", "-1", "1.5", "1e999", "-1e999", "1e-999", "NaN", "9" * 30, "9" * 400),
    *(
        "9" * 5000,
        '""',
        '" "',
        '"x"',
        '"."',
        '"../x"',
        '"/x"',
        '"a/b"',
        '"é🚢"',
        '"a\\nb"',
        '"a\\n"',
    ),
    *('"\\ud800"', '"\\u0000"', '"\\u001b[2J"', f'"{"x" * 5000}"', f'"{"x/" * 3000}x"'),
    *("[]", "{}", "[[]]", "[null]", "[{}]", '{"": 1}', '{"\\ud800": 1}', '{"a": 1, "a": 2}'),
    *("[" * depth + "]" * depth for depth in (60, 200, 400, 900, 5000)),
    *('{"a":' * depth + "1" + "}" * depth for depth in (60, 200, 400, 900, 5000)),
]


def fuzz(cases):
    """Run a test once for each of `cases` seeds, as its parameter `random`."""
    cases = cases * settings.default.max_examples // 100
    each = given(random=st.sampled_from(range(cases)).map(Random))
    return lambda test: settings(max_examples=cases, phases=[Phase.generate])(each(test))


def damaged_bytes(random, content, tokens=()):
    """`tokens` are what has a meaning in this format."""
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        start = random.randint(0, len(content))
        if random.random() < 0.3:
            start = content.rfind(b"\n", 0, start) + 1
        end = start + random.choice([0, 0, 0, 1, 1, 3, 12, 80, len(content)])
        copied = content[(source := random.randint(0, len(content))) : source + 60]
        meaningful = random.choice(tokens or AWKWARD_BYTES)
        inserted = random.choice([b"", copied, meaningful, random.choice(AWKWARD_BYTES)])
        content = content[:start] + inserted + content[end:]
    return content


def damaged_tree(random, value, tokens=()):
    """The JSON text of `value`, with members replaced, dropped, repeated or renamed."""
    holder, texts = [deepcopy(value)], {}
    for number in range(random.choice([1, 1, 2, 3])):
        places = list(_places(holder))
        parent, key = random.choice(places)
        texts[mark := f"<{number}>"] = random.choice(random.choice([AWKWARD_JSON, tokens or ["1"]]))
        move = random.random() if parent is not holder else 1
        if move < 0.1:
            del parent[key]
        elif move < 0.2 and isinstance(parent, list):
            parent.append(deepcopy(parent[key]))
        elif move < 0.2 and texts[mark].startswith('"'):
            parent[mark] = parent.pop(key)
        elif move < 0.35:
            other, other_key = random.choice(places)
            parent[key] = deepcopy(other[other_key])
        else:
            parent[key] = mark
    text = json.dumps(holder[0], indent=random.choice([None, 2]))
    for mark, awkward in texts.items():
        text = text.replace(f'"{mark}"', awkward)
    return text.encode()


def damaged_json(random, value, tokens=()):
    if random.random() < 0.7:
        return damaged_tree(random, value, tokens)
    return damaged_bytes(random, json.dumps(value, indent=2).encode())


def findings_of(step, project):
    """What a command would print for this step. Any other exception is a traceback."""
    try:
        found = step(project).diagnostics
    except (Blocked, CannotRun) as error:
        found = error.diagnostics
    except OSError as error:
        found = [report("project/io", str(error), error.filename)]
    for printer in PRINTERS.values():
        printer(found, project.root)
    return list(found)


def _places(parent):
    for key in list(parent) if isinstance(parent, dict) else range(len(parent)):
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from _places(parent[key])
