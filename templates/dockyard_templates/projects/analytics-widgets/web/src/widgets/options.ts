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

export const SERIES_COLOURS = 8;
const LETTER_WIDTH = 7;
const MOST_ROWS = 40;
const MOST_MARKERS = 16;

export function optionsFor(chart: Chart, width: number, look: Look): EChartsOption {
  const draw = { pie, radar, scatter, bar: cartesian, line: cartesian, area: cartesian }[chart.kind];
  const { tooltip, ...drawn } = draw(chart, width, look);
  return {
    animation: false,
    color: look.series,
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
  return 48 + chart.categories.length * (22 + 12 * barsInRow);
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

/** Bars lie on their side when their names do not fit under them. */
function liesFlat(chart: Chart, width: number): boolean {
  const count = chart.categories.length;
  if (chart.kind !== "bar" || count > MOST_ROWS) return false;
  return labelsOf(chart).some((label) => label.length * LETTER_WIDTH + 8 > (width - 56) / count);
}

function valueAxis(name: string | null, format: Format, look: Look, isAcross = false) {
  const formatter = (value: number) =>
    formatValue(value, { ...format, compact: true, unit: name ? null : format.unit });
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
  const stack = chart.stacked && chart.kind !== "line" ? "all" : undefined;
  const values = valueAxis(chart.y_label, chart.format, look, isFlat);
  const categories = {
    type: "category" as const,
    data: labelsOf(chart),
    inverse: isFlat,
    boundaryGap: isBar,
    axisLine: { lineStyle: { color: look.line } },
    axisLabel: {
      color: look.muted,
      ...(isFlat
        ? { interval: 0, width: width / 3, overflow: "break" as const }
        : { hideOverlap: true, padding: [0, 4] }),
    },
  };
  return {
    grid: GRID,
    tooltip: { trigger: "axis", axisPointer: { type: isBar ? "shadow" : "line" } },
    xAxis: isFlat ? values : categories,
    yAxis: isFlat ? categories : values,
    series: chart.series.map(({ name, values: data }) =>
      isBar
        ? { type: "bar", name, data, stack, barMaxWidth: 36, itemStyle: { borderRadius: stack ? 0 : 2 } }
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
  return {
    grid: GRID,
    // The two coordinates have different units.
    tooltip: { valueFormatter: (value) => formatValue(value) },
    xAxis: { ...valueAxis(chart.x_label, {}, look, true), scale: true },
    yAxis: { ...valueAxis(chart.y_label, chart.format, look), scale: true },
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
  // ECharts gives slices of one name one colour, and the legend goes by position.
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
  const radius = Math.min(heightOf(chart, width) / 2 - 36, width / 2 - 80);
  const lineStyle = { color: look.line };
  return {
    radar: {
      radius,
      indicator: labelsOf(chart).map((name) => ({ name, ...scale })),
      axisNameGap: 8,
      axisName: { color: look.muted, width: width / 2 - radius - 10, overflow: "break" },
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
