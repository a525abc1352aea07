import { expect, test } from "vitest";

import { followLocale, formatFor, formatValue, type Format } from "../dockyard_web_ui";

const EUR = { kind: "money", currency: "EUR" } as const;

test.each<[string, unknown, Format, string]>([
  ["en-US", 1234567.891, {}, "1,234,567.89"],
  ["de-DE", 1234567.891, {}, "1.234.567,89"],
  ["en-US", 0.1 + 0.2, {}, "0.3"],
  ["en-US", 0.0004, {}, "0.0004"],
  ["en-US", -0.001, { decimals: 1 }, "0.0"],
  ["en-US", 1.004, { exact: true }, "1.004"],
  ["en-US", 1250000, { compact: true }, "1.25M"],
  ["en-US", 412, { unit: "ms" }, "412 ms"],
  ["de-DE", 1840.5, EUR, "1.840,50 €"],
  ["en-US", "12345678901234567.89", EUR, "€12,345,678,901,234,567.89"],
  ["en-US", 5, { kind: "money", currency: "euros" }, "5"],
  ["en-US", 0.0859, { kind: "percent", signed: true }, "+8.6%"],
  ["en-US", "2027-01-01", { kind: "date" }, "Jan 1, 2027"],
  ["en-GB", "2027-01-01T03:00:00Z", { kind: "datetime" }, "31 Dec 2026, 19:00"],
  ["en-GB", "2027-01-01T03:00:00", { kind: "datetime" }, "1 Jan 2027, 03:00"],
  ["en-GB", "2027-01-01 03:00:00", { kind: "datetime" }, "1 Jan 2027, 03:00"],
  ["en-US", "Quay 1", { kind: "date" }, "Quay 1"],
  ["en-US", "n/a", EUR, "n/a"],
  ["en-US", "01234", {}, "01234"],
  ["en-US", null, EUR, "–"],
  ["en-US", 0.0042, EUR, "€0.0042"],
  ["en-US", 0.5, EUR, "€0.50"],
  ["en-US", 1840.504, EUR, "€1,840.50"],
  ["en-US", 1.0849, {}, "1.0849"],
  ["en-US", 0.9996, { kind: "percent" }, "99.96%"],
  ["en-US", 1.00002, { kind: "percent" }, "100.002%"],
  ["en-US", 0.7 + 0.2 + 0.1, { kind: "percent" }, "100%"],
  ["en-US", 1e-30, {}, "1E-30"],
  ["en-US", "19.90", { kind: "number" }, "19.90"],
  ["en-US", "1.0849", EUR, "€1.0849"],
  ["en-US", "1e400", EUR, "1e400 EUR"],
  ["en-US", "-1e-400", { kind: "number", unit: "m" }, "-1e-400 m"],
  ["en-US", "0.3333333333333333333333333334", EUR, "0.3333333333333333333333333334 EUR"],
  ["en-US", "0.3333333333333333333333333334", { ...EUR, decimals: 2 }, "€0.33"],
  ["en-US", "2027-02-31", { kind: "date" }, "2027-02-31"],
  ["en-US", "2027-03-01 (forecast)", { kind: "date" }, "Mar 1, 2027 (forecast)"],
  ["not a locale", 7, {}, "7"],
])("in %s, %j as %j is %s", (locale, value, format, written) => {
  followLocale(() => ({ locale, timeZone: "America/Los_Angeles" }));

  expect(formatValue(value, format).replace(/\s/g, " ")).toBe(written);
});

test.each<[unknown[], Format, string, string[]]>([
  [[1.0849, 1.0751], EUR, "", ["€1.085", "€1.075"]],
  [[0.1 + 0.2, 0.3, null], EUR, "", ["€0.30", "€0.30", "–"]],
  [[1250001, 1250002], { compact: true }, "", ["1.250001M", "1.250002M"]],
  [[1.04, 1.01], { decimals: 1 }, "", ["1.0", "1.0"]],
  [[1.0849, "1.08"], EUR, "", ["€1.085", "€1.08"]],
  [["1234567890123456789"], { kind: "number" }, "Order ID", ["1234567890123456789"]],
  [[2024, 1999], {}, "Founded", ["2024", "1999"]],
  [[104471], {}, "Order number", ["104471"]],
  [[104471], {}, "Number of orders", ["104,471"]],
  [
    ["2027-01-01T03:00", "2027-01-01T04:00"],
    { kind: "date" },
    "",
    ["1 Jan 2027, 03:00", "1 Jan 2027, 04:00"],
  ],
  [
    ["2027-01-01T03:00:00.5", "2027-01-01T03:00"],
    { kind: "datetime" },
    "",
    ["1 Jan 2027, 03:00:00.500", "1 Jan 2027, 03:00:00.000"],
  ],
  [
    ["2027-11-07T01:30-07:00", "2027-11-07T01:30-08:00"],
    { kind: "datetime" },
    "",
    ["2027-11-07T01:30-07:00", "2027-11-07T01:30-08:00"],
  ],
])("together, %j as %j named %j are %j", (values, format, name, written) => {
  followLocale(() => ({ locale: "en-IE", timeZone: "America/Los_Angeles" }));

  const shared = formatFor(values, format, name);

  expect(values.map((value) => formatValue(value, shared))).toEqual(written);
});

test("numbers that differ never read the same", () => {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  for (let round = 0; round < 300; round++) {
    const [size, spread] = [10 ** (random() * 12 - 6), 10 ** (-random() * 10)];
    const values = [0, 1, ...Array.from({ length: 6 }, () => size * (1 + random() * spread))];
    const format = formatFor(values, [{}, EUR, { kind: "percent" } as const][round % 3]);

    expect(new Set(values.map((value) => formatValue(value, format))).size).toBe(values.length);
  }
});
