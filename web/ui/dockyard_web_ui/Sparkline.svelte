<!-- @component A small line through every value, with a break at each null. -->
<script lang="ts">
  import { formatFor, formatValue, type Format } from "./format.svelte";

  interface Props {
    values: readonly (number | null)[];
    label?: string;
    /** For the ends and the extremes, which a screen reader and the tooltip are told. */
    format?: Format;
    height?: number;
  }

  let { values, label = "Trend", format, height = 48 }: Props = $props();

  const DENSE = 100;

  const known = $derived(values.filter((value) => value !== null));
  const least = $derived(known.reduce((one, other) => Math.min(one, other), Infinity));
  const most = $derived(known.reduce((one, other) => Math.max(one, other), -Infinity));
  const runs = $derived.by(() => {
    const runs: [x: string, y: string][][] = [[]];
    for (const [index, value] of values.entries()) {
      if (value === null) runs.push([]);
      else {
        const share = most > least ? (value - least) / (most - least) : 0.5;
        const x = (100 * index) / (values.length - 1);
        runs.at(-1)!.push([x.toFixed(2), (90 - 85 * share).toFixed(2)]);
      }
    }
    // A line from a lone point to itself is drawn as a dot.
    return runs.filter((run) => run.length).map((run) => (run[1] ? run : [run[0]!, run[0]!]));
  });
  const summary = $derived.by(() => {
    const marks = [known[0], known.at(-1), least, most];
    const [first, last, low, high] = marks.map((mark) =>
      formatValue(mark, formatFor(marks, format)),
    );
    return `${label}: ${first} to ${last}, lowest ${low}, highest ${high}`;
  });
</script>

{#if values.length > 1 && known.length}
  <div title={summary}>
    <svg viewBox="0 0 100 100" preserveAspectRatio="none" {height} role="img" aria-label={summary}>
      {#each runs as run}
        {const points = $derived(run.join(" "))}
        <polygon points="{run[0]![0]},100 {points} {run.at(-1)![0]},100" />
        <polyline {points} stroke-width={values.length > DENSE ? 1.25 : 2} />
      {/each}
    </svg>
  </div>
{/if}

<style>
  div {
    display: flex;
    flex: auto;
    flex-direction: column;
    max-height: 10rem;
  }
  svg {
    flex: auto;
    width: 100%;
    overflow: visible;
  }
  polygon {
    fill: var(--dy-series-1);
    opacity: 0.1;
  }
  polyline {
    fill: none;
    stroke: var(--dy-series-1);
    stroke-linecap: round;
    stroke-linejoin: round;
    vector-effect: non-scaling-stroke;
  }
</style>
