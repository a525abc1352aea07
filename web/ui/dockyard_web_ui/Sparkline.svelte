<script lang="ts">
  import { formatValue, type Format } from "./format.svelte";

  interface Props {
    values: readonly number[];
    label?: string;
    /** For the first and last value, which a screen reader is told. */
    format?: Format;
    height?: number;
  }

  let { values, label = "Trend", format, height = 48 }: Props = $props();

  const MOST_POINTS = 52;

  // More points than this are noise at this size, so neighbours are averaged.
  const means = $derived.by(() => {
    const size = Math.ceil(values.length / MOST_POINTS);
    return Array.from({ length: Math.ceil(values.length / size) }, (_, index) => {
      const group = values.slice(index * size, (index + 1) * size);
      return group.reduce((sum, value) => sum + value) / group.length;
    });
  });
  const points = $derived.by(() => {
    const least = Math.min(...means);
    const span = Math.max(...means) - least;
    const placed = means.map((value, index) => {
      const share = span ? (value - least) / span : 0.5;
      return `${((100 * index) / (means.length - 1)).toFixed(2)},${(90 - 85 * share).toFixed(2)}`;
    });
    return placed.join(" ");
  });
</script>

{#if values.length > 1}
  <svg
    viewBox="0 0 100 100"
    preserveAspectRatio="none"
    {height}
    role="img"
    aria-label="{label}: {formatValue(values[0], format)} to {formatValue(values.at(-1), format)}"
  >
    <polygon points="0,100 {points} 100,100" />
    <polyline {points} />
  </svg>
{/if}

<style>
  svg {
    display: block;
    flex: auto;
    width: 100%;
    max-height: 10rem;
  }
  polygon {
    fill: var(--dy-series-1);
    opacity: 0.1;
  }
  polyline {
    fill: none;
    stroke: var(--dy-series-1);
    stroke-width: 2;
    stroke-linejoin: round;
    vector-effect: non-scaling-stroke;
  }
</style>
