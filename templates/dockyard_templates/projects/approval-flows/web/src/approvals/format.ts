import { formatFor, type Format } from "../generated/ui";

/** Someone who approves a number has to see all of it. Text that is not a date stays as it is. */
export function formatOf(value: unknown, currency?: string | null, label?: string): Format {
  if (currency) return { kind: "money", currency, exact: true };
  if (/^\d{4}-\d\d-\d\d$/.test(String(value))) return { kind: "date" };
  return formatFor([value], { exact: true }, label);
}
