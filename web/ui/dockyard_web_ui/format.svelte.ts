import { numberText } from "./json";

export interface Format {
  /** By default, the value's own type decides. A percentage is a fraction: 0.25 is 25%. */
  kind?: "text" | "number" | "money" | "percent" | "date" | "datetime" | "boolean" | null;
  /** An ISO 4217 code, for money. */
  currency?: string | null;
  /** Written after a number, such as `ms`. */
  unit?: string | null;
  decimals?: number | null;
  /** 1.2M for 1,200,000. */
  compact?: boolean;
  /** Round nothing away. */
  exact?: boolean;
  /** Show a plus sign too. */
  signed?: boolean;
}

interface Place {
  locale?: string;
  timeZone?: string;
}

const MISSING = "–";
const DAY_ONLY = /^\d{4}-\d{2}-\d{2}$/;
const WITHOUT_ZONE = /^\d{4}-\d{2}-\d{2}([T ][\d:.]+)?$/;
const DECIMAL = /^[+-]?\d+(\.\d+)?(e[+-]?\d+)?$/i;

let place = $state.raw<() => Place>(() => ({}));
const made = new Map<string, unknown>();

/** Have every number and date follow `source`, which may be reactive. An App's `connect` does. */
export function followLocale(source: () => Place): void {
  place = source;
}

/** A value as the user would write it. One that does not fit its format is shown as it is. */
export function formatValue(value: unknown, format: Format = {}): string {
  if (value === null || value === undefined) return MISSING;
  if (typeof value === "boolean") return value ? "Yes" : "No";
  const digits = numberText(value);
  if (typeof value === "object" && !digits) return JSON.stringify(value);
  const text = digits ?? String(value);
  const kind = format.kind ?? (digits ? "number" : "text");
  if (kind === "date" || kind === "datetime") {
    const moment = momentOf(value);
    if (Number.isNaN(moment)) return text;
    return intl(Intl.DateTimeFormat, dateOptions(text, kind)).format(moment);
  }
  if (kind === "text" || kind === "boolean" || !DECIMAL.test(text)) return text;
  // As text, a decimal keeps digits that a float would lose.
  const written = intl(Intl.NumberFormat, numberOptions(format)).format(text as `${number}`);
  return format.unit ? `${written}\u00a0${format.unit}` : written;
}

/** Milliseconds since 1970, or NaN. A time without a zone counts as UTC. */
export function momentOf(value: unknown): number {
  if (typeof value !== "string") return new Date(value as number).getTime();
  if (!DAY_ONLY.test(value.slice(0, 10))) return NaN;
  return Date.parse(WITHOUT_ZONE.test(value) && !DAY_ONLY.test(value) ? `${value}Z` : value);
}

export function collator(): Intl.Collator {
  return intl(Intl.Collator, { numeric: true });
}

function dateOptions(text: string, kind: "date" | "datetime"): Intl.DateTimeFormatOptions {
  return {
    dateStyle: "medium",
    timeStyle: kind === "datetime" && !DAY_ONLY.test(text) ? "short" : undefined,
    // A day, or a time without a zone, reads the same everywhere.
    timeZone: WITHOUT_ZONE.test(text) ? "UTC" : place().timeZone,
  };
}

function numberOptions(format: Format): Intl.NumberFormatOptions {
  const isMoney = format.kind === "money" && /^[a-z]{3}$/i.test(format.currency ?? "");
  const options: Intl.NumberFormatOptions = {
    style: isMoney ? "currency" : format.kind === "percent" ? "percent" : "decimal",
    currency: isMoney ? format.currency! : undefined,
    signDisplay: format.signed ? "exceptZero" : "negative",
  };
  if (format.compact) {
    return { ...options, notation: "compact", maximumSignificantDigits: format.exact ? 15 : 3 };
  }
  if (format.exact) return { ...options, maximumFractionDigits: 20 };
  if (typeof format.decimals === "number") {
    const digits = Math.min(Math.max(format.decimals, 0), 20);
    return { ...options, minimumFractionDigits: digits, maximumFractionDigits: digits };
  }
  if (isMoney) return options;
  // The significant digits keep 0.0004 from becoming 0.
  const maximumFractionDigits = format.kind === "percent" ? 1 : 2;
  const small = { maximumSignificantDigits: 2, roundingPriority: "morePrecision" as const };
  return { ...options, maximumFractionDigits, ...small };
}

/** Making an Intl object costs far more than using it. */
function intl<Options extends object, Made>(
  Maker: new (locale?: string, options?: Options) => Made,
  options: Options,
): Made {
  const { locale } = place();
  const key = JSON.stringify([Maker.name, locale, options]);
  if (!made.has(key)) {
    try {
      made.set(key, new Maker(locale, options));
    } catch {
      // The host named a locale or a time zone that this browser does not know.
      made.set(key, new Maker(undefined, { ...options, timeZone: "UTC" }));
    }
  }
  return made.get(key) as Made;
}
