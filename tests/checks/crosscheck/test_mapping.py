"""Which TypeScript agrees with which schema, and what is said when they do not."""

import pytest

from dockyard.checks.crosscheck import ToolSchemas, cross_check

STRING, NUMBER, NULL = {"type": "string"}, {"type": "number"}, {"type": "null"}
NO_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": False}


def record(optional=(), **properties):
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required}


def array(items):
    return {"type": "array", "items": items}


def mapping(values, **more):
    return {"type": "object", "additionalProperties": values, **more}


def pair(**more):
    return {"type": "array", "prefixItems": [NUMBER, STRING], **more}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def check(output, schema, declarations=""):
    source = (
        f"export interface Tools {{ t: {{ input: Record<string, never>; output: {output} }} }}\n"
        f"{declarations}"
    )
    return cross_check(source.encode(), "contracts.ts", {"t": ToolSchemas(NO_ARGUMENTS, schema)})


def messages(*arguments):
    return [found.message for found in check(*arguments)]


# No two rows are the same type, so each spelling must fit its own schema and no other.
ROWS = [
    (None, ["undefined", "void"]),
    ({"description": "Anything."}, ["unknown", "string | unknown"]),
    ({"not": {}}, ["never", "string & number"]),
    (STRING, ["string", "(string)", '"a" | string', "string & unknown"]),
    ({"type": "integer"}, ["number", "number | 1"]),
    ({"type": "boolean"}, ["boolean", "true | false"]),
    ({"const": True}, ["true"]),
    ({"const": 1}, ["1", "1.0", "0x1", "1e0"]),
    ({"const": "1"}, ['"1"', "'1'", "`1`", r'"\x31"', r'"\u{31}"']),
    ({"enum": [-1.5, 0, None]}, ["-1.5 | 0 | null", "| null\n| -0\n| - 15e-1"]),
    ({"const": "\"'\\\n\U0001f6a2"}, [r'''"\"'\\\n\ud83d\udea2"''', "'\"\\'\\\\\\n\U0001f6a2'"]),
    ({"const": [1, {"a": []}]}, ["[1, { a: [] }]"]),
    ({"type": ["string", "null"]}, ["string | null", "null | string | null"]),
    ({"anyOf": [NUMBER, {"type": "string", "pattern": "x"}, STRING]}, ["number | string"]),
    ({"type": "array"}, ["unknown[]"]),
    (array(STRING), ["string[]", "Array<string>", "readonly string[]", "ReadonlyArray<string>"]),
    (array({"anyOf": [STRING, NULL]}), ["(string | null)[]"]),
    ({"anyOf": [array(STRING), NULL]}, ["string[] | null", "readonly string[] | null"]),
    ({"type": "array", "maxItems": 0}, ["[]", "never[]"]),
    (pair(minItems=2, maxItems=2), ["[number, string]", "readonly [x: number, y: string,]"]),
    (pair(minItems=1, items={"not": {}}), ["[number, string?]", "[x: number, y?: string]"]),
    (pair(), ["[number?, string?, ...unknown[]]"]),
    (
        pair(minItems=2, items=NULL),
        ["[number, string, ...null[]]", "[a: number, b: string, ...c: Array<null>]"],
    ),
    (NO_ARGUMENTS, ["Record<string, never>", "{ [key: string]: never }"]),
    ({"type": "object"}, ["{ [key: string]: unknown }", "Record<string, unknown>"]),
    (mapping(NUMBER), ["{ [k: string]: number }", "Readonly<Record<string, number>>"]),
    (mapping(NUMBER, patternProperties={"^x": NULL}), ["{ [key: string]: number | null }"]),
    (
        mapping(NUMBER, propertyNames={"anyOf": [{"const": "a"}, {"enum": ["b"]}]}),
        ['{ [key in "a" | "b"]?: number }', 'Partial<Record<"b" | "a", number>>'],
    ),
    (record(a=NUMBER, b=NUMBER), ['Record<"a" | "b", number>', "{ b: number, 'a': number }"]),
    (
        record(a=STRING),
        ["{ a: string }", "{ readonly a: string; }", "{ a: string } | { a: string }"],
    ),
    (record(["a"], a=STRING), ["{ a?: string }", "{ a?: string | undefined }"]),
    (record(a=STRING) | mapping(NUMBER), ["{ a: string; [key: string]: unknown }"]),
    (
        {"allOf": [record(a=STRING), record(b=NULL)]},
        ["{ a: string } & { b: null }", "{ a: string; b: null }"],
    ),
    (
        {"type": "object", "anyOf": [record(k={"const": "x"}), record(k={"const": "y"})]},
        ['{ k: "y" } | { k: "x" }', '{ k: string } & ({ k: "x" } | { k: "y" })'],
    ),
]


