"""Random schemas, edits and values, from so few names and numbers that they often collide."""

import copy

from dockyard_schema.walk import walk

NAMES = ["a", "b", "type"]
SCALARS = [None, True, False, -1, 0, 1, 2, 3, 4, 0.5, 1.5, "", "a", "b", "ab", "bab"]
LIMITS = {
    "number": ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"],
    "string": ["minLength", "maxLength"],
    "array": ["minItems", "maxItems"],
    "object": ["minProperties", "maxProperties"],
}
LIMITS["integer"] = LIMITS["number"]


def some(rng, options, chance=0.5):
    return [option for option in options if rng.random() < chance]


def random_schema(rng, depth, may_refer=True):
    """A definition may refer to another only inside a list or object, so validation ends."""
    kinds = ["number", "integer", "string", "boolean", "null", "enum", "any", "types"]
    kinds += ["ref"] * may_refer
    kinds += (["object", "array", "anyOf"] * 3 + ["allOf", "oneOf", "not"]) * (depth > 0)
    kind = rng.choice(kinds)
    if kind in ("anyOf", "allOf", "oneOf"):
        return {kind: [random_schema(rng, depth - 1, may_refer) for _ in range(rng.randint(1, 3))]}
    if kind == "not":
        return {kind: random_schema(rng, 0, may_refer)}
    if kind == "ref":
        return {"$ref": f"#/$defs/{rng.choice('XY')}"}
    if kind == "enum":
        return {"enum": rng.sample([*SCALARS, [], [1], {"a": 1}], rng.randint(1, 3))}
    if kind in ("any", "types"):
        return {"type": rng.sample(["null", "integer", "string"], 2)} if kind == "types" else {}

    def inner():
        return random_schema(rng, depth - 1)

    schema = {"type": kind} | {k: rng.randint(0, 3) for k in some(rng, LIMITS.get(kind, ()), 0.15)}
    extras = {
        "number": [("multipleOf", 0.2, lambda: rng.choice([0.5, 1, 2]))],
        "integer": [("multipleOf", 0.2, lambda: rng.choice([0.5, 2, 4]))],
        "string": [("pattern", 0.2, lambda: rng.choice(["^a", "b$"]))],
        "array": [
            ("items", 0.8, inner),
            ("prefixItems", 0.3, lambda: [inner() for _ in range(rng.randint(1, 2))]),
            ("uniqueItems", 0.2, lambda: True),
        ],
        "object": [
            ("properties", 0.8, lambda: {name: inner() for name in some(rng, NAMES)}),
            ("required", 0.6, lambda: some(rng, NAMES, 0.3)),
            ("additionalProperties", 0.6, lambda: rng.choice([False, inner()])),
            ("patternProperties", 0.15, lambda: {rng.choice(["^a", "b"]): inner()}),
            ("propertyNames", 0.15, lambda: {"enum": rng.sample(NAMES, 2)}),
        ],
    }
    return schema | {k: make() for k, chance, make in extras.get(kind, ()) if rng.random() < chance}


def random_document(rng):
    definitions = {name: random_schema(rng, 2, may_refer=False) for name in "XY"}
    return random_schema(rng, 3) | {"$defs": definitions}


def edited(rng, document):
    """A copy in which one subschema has lost, gained or swapped keywords, or become a union."""
    document = copy.deepcopy(document)
    place = rng.choice(list(walk({k: v for k, v in document.items() if k != "$defs"}))[1:] or [{}])
    place = rng.choice([place, place, document, document["$defs"][rng.choice("XY")]])
    own = [keyword for keyword in place if keyword != "$defs"]
    other = random_schema(rng, 1, may_refer=False)
    action = rng.choice(["drop", "graft", "graft", "union"])
    if place.get("type") == "object" and rng.random() < 0.5:
        place.setdefault("properties", {})[rng.choice(NAMES)] = other
    elif action == "drop" and own:
        del place[rng.choice(own)]
    elif action == "union":
        place["anyOf"] = [{keyword: place.pop(keyword) for keyword in own}, other]
    else:
        for _ in range(20):
            if other.get("type") != place.get("type"):
                other = random_schema(rng, 1, may_refer=False)
        place |= {keyword: other[keyword] for keyword in some(rng, other)}
    return document


def likely_value(rng, schema, definitions, depth=4):
    if not isinstance(schema, dict) or not depth or rng.random() < 0.05:
        return rng.choice([*SCALARS, [], {}])
    if "$ref" in schema:
        return likely_value(rng, definitions[schema["$ref"][-1]], definitions, depth)
    for keyword in some(rng, [k for k in ("anyOf", "oneOf", "allOf") if k in schema], 0.9):
        return likely_value(rng, rng.choice(schema[keyword]), definitions, depth)
    if "enum" in schema:
        return rng.choice(schema["enum"])
    kind = schema.get("type") or rng.choice(["array", "object", "string", "number"])
    if kind == "array":
        items = [*schema.get("prefixItems", ()), *[schema.get("items")] * 4][: rng.randint(0, 4)]
        return [likely_value(rng, item, definitions, depth - 1) for item in items]
    if kind == "object":
        properties, extra = schema.get("properties", {}), schema.get("additionalProperties")
        names = [
            *schema.get("required", ()),
            *some(rng, properties),
            *some(rng, [*NAMES, "z"], 0.2),
        ]
        return {
            n: likely_value(rng, properties.get(n, extra), definitions, depth - 1) for n in names
        }
    return rng.choice(rng.choice([SCALARS, SCALARS[11:] if kind == "string" else SCALARS[3:11]]))
