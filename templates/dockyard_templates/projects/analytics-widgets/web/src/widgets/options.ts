// A chart's contract as ECharts options.

import type { EChartsOption } from "echarts";

import type { CreateChartOutput as Chart } from "../generated/contracts";
import { formatValue, type Format } from "../generated/ui";

export interface Look {
  series: string[];
  surface: string;
  line: string;
  muted: string;
  ink: string;
  font: string;
}

interface Axis {
  name: string | null;
  format: Format;
  values: (number | null)[];
}

export const SERIES_COLOURS = 8;
const LETTER_WIDTH = 7;
const LINE_HEIGHT = 14;
const MOST_LINES = 4;
const MOST_ROWS = 40;
const MOST_MARKERS = 16;

export function optionsFor(chart: Chart, width: number, look: Look): EChartsOption {
  const draw = { pie, radar, scatter, bar: cartesian, line: cartesian, area: cartesian }[
    chart.kind
  ];
  const { tooltip, series, ...drawn } = draw(chart, width, look);
  return {
    animation: false,
    // ECharts would give two series of one name one colour, while the legend goes by position.
    series: [series ?? []]
      .flat()
      .map((each, index) => ({ ...each, color: look.series.slice(index, index + 1) })),
    textStyle: { fontFamily: look.font },
    tooltip: {
      confine: true,
      backgroundColor: look.surface,
      borderColor: look.line,
      textStyle: { color: look.ink, fontFamily: look.font, fontSize: 12 },
      valueFormatter: (value) => formatValue(value, chart.format),
      ...tooltip,
    },
    ...drawn,
  };
}

export function heightOf(chart: Chart, width: number): number {
  if (chart.kind === "pie") return 220;
  if (!liesFlat(chart, width)) return width < 480 ? 240 : 300;
  const barsInRow = chart.stacked ? 1 : chart.series.length;
  const lines = Math.max(...chart.categories.map((name) => linesOf(name, width / 3).length));
  return 48 + chart.categories.length * Math.max(22 + 12 * barsInRow, 8 + LINE_HEIGHT * lines);
}

/** A pie has a colour for each slice, so the smallest share the last one. */
export function slicesOf(chart: Chart): { name: string; value: number; share: number }[] {
  const sum = (parts: { value: number }[]) => parts.reduce((total, { value }) => total + value, 0);
  const slices = labelsOf(chart)
    .map((name, index) => ({ name, value: chart.series[0]?.values[index] ?? 0 }))
    .sort((one, other) => other.value - one.value);
  if (slices.length > SERIES_COLOURS) {
    const rest = slices.splice(SERIES_COLOURS - 1);
    slices.push({ name: `${formatValue(rest.length)} others`, value: sum(rest) });
  }
  const total = sum(slices);
  return slices.map((slice) => ({ ...slice, share: total && slice.value / total }));
}

function labelsOf(chart: Chart): string[] {
  return chart.categories.map((category) => formatValue(category, { kind: "date" }));
}

/** A reader can infer a date that was left off an axis, but not a bar's name. */
function namesEveryBar({ kind, categories }: Chart): boolean {
  const areDates = categories.every((category) => /^\d{4}-\d\d/.test(category));
  return kind === "bar" && categories.length <= MOST_ROWS && !areDates;
}

/** Bars lie on their side when their names do not fit under them. */
function liesFlat(chart: Chart, width: number): boolean {
  const room = (width - 72) / chart.categories.length - 8;
  return namesEveryBar(chart) && chart.categories.some((name) => name.length * LETTER_WIDTH > room);
}

function valueAxis(axis: Axis, look: Look, isAcross = false) {
  const { name, format, values } = axis;
  const compact = values.some((value) => Math.abs(value ?? 0) >= 10_000);
  const formatter = (tick: number) =>
    formatValue(tick, {
      ...format,
      compact,
      exact: compact || !Number.isInteger(tick),
      decimals: 0,
      unit: name ? null : format.unit,
    });
  const unit = name && format.unit ? ` (${format.unit})` : "";
  return {
    type: "value" as const,
    name: name ? name + unit : undefined,
    nameLocation: "middle" as const,
    nameTextStyle: { color: look.muted },
    splitNumber: isAcross ? 3 : 4,
    axisLine: { show: false },
    axisTick: { show: false },
    axisLabel: { color: look.muted, formatter, hideOverlap: true },
    splitLine: { lineStyle: { color: look.line } },
  };
}

// ECharts shrinks the plot until every label is inside these bounds.
const GRID = { left: 4, right: 8, top: 8, bottom: 4, outerBoundsMode: "same" } as const;