@pytest.mark.parametrize(
    ("row", "spelling"), [(row, text) for row, (_, texts) in enumerate(ROWS) for text in texts]
)
def test_a_type_fits_its_own_schema_and_no_other(row, spelling):
    for other, (schema, _) in enumerate(ROWS):
        codes = {found.code for found in check(spelling, schema)}
        assert codes == (set() if other == row else {"drift/typescript-mismatch"}), schema


KEYWORDS = """abstract accessor as async class const constructor declare default enum export extends
function get import in infer instanceof interface is keyof let module namespace new null of
override private protected public readonly satisfies set static this title true type typeof
undefined unique using void $ref größe __proto__""".split()  # noqa: SIM905


@pytest.mark.parametrize("layout", ["{}: string;", "\n{}?: string\n", "readonly {}: string,"])
def test_any_word_may_name_a_property(layout):
    members = "".join(layout.format(name) for name in KEYWORDS)
    schema = record(KEYWORDS if "?" in layout else (), **dict.fromkeys(KEYWORDS, STRING))
    assert messages(f"{{ {members} }}", schema) == []


def test_names_are_followed_through_extends_aliases_and_merged_declarations():
    declarations = """
        type Colour = "red" | "green"
        interface Base { id: string | number; paint: { [key in Colour]?: number } }
        interface Boat extends Base { id: string }
        interface Boat { tender: Boat | null }
    """
    paint = mapping(NUMBER, propertyNames=ref("Colour"))
    boat = record(id=STRING, paint=paint, tender={"anyOf": [ref("Boat"), NULL]})
    schema = boat | {"$defs": {"Boat": boat, "Colour": {"enum": ["green", "red"]}}}
    assert messages("Boat", schema, declarations) == []


def test_a_mismatch_names_the_tool_the_path_and_both_sides_at_its_line():
    declarations = "interface Boat {\n  crew: Sailor[]\n}\ninterface Sailor {\n  age: string\n}"
    schema = record(crew=array(record(age={"type": ["integer", "null"]})))
    [found] = check("Boat", schema, declarations)
    assert found.message == (
        "tool `t`: `output.crew[].age` is `string` in TypeScript but `number | null` in the schema"
    )
    assert (found.path, found.line, found.column) == ("contracts.ts", 6, 3)


def test_every_difference_is_reported():
    assert messages("{ a?: string; c: string[] }", record(a=STRING, b=NUMBER)) == [
        "tool `t`: `output.b` is absent in TypeScript but `number` in the schema",
        "tool `t`: `output.a` is optional in TypeScript but required in the schema",
        "tool `t`: `output.c` is `Array<string>` in TypeScript but absent in the schema",
    ]


def test_a_difference_inside_a_union_is_traced_to_its_arm():
    schema = {"anyOf": [record(k={"const": k}, size=NUMBER) for k in "xyz"]}
    written = '{ k: "z"; size: number } | { k: "y"; size: null } | { k: "x"; size: number }'
    assert messages(written, schema) == [
        "tool `t`: `output.size` is `null` in TypeScript but `number` in the schema"
    ]


def test_a_long_enum_shows_the_value_that_differs():
    values = [f"v{n}" for n in range(3000)]
    [message] = messages(" | ".join(map(repr, values[:-1])), {"enum": values})
    assert '"v2999"' in message
    assert len(message) < 250


def test_recursion_that_differs_only_on_the_second_lap():
    schema = ref("Node") | {"$defs": {"Node": record(["next"], next=ref("Node"), n=NUMBER)}}
    laps = "interface A {{ n: number; next?: B }}\ninterface B {{ n: {}; next?: A }}"
    assert messages("A", schema, laps.format("number")) == []
    assert messages("A", schema, laps.format("string")) == [
        "tool `t`: `output.next.n` is `string` in TypeScript but `number` in the schema"
    ]


def test_the_set_of_tools_is_compared():
    source = b"""type All = { "a.b": { input: {}; output: void }, c: { input: {} } }
        export { All as Tools }"""
    tools = dict.fromkeys(["c", "d"], ToolSchemas(NO_ARGUMENTS, None))
    assert {found.message for found in cross_check(source, "c.ts", tools)} == {
        "`Tools` has the tool `a.b`, which has no schema",
        "tool `c`: its entry in `Tools` must always have an `output`",
        "the tool `d` is missing from `Tools`",
    }


