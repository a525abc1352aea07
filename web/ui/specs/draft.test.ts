import { expect, test } from "vitest";

import { Draft, parseJson, type Schema } from "../dockyard_web_ui";

const object = (properties: Record<string, Schema>, ...required: string[]): Schema => ({
  type: "object",
  properties,
  required,
});
const [TEXT, INTEGER, NUMBER] = [{ type: "string" }, { type: "integer" }, { type: "number" }];
const DECIMAL = {
  anyOf: [
    { ...NUMBER, maximum: 100 },
    { ...TEXT, pattern: "^[+-]?[0-9]*\\.?[0-9]*$" },
  ],
};
const COUNTS = { type: "object", additionalProperties: { ...INTEGER, minimum: 0 } };

/** The JSON that is sent for `text`, or the problem. */
function outcome(schema: Schema, text: string, exact: boolean) {
  const draft = new Draft(object({ a: schema }, "a"), { exact });
  draft.fields.a!.enter({ text });
  return draft.problems[0] ?? JSON.stringify(draft.submit()!.a);
}

test.each<[Schema, string, string, string?]>([
  [NUMBER, " -.50 ", "-0.50", "-0.5"],
  [NUMBER, "1e999", "A is too large."],
  [NUMBER, "1e-999", "A is too close to zero."],
  [INTEGER, "007", "7"],
  [INTEGER, "2.5", "A must be a whole number."],
  [
    INTEGER,
    "1234567890123456789",
    "1234567890123456789",
    "A has more digits than can be sent from here.",
  ],
  [{ ...NUMBER, multipleOf: 0.1 }, "0.3", "0.3"],
  [{ ...NUMBER, minimum: 0, exclusiveMinimum: 0 }, "0", "A must be more than 0."],
  [DECIMAL, "19.90", '"19.90"'],
  [DECIMAL, "100.0000000000000000001", "A must be at most 100."],
  [{ ...TEXT, maxLength: 2 }, "😀😀", '"😀😀"'],
  [{ ...TEXT, pattern: "^[A-Z]{3}$" }, "eur", "A must be text that matches ^[A-Z]{3}$."],
  [{ ...TEXT, format: "date-time" }, "2027-01-31T09:30:00Z", '"2027-01-31T09:30:00Z"'],
  [
    { ...TEXT, format: "date-time" },
    "2027-01-31 09:30",
    "A must be a date, time and zone, as in 2027-01-31T09:30:00Z.",
  ],
  [{ ...INTEGER, default: 10 }, "", "A needs a value."],
  [{}, "[1.0]", "[1.0]", "[1]"],
  [{}, '{"k": {"k": 1}, "k": 2}', 'A has the key "k" twice.'],
  [COUNTS, '{"oars": -1}', "A › oars must be at least 0."],
])("for %j, %j gives %s", (schema, text, exactly, plainly = exactly) => {
  expect([outcome(schema, text, true), outcome(schema, text, false)]).toEqual([exactly, plainly]);
});

test("every digit survives the way from JSON to the form and back", () => {
  const draft = new Draft(
    object({ id: INTEGER, size: { anyOf: [INTEGER, NUMBER] }, fee: DECIMAL }),
    { exact: true },
  );
  draft.json = '{"id": 1234567890123456789, "size": 1.0, "fee": 19.90}';
  expect(JSON.stringify(draft.submit())).toBe('{"id":1234567890123456789,"size":1.0,"fee":19.90}');

  draft.editAsForm();

  expect(JSON.stringify(draft.submit())).toBe(
    '{"id":1234567890123456789,"size":1.0,"fee":"19.90"}',
  );
});

test("a key that the schema does not have is named, and not sent", () => {
  const draft = new Draft(object({ name: TEXT }));
  draft.fields.name!.enter({ text: "Ann" });

  draft.schema = object({ title: TEXT });
  expect([draft.submit(), draft.root.strays]).toEqual([{}, ["name"]]);

  draft.schema = object({ name: INTEGER });
  expect([draft.submit(), draft.fields.name!.text]).toEqual([undefined, "Ann"]);
});

test("what cannot be read stays to be mended, in either editor and once restored", () => {
  const schema = object({ count: INTEGER });
  const draft = new Draft(schema);
  draft.fields.count!.enter({ text: "1,5" });
  draft.editAsJson();
  expect(parseJson(draft.json!)).toEqual({ count: "1,5" });
  draft.json = '{"count": ';

  const restored = new Draft(schema, { saved: JSON.parse(JSON.stringify(draft.saved)) });

  expect([restored.editAsForm(), restored.json]).toEqual([false, '{"count": ']);
});

test("a type that requires itself is opened once", () => {
  const node = object({ left: { $ref: "#" }, right: { $ref: "#" } }, "left", "right");

  expect(new Draft(node).problems).toEqual(["Left needs a value.", "Right needs a value."]);
});

test("a default that parsing has rounded is left to the server", () => {
  const schema = JSON.parse('{"type": "integer", "default": 9223372036854775807}');

  expect(new Draft(object({ most: schema })).submit()).toEqual({});
});
