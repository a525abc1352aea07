<!-- @component A radar chart. It is drawn here, since ECharts puts a gap at the centre, as a zero. -->
<script lang="ts">
  import { formatValue } from "../generated/ui";
  import { categoryNamesOf, tickWriter, valueFormatOf, valuesOf } from "./figures";
  import { LINE_HEIGHT, radarRoomOf } from "./labels";
  import type { Subject } from "./options";

  let { chart, width, labels }: Subject = $props();

  const GAP = 8;
  const format = $derived(valueFormatOf(chart));
  const names = $derived(categoryNamesOf(chart));
  const values = $derived(valuesOf(chart).filter((value) => value !== null));
  const radius = $derived(Math.min(width / 2 - (labels.key ? 24 : radarRoomOf(width)) - GAP, 140));
  const margin = $derived(
    GAP + LINE_HEIGHT * Math.max(...labels.lines.map(({ length }) => length)),
  );
  const lowest = $derived(pointAt(Math.floor(names.length / 2), radius)[1]);
  const height = $derived(radius + lowest + 2 * margin + GAP);
  /** Round numbers from the centre to the rim, with zero among them. */
  const ticks = $derived.by(() => {
    const [least, most] = [Math.min(0, ...values), Math.max(0, ...values)];
    const rough = (most - least || 1) / 4;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 2.5, 5, 10].find((factor) => factor * power >= rough)!;
    const first = Math.floor(least / step);
    const length = Math.max(Math.ceil(most / step) - first, 1) + 1;
    return Array.from({ length }, (_, index) => +((first + index) * step).toPrecision(12));
  });
  const writeTick = $derived(tickWriter(values, format));

  const reachOf = (value: number) => (radius * (value - ticks[0]!)) / (ticks.at(-1)! - ticks[0]!);

  function pointAt(spoke: number, reach: number): [x: number, y: number] {
    const angle = (2 * Math.PI * spoke) / names.length;
    return [reach * Math.sin(angle), -reach * Math.cos(angle)];
  }

  /** A line between each two neighbours that both have a value. */
  function outline(around: (number | null)[]): string {
    const points = around.map((value, at) => (value === null ? null : pointAt(at, reachOf(value))));
    if (!points.includes(null)) return `M${points.join("L")}Z`;
    const sides = points.map((from, at) => [from, points[(at + 1) % points.length]]);
    return sides.map(([from, to]) => (from && to ? `M${from}L${to}` : "")).join("");
  }
</script>

<svg {width} {height} viewBox="{-width / 2} {-radius - margin} {width} {height}">
  {#each ticks as tick}<path class="grid" d={outline(names.map(() => tick))} />{/each}
  {#each labels.lines as lines, spoke}
    {const [x, y] = $derived(pointAt(spoke, radius + GAP))}
    {const middle = $derived(y + (y / (radius + GAP)) * lines.length * (LINE_HEIGHT / 2))}
    <path class="grid" d="M0,0L{pointAt(spoke, radius)}" />
    {#each lines as line, index}
      <text
        {x}
        y={middle + (index - (lines.length - 1) / 2) * LINE_HEIGHT}
        text-anchor={x > 1 ? "start" : x < -1 ? "end" : "middle"}
      >
        {line}
      </text>
    {/each}
  {/each}
  {#each chart.series as series, index}
    <g style:color="var(--dy-series-{index + 1})">
      <path class="series" d={outline(series.values)} />
      {#each series.values as value, spoke}
        {#if value !== null}
          {const [cx, cy] = $derived(pointAt(spoke, reachOf(value)))}
          <circle {cx} {cy} r="3">
            <title>{series.name}, {names[spoke]}: {formatValue(value, format)}</title>
          </circle>
        {/if}
      {/each}
    </g>
  {/each}
  {#each ticks as tick}
    <text class="tick" x="-6" y={-reachOf(tick) + 2} text-anchor="end">{writeTick(tick)}</text>
  {/each}
</svg>

<style>
  svg {
    display: block;
  }
  .grid {
    fill: none;
    stroke: var(--dy-line);
  }
  .series {
    fill: currentcolor;
    fill-opacity: 0.14;
    stroke: currentcolor;
    stroke-width: 2;
  }
  circle {
    fill: currentcolor;
    stroke: transparent;
    stroke-width: 12;
  }
  text {
    fill: var(--dy-muted);
    font-size: 12px;
    dominant-baseline: central;
    pointer-events: none;
  }
  .tick {
    font-size: 10px;
    paint-order: stroke;
    stroke: var(--dy-surface);
    stroke-width: 3;
  }
</style>