function cartesian(chart: Chart, width: number, look: Look): EChartsOption {
  const isBar = chart.kind === "bar";
  const isFlat = liesFlat(chart, width);
  const labelWidth = Math.max(width / Math.max(chart.categories.length, 5), 13 * LETTER_WIDTH);
  const stack = chart.stacked && chart.kind !== "line" ? "all" : undefined;
  const all = chart.series.flatMap((series) => series.values);
  const values = valueAxis(
    { name: chart.y_label, format: chart.format, values: all },
    look,
    isFlat,
  );
  const categories = {
    type: "category" as const,
    data: labelsOf(chart),
    inverse: isFlat,
    boundaryGap: isBar,
    axisLine: { lineStyle: { color: look.line } },
    axisLabel: {
      color: look.muted,
      ...(namesEveryBar(chart) ? { interval: 0 } : { hideOverlap: true, padding: [0, 4] }),
      lineHeight: LINE_HEIGHT,
      formatter: (name: string) => linesOf(name, isFlat ? width / 3 : labelWidth).join("\n"),
    },
  };
  return {
    grid: GRID,
    tooltip: { trigger: "axis", axisPointer: { type: isBar ? "shadow" : "line" } },
    xAxis: isFlat ? values : categories,
    yAxis: isFlat ? categories : values,
    series: chart.series.map(({ name, values: data }) =>
      isBar
        ? {
            type: "bar",
            name,
            data,
            stack,
            barMaxWidth: 36,
            itemStyle: { borderRadius: stack ? 0 : 2 },
          }
        : {
            type: "line",
            name,
            data,
            stack,
            symbol: "circle",
            showSymbol: data.length <= MOST_MARKERS,
            lineStyle: { width: data.length > width / 4 ? 1.25 : 2 },
            areaStyle: chart.kind === "area" ? { opacity: 0.18 } : undefined,
          },
    ),
  };
}

function scatter(chart: Chart, _: number, look: Look): EChartsOption {
  const dimensions = [chart.x_label ?? "x", chart.y_label ?? "y"].map((displayName, index) => ({
    name: `axis${index}`,
    displayName,
  }));
  const all = chart.series.flatMap((series) => series.points);
  const across = { name: chart.x_label, format: {}, values: all.map(({ x }) => x) };
  const up = { name: chart.y_label, format: chart.format, values: all.map(({ y }) => y) };
  return {
    grid: GRID,
    // The two coordinates have different units.
    tooltip: { valueFormatter: (value) => formatValue(value) },
    xAxis: { ...valueAxis(across, look, true), scale: true },
    yAxis: { ...valueAxis(up, look), scale: true },
    series: chart.series.map(({ name, points }) => ({
      type: "scatter",
      name,
      dimensions,
      encode: { x: 0, y: 1, tooltip: [0, 1] },
      data: points.map(({ x, y, label }) => ({ name: label ?? undefined, value: [x, y] })),
    })),
  };
}

function pie(chart: Chart, _: number, look: Look): EChartsOption {
  const data = slicesOf(chart).map(({ name, value }, index) => ({
    name,
    value,
    itemStyle: { color: look.series[index], borderColor: look.surface, borderWidth: 2 },
  }));
  return { series: { type: "pie", radius: ["58%", "92%"], label: { show: false }, data } };
}

function radar(chart: Chart, width: number, look: Look): EChartsOption {
  const values = chart.series.flatMap((series) => series.values.map((value) => value ?? 0));
  const scale = { min: Math.min(0, ...values), max: Math.max(0, ...values) || 1 };
  const radius = Math.min(heightOf(chart, width) / 2 - 36, width / 2 - 90);
  const lineStyle = { color: look.line };
  return {
    radar: {
      radius,
      indicator: labelsOf(chart).map((name) => ({ name, ...scale })),
      axisNameGap: 8,
      axisName: {
        color: look.muted,
        lineHeight: LINE_HEIGHT,
        formatter: (name = "") => linesOf(name, width / 2 - radius - 8).join("\n"),
      },
      axisLine: { lineStyle },
      splitLine: { lineStyle },
      splitArea: { show: false },
    },
    series: chart.series.map(({ name, values: value }) => ({
      type: "radar",
      symbolSize: 5,
      areaStyle: { opacity: 0.14 },
      data: [{ name, value }],
    })),
  };
}

/** A label broken into lines of `width` pixels. The tooltip and the data have a very long one whole. */
function linesOf(text: string, width: number): string[] {
  const most = Math.max(Math.floor(width / LETTER_WIDTH), 2);
  const line = new RegExp(`\\S.{0,${most - 1}}(?=\\s|$)|\\S{${most}}`, "gu");
  const lines = text.match(line) ?? [];
  return lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES - 1), "…"] : lines;
}
