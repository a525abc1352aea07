import { expect, test } from "vitest";

import { followLocale, formatValue, type Format } from "../dockyard_web_ui";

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
  ["not a locale", 7, {}, "7"],
])("in %s, %j as %j is %s", (locale, value, format, written) => {
  followLocale(() => ({ locale, timeZone: "America/Los_Angeles" }));

  expect(formatValue(value, format).replace(/\s/g, " ")).toBe(written);
});
