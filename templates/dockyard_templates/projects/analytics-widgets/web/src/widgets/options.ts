// A chart's contract as ECharts options.

import type { EChartsOption } from "echarts";

import type { CreateChartOutput as Chart } from "../generated/contracts";
import { formatFor, formatValue, type Format } from "../generated/ui";
import { categoryNamesOf, slicesOf, tickWriter, valueFormatOf, valuesOf } from "./figures";
import { LINE_HEIGHT, widthOf, type Labels } from "./labels";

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

/** A chart, and the room that it has. */
export interface Subject {
  chart: Chart;
  width: number;
  labels: Labels;
}

const MOST_MARKERS = 16;
const MOST_ROOMY_ROWS = 16;
const TOOLTIP_DECIMALS = 4;

export function optionsFor(subject: Subject, look: Look): EChartsOption {
  const { kind } = subject.chart;
  const shown = valueFormatOf(subject.chart);
  // A tooltip is where a reader looks closely.
  const format = { ...shown, precision: Math.max(shown.precision ?? 0, TOOLTIP_DECIMALS) };
  const draw = kind === "pie" ? pie : kind === "scatter" ? scatter : cartesian;
  const { tooltip, series, ...drawn } = draw(subject, look, format);
  return {
    animation: false,
    // ECharts would give two series of one name one colour, while the legend goes by position.
    series: [series ?? []]
      .flat()
      .map((each, index) => ({ ...each, color: look.series.slice(index, index + 1) })),
    textStyle: { fontFamily: look.font },
    tooltip: {
      confine: true,
      extraCssText: "max-width: 90%; white-space: normal",
      backgroundColor: look.surface,
      borderColor: look.line,
      textStyle: { color: look.ink, fontFamily: look.font, fontSize: 12 },
      valueFormatter: (value) => formatValue(value, format),
      ...tooltip,
    },
    ...drawn,
  };
}

export function heightOf({ chart, width, labels }: Subject): number {
  if (chart.kind === "pie") return 220;
  const lines = labels.lines.reduce((most, { length }) => Math.max(most, length), 1);
  if (labels.isFlat) {
    const bars = chart.stacked ? 1 : chart.series.length;
    const gap = chart.categories.length > MOST_ROOMY_ROWS ? 8 : 22;
    return 48 + chart.categories.length * Math.max(gap + 12 * bars, 8 + LINE_HEIGHT * lines);
  }
  const below = labels.isTurned ? widthOf(labels.lines.flat()) : LINE_HEIGHT * lines;
  return Math.round(below + (width < 480 ? 226 : 286));
}

function valueAxis({ name, format, values }: Axis, look: Look, isAcross = false) {
  const formatter = tickWriter(values, { ...format, unit: name ? null : format.unit });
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

function cartesian({ chart, width, labels }: Subject, look: Look, format: Format): EChartsOption {
  const isBar = chart.kind === "bar";
  const { isFlat = false, isTurned, maySkip } = labels;
  const stack = chart.stacked && chart.kind !== "line" ? "all" : undefined;
  const values = {
    ...valueAxis({ name: chart.y_label, format, values: valuesOf(chart) }, look, isFlat),
    // A bar or an area is read by its size, so only a line may leave zero out.
    scale: chart.kind === "line",
    // The scale of a tall chart goes where the reader starts.
    position: isFlat && chart.categories.length > MOST_ROOMY_ROWS ? ("top" as const) : undefined,
  };
  const categories = {
    type: "category" as const,
    data: categoryNamesOf(chart),
    inverse: isFlat,
    axisLine: { lineStyle: { color: look.line } },
    axisLabel: {
      color: look.muted,
      ...(maySkip ? { hideOverlap: true, padding: [0, 4] } : { interval: 0 }),
      rotate: isTurned ? 90 : 0,
      lineHeight: LINE_HEIGHT,
      formatter: (_: string, index: number) => labels.lines[index]?.join("\n") ?? "",
    },
  };
  return {
    grid: GRID,
    tooltip: { trigger: "axis", axisPointer: { type: isBar ? "shadow" : "line" } },
    xAxis: isFlat ? values : categories,
    yAxis: isFlat ? categories : values,
    series: chart.series.map(({ name, values: data }, index) =>
      isBar
        ? {
            type: "bar",
            name,
            data,
            stack,
            barMaxWidth: 36,
            // So that a small value, or a zero, does not look like a gap.
            barMinHeight: 1.5,
            // Such a hairline may lie past the end of the scale, or under the next bar of a stack.
            clip: false,
            z: 2 + chart.series.length - index,
            itemStyle: { borderRadius: stack ? 0 : 2 },
          }
        : {
            type: "line",
            name,
            data: data.map((value, at) => ({
              value,
              symbol: hasMarker(data, at) ? "circle" : "none",
            })),
            stack,
            showAllSymbol: true,
            lineStyle: { width: data.length > width / 4 ? 1.25 : 2 },
            areaStyle: chart.kind === "area" ? { opacity: 0.18 } : undefined,
          },
    ),
  };
}

/** A value between two gaps has no line, so it needs a marker however many there are. */
function hasMarker(values: (number | null)[], at: number): boolean {
  return values.length <= MOST_MARKERS || (values[at - 1] == null && values[at + 1] == null);
}

function scatter({ chart }: Subject, look: Look, format: Format): EChartsOption {
  const xs = chart.series.flatMap(({ points }) => points.map(({ x }) => x));
  const across = {
    name: chart.x_label,
    format: formatFor(xs, {}, chart.x_label ?? ""),
    values: xs,
  };
  const up = { name: chart.y_label, format, values: valuesOf(chart) };

  function describe(hovered: unknown): HTMLElement {
    const { seriesIndex, dataIndex } = hovered as { seriesIndex: number; dataIndex: number };
    const { name, points } = chart.series[seriesIndex]!;
    const { x, y, label } = points[dataIndex]!;
    const note = document.createElement("div");
    note.innerText = [
      label ? `${label} · ${name}` : name,
      `${across.name ?? "x"}: ${formatValue(x, across.format)}`,
      `${up.name ?? "y"}: ${formatValue(y, format)}`,
    ].join("\n");
    return note;
  }

  return {
    grid: GRID,
    tooltip: { formatter: describe },
    xAxis: { ...valueAxis(across, look, true), scale: true },
    yAxis: { ...valueAxis(up, look), scale: true },
    series: chart.series.map(({ name, points }) => ({
      type: "scatter",
      name,
      data: points.map(({ x, y }) => [x, y]),
    })),
  };
}

function pie({ chart }: Subject, look: Look): EChartsOption {
  const data = slicesOf(chart).flatMap(({ name, value }, index) => {
    const itemStyle = { color: look.series[index], borderColor: look.surface, borderWidth: 2 };
    return value === null ? [] : [{ name, value, itemStyle }];
  });
  return { series: { type: "pie", radius: ["58%", "92%"], label: { show: false }, data } };
}
