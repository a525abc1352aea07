// A Dockyard generator: it reads a request on stdin and writes a response on stdout.
import { json } from "node:stream/consumers";

const COLUMNS = ["tool", "description", "arguments", "returns"];

function cell(text) {
  // A spreadsheet would run text that starts like a formula.
  const inert = /^[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function row({ name, description, input, output }) {
  const { properties = {}, required = [] } = input?.schema ?? {};
  const names = Object.keys(properties).map((key) => (required.includes(key) ? key : `${key}?`));
  return [name, description ?? "", names.join(" "), output?.name ?? ""];
}

function generate({ app, options }) {
  const { header = true, ...unknown } = options;
  if (typeof header !== "boolean" || Object.keys(unknown).length > 0) {
    const message = "the only option of `csv` is `header`, which is true or false";
    return { diagnostics: [{ code: "csv/options", severity: "blocker", message }] };
  }
  const rows = [...(header ? [COLUMNS] : []), ...app.tools.map(row)];
  const content = rows.map((cells) => `${cells.map(cell).join(",")}\n`).join("");
  return { files: [{ path: "tools.csv", content }] };
}

console.log(JSON.stringify({ protocol: 1, ...generate(await json(process.stdin)) }));
