// Only the parts of ECharts that are named here go into the bundle.
import { BarChart, LineChart, PieChart, ScatterChart } from "echarts/charts";
import { GridComponent, TooltipComponent } from "echarts/components";
import { init, use } from "echarts/core";
import { SVGRenderer } from "echarts/renderers";
import type { Attachment } from "svelte/attachments";
import { MediaQuery } from "svelte/reactivity";

import { SERIES_COLOURS } from "./figures";
import { heightOf, optionsFor, type Look, type Subject } from "./options";

use([BarChart, LineChart, PieChart, ScatterChart]);
use([GridComponent, TooltipComponent, SVGRenderer]);

const prefersDark = new MediaQuery("prefers-color-scheme: dark");

/** Draws a chart in an element, and again whenever anything that `read` reads has changed. */
export function plot(read: () => Subject & { context: unknown }): Attachment<HTMLElement> {
  return (element) => {
    const canvas = init(element, null, { renderer: "svg", width: 1, height: 1 });
    $effect(() => {
      const subject = read();
      const { width } = subject;
      // The colours follow the system when the host names no theme.
      void prefersDark.current;
      if (!width) return;
      canvas.resize({ width, height: heightOf(subject) });
      canvas.setOption(optionsFor(subject, lookOf(element)), { notMerge: true });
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
