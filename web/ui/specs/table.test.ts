import { fireEvent, render, screen } from "@testing-library/svelte";
import { expect, test, vi } from "vitest";

import { DataTable, type Format } from "../dockyard_web_ui";
import { sortRows } from "../dockyard_web_ui/table";

const cells = () => screen.getAllByRole("cell").map((cell) => cell.textContent.trim());
const click = (name: string) => fireEvent.click(screen.getByRole("button", { name }));

test.each<[Format["kind"], unknown[]]>([
  ["text", ["ärmel", "Berth 2", "berth 10"]],
  ["money", ["-3", "9.50", 10, "100.00"]],
  ["datetime", ["2027-01-01T12:00:00+09:00", "2027-01-01T08:00:00Z"]],
  ["number", [9007199254740991, "9007199254740992", "9007199254740993", "1e400", "2e400"]],
  ["money", ["-0.10000000000000000002", "-0.10000000000000000001", -0.1]],
  ["text", ["-20.00", "-3.00", "1.125", "1.25", "1.5"]],
  [undefined, ["-20.00", -4, "-3.00", 2n ** 64n, 2n ** 64n + 1n]],
  ["text", ["1.2", "1.2.3", "1.9", "1.10"]],
  ["datetime", ["2027-01-01T08:00:00.000001Z", "2027-01-01T07:00:00.000002-01:00"]],
  ["boolean", [false, true]],
])("%s sorts by value, with blanks last", (kind, ascending) => {
  const rows = [null, ...ascending.toReversed()].map((value) => ({ value }));
  const sorted = (direction: "ascending" | "descending") =>
    sortRows(rows, { key: "value", label: "", format: { kind } }, direction).map(
      (row) => row.value,
    );

  expect(sorted("ascending")).toEqual([...ascending, null]);
  expect(sorted("descending")).toEqual([...ascending.toReversed(), null]);
});

test("ten thousand rows sort as a whole and show a page at a time", async () => {
  const rows = Array.from({ length: 10_000 }, (_, index) => ({ n: (index * 7919) % 10_000 }));
  const columns = [{ key: "n", label: "Number" }];
  const { rerender } = render(DataTable, { label: "Numbers", columns, rows, pageSize: 2 });

  await click("Number");
  await click("Next");
  expect(cells()).toEqual(["2", "3"]);
  expect(screen.getByRole("status").textContent).toMatch(/3–4 of 10.000/);

  await click("Number");
  expect(cells().map((cell) => cell.replace(/\D/, ""))).toEqual(["9999", "9998"]);
  expect(screen.getByRole("columnheader").getAttribute("aria-sort")).toBe("descending");

  await click("Next");
  await rerender({ rows: [{ n: 5 }] });
  expect(cells()).toEqual(["5"]);
});

test("a row is selected by its first cell, and shows only what it holds", async () => {
  const onselect = vi.fn();
  const columns = ["name", "constructor"].map((key) => ({ key, label: key }));
  render(DataTable, { label: "Quays", columns, rows: [{ name: "<b>North</b>" }], onselect });

  await click("<b>North</b>");

  expect(onselect).toHaveBeenCalledWith({ name: "<b>North</b>" });
  expect(cells()).toEqual(["<b>North</b>", "–"]);
});
