// What a form needs to know of a JSON Schema. The server stays the judge of what is valid.

export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  enumNames?: string[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  prefixItems?: Schema[];
  format?: string;
  pattern?: string;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  $ref?: string;
  [keyword: string]: unknown;
}

export interface Choice {
  label: string;
  value: unknown;
}

// A schema may refer to itself without end.
const DEEPEST = 16;

/** The schema with its `$ref` followed. One that leads outside `root` allows any value. */
export function resolve(schema: Schema, root: Schema): Schema {
  for (let hops = 0; schema.$ref !== undefined && hops < DEEPEST; hops++) {
    const { $ref, ...beside } = schema;
    const [document, ...steps] = $ref.split("/");
    let target: unknown = document === "#" ? root : undefined;
    for (const step of steps) {
      const name = decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~");
      target = (target as Schema | undefined)?.[name];
    }
    schema = { ...(target as Schema), ...beside };
  }
  return schema;
}

/** The forms that a value may take, null among them. A plain schema has one. */
export function armsOf(declared: Schema, root: Schema, depth = 0): Schema[] {
  const schema = resolve(declared, root);
  const union = schema.anyOf ?? schema.oneOf;
  if (union && depth < DEEPEST) {
    const arms = union.flatMap((arm) => armsOf(arm, root, depth + 1));
    return arms.every((arm) => "const" in arm) ? [{ ...schema, oneOf: arms }] : arms;
  }
  return Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : [schema];
}

export function choicesOf(schema: Schema): Choice[] | undefined {
  const titled = schema.oneOf ?? schema.anyOf;
  const values =
    titled?.map((arm) => arm.const) ?? ("const" in schema ? [schema.const] : schema.enum);
  const labels = titled?.map((arm) => arm.title) ?? schema.enumNames;
  return values?.map((value, index) => ({ value, label: labels?.[index] ?? String(value) }));
}

/** Whether `value` has the shape of `arm`: its JSON type, and the tag of a tagged union. */
export function fits(value: unknown, arm: Schema): boolean {
  if (isRecord(value) && arm.properties) {
    const { properties } = arm;
    const tags = Object.entries(properties).filter(([, property]) => "const" in property);
    if (tags.length) return tags.every(([name, property]) => value[name] === property.const);
    return Object.keys(value).every((name) => Object.hasOwn(properties, name));
  }
  const choices = choicesOf(arm);
  if (choices) return choices.some((choice) => choice.value === value);
  if (arm.type === "integer") return Number.isInteger(value);
  const type = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  return arm.type === type;
}

/** What a form starts from: defaults, tags, and the containers that are required. */
export function startingValue(declared: Schema, root: Schema = declared, depth = 0): unknown {
  const schema = resolve(declared, root);
  if ("default" in schema) return JSON.parse(JSON.stringify(schema.default));
  const arms = armsOf(schema, root);
  if (arms.some(({ type }) => type === "null")) return null;
  const [arm = {}] = arms;
  if ("const" in arm) return arm.const;
  if (arm.type === "boolean") return false;
  if (depth > DEEPEST) return undefined;
  const start = (part: Schema) => startingValue(part, root, depth + 1);
  if (arm.type === "array") return (arm.prefixItems ?? []).map(start);
  if (!arm.properties) return arm.type === "object" ? {} : undefined;
  const members = Object.entries(arm.properties)
    .filter(
      ([name, part]) => arm.required?.includes(name) || "const" in part || part.default != null,
    )
    .map(([name, part]) => [name, start(part)]);
  return Object.fromEntries(members.filter(([, value]) => value !== undefined));
}

export function armLabel(arm: Schema): string {
  const tag = Object.values(arm.properties ?? {}).find((property) => "const" in property);
  return String(tag?.const ?? arm.title ?? arm.const ?? arm.format ?? arm.type ?? "JSON");
}

export function labelFor(name: string, schema: Schema): string {
  return schema.title ?? name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