def test_a_fault_in_a_shared_type_is_reported_once():
    entries = "".join(f"{name}: {{ input: In; output: void }};" for name in "abc")
    source = f"export interface Tools {{ {entries} }}\ninterface In {{ n: string }}"
    tools = dict.fromkeys("abc", ToolSchemas(record(n=NUMBER), None))
    [found] = cross_check(source.encode(), "c.ts", tools)
    assert found.message.startswith("tool `a` (and 2 more): `input.n` is `string`")


@pytest.mark.parametrize(
    ("declarations", "reason", "line"),
    [
        ("\ninterface A { a: }", "syntax error", 3),
        ("type A = Missing[]", "`Missing` is not an interface or a type alias", 2),
        ("type A = B | null\ntype B = A", "`A` is defined as itself", 3),
        ("interface A extends A {}", "`A` is defined as itself", 2),
        ("type A = 1\ntype A = 2", "`A` is declared twice", 3),
        ("interface A { a: 1\na: 1 }", "the member `a` is declared twice", 3),
        ("interface A { go(): void }", "`go(): void` is not a plain JSON type", 2),
        ("type A = keyof Tools", "`keyof Tools` is not a plain JSON type", 2),
        ("type A = Map<string, 1>", "not a plain JSON type", 2),
        ("type A = 1n", "not a plain JSON type", 2),
        (r'type A = "\u{FFFFFFFFFF}"', "not a plain JSON type", 2),
        ("type A = [...1[], 2]", "not a plain JSON type", 2),
        ("type A = Record<number, 1>", "JSON keys are strings", 2),
        ("type A = Array<1>\ninterface Array {}", "`Array` takes type arguments", 2),
        ("type A = [...A]", "nest too deeply", 1),
    ],
)
def test_typescript_that_cannot_be_read(declarations, reason, line):
    [found] = check("A", STRING, declarations)
    assert (found.code, found.line) == ("drift/typescript-unreadable", line)
    assert reason in found.message


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (b"", "exports no type called `Tools`"),
        (b"interface Tools {}", "exports no type called `Tools`"),
        (b"export type Tools = string", "`Tools` is not an object"),
        (b"export interface Tools {} // \xff", "not UTF-8"),
    ],
)
def test_a_file_without_usable_tools(source, reason):
    [found] = cross_check(source, "c.ts", {})
    assert found.code == "drift/typescript-unreadable"
    assert reason in found.message


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        ([], "[] stands where a schema should"),
        ({"type": "text"}, "'text' is not a JSON type"),
        ({"type": 3}, "`type` must be a list"),
        ({"$ref": "#"}, "is defined as itself"),
        (ref("Gone"), "points at nothing"),
        ({"$ref": "other.json"}, "does not point into the same schema"),
        ({"type": "object", "properties": []}, "`properties` must be an object"),
        ({"type": "object", "required": [[]]}, "`required` must be a list of names"),
        (pair(minItems="2"), "`minItems` must be an integer"),
        ({"allOf": [{"anyOf": [record(), record()]}] * 40}, "too many alternatives"),
    ],
)
def test_a_malformed_schema_is_a_diagnostic(schema, reason):
    [message] = messages("string", schema)
    assert message.startswith("tool `t`: its output schema is malformed: ")
    assert reason in message


@pytest.mark.parametrize(
    ("declaration", "link"),
    [
        ("interface T{0} {{ a: T{1}; b: T{1}[] }}", lambda to: record(a=to, b=array(to))),
        ("type T{0} = T{1} | T{1}[]", lambda to: {"anyOf": [to, array(to)]}),
        ("interface T{0} extends T{1} {{}}", lambda to: {"allOf": [to]}),
    ],
)
def test_a_chain_of_200_shared_types_is_followed_to_its_end(declaration, link):
    chain = "\n".join(declaration.format(n, n + 1) for n in range(200))
    definitions = {f"T{n}": link(ref(f"T{n + 1}")) for n in range(200)}
    schema = ref("T0") | {"$defs": definitions | {"T200": record(end=NUMBER)}}
    assert messages("T0", schema, chain + "\ninterface T200 { end: number }") == []
    found = messages("T0", schema, chain + "\ninterface T200 { end: null }")
    assert any(".end` is `null` in TypeScript but `number`" in message for message in found)
