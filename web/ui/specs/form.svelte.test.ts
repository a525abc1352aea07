import { fireEvent, screen } from "@testing-library/svelte";
import { flushSync, mount, unmount } from "svelte";
import { expect, onTestFinished, test } from "vitest";

import { Draft, SchemaForm, SchemaInput, type Schema } from "../dockyard_web_ui";

const object = (properties: Record<string, Schema>, ...required: string[]): Schema => ({
  type: "object",
  properties,
  required,
});
const TEXT = { type: "string" };

function form(schema: Schema) {
  const props = $state({ schema, value: undefined as unknown });
  const component = mount(SchemaForm, { target: document.body, props });
  onTestFinished(() => unmount(component));
  flushSync();
  return { value: () => $state.snapshot(props.value), isValid: component.reportValidity };
}

const control = (label: string) => screen.getByLabelText<HTMLInputElement>(label);
const type = (label: string, value: string) =>
  fireEvent.input(control(label), { target: { value } });
const click = (name: string) => fireEvent.click(screen.getByRole("button", { name }));
const choose = (label: string, selectedIndex: number) =>
  fireEvent.change(control(label), { target: { selectedIndex } });

test("it starts from defaults, keeps types, and leaves out what is blank", async () => {
  const { value, isValid } = form(
    object(
      {
        vessel: TEXT,
        nights: { type: "integer", default: 2 },
        size: { enum: [10, 20] },
        note: { anyOf: [TEXT, { type: "null" }], default: null },
        pilot: { type: "boolean" },
      },
      "vessel",
      "pilot",
    ),
  );
  expect([value(), isValid()]).toEqual([{ nights: 2, pilot: false }, false]);

  await type("Vessel", "007");
  await type("Nights", "0");
  await choose("Size", 2);
  await type("Note", "late");
  await type("Note", "");

  expect(value()).toEqual({ vessel: "007", nights: 0, size: 20, pilot: false });
  expect(isValid()).toBe(true);
});

test("a required field that may be null is null when blank", async () => {
  const { value } = form(object({ note: { type: ["string", "null"] } }, "note"));

  await type("Note", "late");
  await type("Note", "");

  expect(value()).toEqual({ note: null });
});

test("lists grow and shrink, and a list of choices is a set of checkboxes", async () => {
  const { value } = form(
    object({
      stops: { type: "array", items: TEXT },
      needs: { type: "array", items: { anyOf: [{ const: "h2o", title: "Water" }] } },
    }),
  );

  await click("Add to Stops");
  await click("Add to Stops");
  await type("Stops 1", "Leith");
  await type("Stops 2", "Bergen");
  await click("Remove Stops 1");
  await fireEvent.click(control("Water"));

  expect(value()).toEqual({ stops: ["Bergen"], needs: ["h2o"] });
  expect((control("Stops 1") as HTMLInputElement).value).toBe("Bergen");
});

test("a union takes the tag and the fields of the chosen arm alone", async () => {
  const card = object({ kind: { const: "card" }, number: TEXT });
  const invoice = object({ kind: { const: "invoice" }, days: { type: "integer" } });
  const limit = { anyOf: [TEXT, { type: "number" }] };
  const { value } = form(object({ payment: { oneOf: [card, invoice] }, limit }, "payment"));
  await type("Number", "4111");

  await choose("Kind of Payment", 1);
  await type("Days", "30");
  await choose("Kind of Limit", 1);
  await type("Limit", "2.5");

  expect(value()).toEqual({ payment: { kind: "invoice", days: 30 }, limit: 2.5 });
});

test("a type that holds itself is drawn as deep as the user goes", async () => {
  const node = object({ parent: { $ref: "#/$defs/N%C3%B8de" } });
  const { value } = form({ ...node, $defs: { Nøde: node } });

  await click("Set Parent");
  await click("Set Parent");

  expect(value()).toEqual({ parent: { parent: {} } });
});

test("anything else is typed as JSON, and text that is not JSON stays to be mended", async () => {
  const { value, isValid } = form(object({ extra: {} }));

  await type("Extra", '{"a": [1]}');
  expect(value()).toEqual({ extra: { a: [1] } });

  await type("Extra", '{"a": [1');
  expect([value(), isValid()]).toEqual([{}, false]);
  expect(control("Extra").value).toBe('{"a": [1');
});

function show(component: any, props: object) {
  const mounted = mount(component, { target: document.body, props });
  onTestFinished(() => unmount(mounted));
  flushSync();
}

test("a field shows whether it sends its default, null, empty text or nothing", async () => {
  const draft = new Draft(
    object({
      email: { type: "boolean", default: true },
      limit: { type: ["integer", "null"], default: 10 },
      note: { type: "string", default: "Urgent" },
      rush: { type: ["boolean", "null"], default: null },
    }),
  );
  draft.fill({});
  show(SchemaForm, { draft });
  expect([control("Email").checked, control("Rush").indeterminate]).toEqual([true, true]);

  await type("Limit", "");
  await type("Note", "");

  expect(draft.submit()).toEqual({ email: true, limit: null, note: "" });
  expect([control("Limit").placeholder, control("Note").placeholder]).toEqual([
    "Null",
    "Empty text",
  ]);
  expect(Object.values(draft.fields).map(({ sends }) => sends)).toEqual([
    "default",
    "null",
    "empty",
    "omitted",
  ]);
});

test("a row that is removed takes its mistake with it", async () => {
  const { value, isValid } = form(object({ rows: { type: "array", items: { type: "object" } } }));
  await click("Add to Rows");
  await click("Add to Rows");
  await type("Rows 1", "{bad");
  await type("Rows 2", '{"a": 1}');

  await click("Remove Rows 1");

  expect([value(), isValid()]).toEqual([{ rows: [{ a: 1 }] }, true]);
});

test("fields of one type are labelled by their names, not by the type's", () => {
  const address = { ...object({ town: TEXT }, "town"), title: "Address" };

  const { problems } = new Draft(
    object({ bill_to: address, ship_to: address }, "bill_to", "ship_to"),
  );

  expect(problems).toEqual(["Bill to › Town needs a value.", "Ship to › Town needs a value."]);
});

test("Enter sends, unless it is writing text of several lines", async () => {
  let count = 0;
  show(SchemaForm, { draft: new Draft(object({ code: TEXT })), onsubmit: () => count++ });
  const press = (keys = {}) => fireEvent.keyDown(control("Code"), { key: "Enter", ...keys });

  await press();
  await press({ shiftKey: true });
  await type("Code", "a\nb");
  await press();
  expect(count).toBe(1);

  await press({ ctrlKey: true });
  expect(count).toBe(2);
});

test("a lone control keeps what is typed, and follows a value from outside", async () => {
  const schema = { type: "number", maximum: 5 };
  const props = $state({ schema, value: 1 as unknown, "aria-label": "Offset" });
  show(SchemaInput, props);

  await type("Offset", "-");
  expect([props.value, control("Offset").value]).toEqual([undefined, "-"]);
  await type("Offset", "6");
  expect([props.value, control("Offset").validationMessage]).toEqual([
    6,
    "Offset must be at most 5.",
  ]);

  props.value = 2;
  flushSync();
  expect([control("Offset").value, control("Offset").checkValidity()]).toEqual(["2", true]);
});
