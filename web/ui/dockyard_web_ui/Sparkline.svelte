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

  const points = $derived.by(() => {
    const least = values.reduce((one, other) => Math.min(one, other), Infinity);
    const span = values.reduce((one, other) => Math.max(one, other), -Infinity) - least;
    const placed = values.map((value, index) => {
      const share = span ? (value - least) / span : 0.5;
      return `${((100 * index) / (values.length - 1)).toFixed(2)},${(90 - 85 * share).toFixed(2)}`;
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
    width: 100%;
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
