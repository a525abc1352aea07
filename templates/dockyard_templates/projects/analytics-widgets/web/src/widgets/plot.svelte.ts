// Only the parts of ECharts that are named here go into the bundle.
import { BarChart, LineChart, PieChart, RadarChart, ScatterChart } from "echarts/charts";
import { GridComponent, TooltipComponent } from "echarts/components";
import { init, use } from "echarts/core";
import { SVGRenderer } from "echarts/renderers";
import type { Attachment } from "svelte/attachments";
import { MediaQuery } from "svelte/reactivity";

import type { CreateChartOutput } from "../generated/contracts";
import { heightOf, optionsFor, SERIES_COLOURS, type Look } from "./options";

use([BarChart, LineChart, PieChart, RadarChart, ScatterChart]);
use([GridComponent, TooltipComponent, SVGRenderer]);

const prefersDark = new MediaQuery("prefers-color-scheme: dark");

/** Draws a chart in an element, and again whenever anything that `subject` reads has changed. */
export function plot(
  subject: () => { chart: CreateChartOutput; width: number; context: unknown },
): Attachment<HTMLElement> {
  return (element) => {
    const canvas = init(element, null, { renderer: "svg", width: 1, height: 1 });
    $effect(() => {
      const { chart, width } = subject();
      // The colours follow the system when the host names no theme.
      void prefersDark.current;
      if (!width) return;
      canvas.resize({ width, height: heightOf(chart, width) });
      canvas.setOption(optionsFor(chart, width, lookOf(element)), { notMerge: true });
    });
    return () => canvas.dispose();
  };
}

/** ECharts computes with colours, so it needs the tokens' values and not their names. */
function lookOf(element: HTMLElement): Look {
  const style = getComputedStyle(element);
  const colour = (token: string) => {
    element.style.color = `var(--dy-${token})`;
    return style.color;
  };
  return {
    series: Array.from({ length: SERIES_COLOURS }, (_, index) => colour(`series-${index + 1}`)),
    surface: colour("surface"),
    line: colour("line"),
    muted: colour("muted"),
    ink: colour("ink"),
    font: style.fontFamily,
  };
}
