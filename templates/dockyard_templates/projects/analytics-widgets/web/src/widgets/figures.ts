// How a chart's figures are written, for its plot, its legend and its table alike.

import type { CreateChartOutput as Chart } from "../generated/contracts";
import { formatFor, formatValue, type Format } from "../generated/ui";

export const SERIES_COLOURS = 8;

export interface Slice {
  name: string;
  /** Null for a gap, which has no share. */
  value: number | null;
  share: number | null;
}

export function valuesOf({ series }: Chart): (number | null)[] {
  return series.flatMap(({ values, points }) => [...values, ...points.map(({ y }) => y)]);
}

export function valueFormatOf(chart: Chart): Format {
  return formatFor(valuesOf(chart), chart.format, chart.y_label ?? "");
}

export function categoryNamesOf({ categories }: Chart): string[] {
  const format = formatFor(categories, { kind: "datetime" });
  return categories.map((category) => formatValue(category, format));
}

/** Writes a mark on a scale in full, but shortly where `values` run to many digits. */
export function tickWriter(values: (number | null)[], format: Format): (tick: number) => string {
  const compact = format.grouping !== false && values.some((each) => Math.abs(each ?? 0) >= 10_000);
  return (tick) =>
    formatValue(tick, {
      ...format,
      compact,
      exact: compact || !Number.isInteger(tick),
      decimals: 0,
    });
}

/** A pie has a colour for each slice, so the smallest share the last one. Its gaps come last. */
export function slicesOf(chart: Chart): Slice[] {
  const sum = (parts: { value: number | null }[]) =>
    parts.reduce((total, { value }) => total + (value ?? 0), 0);
  const all = categoryNamesOf(chart).map((name, index) => ({
    name,
    value: chart.series[0]?.values[index] ?? null,
  }));
  const slices = all.filter(({ value }) => value !== null).sort((a, b) => b.value! - a.value!);
  if (slices.length > SERIES_COLOURS) {
    const rest = slices.splice(SERIES_COLOURS - 1);
    slices.push({ name: `${formatValue(rest.length)} others`, value: sum(rest) });
  }
  const total = sum(slices);
  return [...slices, ...all.filter(({ value }) => value === null)].map((slice) => ({
    ...slice,
    share: slice.value && slice.value / total,
  }));
}
