<script lang="ts">
  import { formatFor, formatValue, type Format } from "./format.svelte";
  import Icon from "./Icon.svelte";
  import Sparkline from "./Sparkline.svelte";

  interface Props {
    label?: string;
    value: number | string | null;
    format?: Format;
    /** The change as a fraction: 0.12 is 12% up. */
    delta?: number | null;
    /** The figure before. Where there is no `delta`, as from zero, the difference is shown. */
    previous?: number | null;
    /** What the change is measured against. */
    deltaLabel?: string | null;
    /** Which direction is good news. */
    better?: "higher" | "lower" | "neither";
    trend?: readonly (number | null)[];
    breakdown?: readonly { label: string; value: number }[];
  }

  let {
    label,
    value,
    format: given = {},
    delta,
    previous,
    deltaLabel,
    better = "higher",
    trend = [],
    breakdown = [],
  }: Props = $props();

  const format = $derived(
    formatFor([value, previous, ...breakdown.map((part) => part.value)], given, label),
  );
  const change = $derived.by(() => {
    if (typeof delta === "number") return { size: delta, format: { kind: "percent" } as const };
    if (typeof previous === "number" && value !== null) return { size: +value - previous, format };
  });
  const figure = $derived(formatValue(value, { ...format, unit: null }));
  const largest = $derived(
    breakdown.reduce((most, part) => Math.max(most, Math.abs(part.value)), 0),
  );
  const tone = $derived.by(() => {
    if (!change?.size || better === "neither") return "neutral";
    return change.size > 0 === (better === "higher") ? "success" : "danger";
  });
</script>

<div class="metric">
  <div class="dy-stack headline">
    <div>
      {#if label}<p class="dy-note">{label}</p>{/if}
      <p class="value" style:--length={figure.length}>
        {figure}
        {#if format.unit}<span class="unit">{format.unit}</span>{/if}
      </p>
      {#if change}
        <p class="dy-row dy-note">
          <span class="delta" data-dy-tone={tone}>
            {#if change.size}<Icon name={change.size > 0 ? "up" : "down"} size={12} />{/if}
            {formatValue(change.size, { ...change.format, signed: true })}
          </span>
          {deltaLabel}
        </p>
      {/if}
    </div>
    <Sparkline values={trend} {format} height={64} />
  </div>
  {#if breakdown.length}
    <ul aria-label="Breakdown">
      {#each breakdown as part}
        <li
          class={{ negative: part.value < 0 }}
          style:--share="{largest && (100 * Math.abs(part.value)) / largest}%"
        >
          <span>{part.label}</span>
          <span class="amount">{formatValue(part.value, format)}</span>
        </li>
      {/each}
    </ul>
  {/if}
</div>

<style>
  .metric {
    display: flex;
    flex-wrap: wrap;
    gap: var(--dy-space-4) 2rem;
  }
  .headline,
  ul {
    flex: 1 1 16rem;
  }
  .headline {
    container-type: inline-size;
  }
  .value {
    /* A long figure shrinks, since one that is broken over two lines is misread. */
    font-size: clamp(var(--dy-text), 145cqi / var(--length), var(--dy-text-xl));
    font-weight: 650;
    letter-spacing: -0.025em;
    line-height: 1.3;
  }
  .unit {
    color: var(--dy-muted);
    font-size: var(--dy-text-lg);
    font-weight: 500;
    letter-spacing: 0;
  }
  .delta {
    display: inline-flex;
    align-items: center;
    gap: 2px;
    padding: 1px 0.375rem;
    border-radius: var(--dy-radius-sm);
    background: var(--dy-tone-soft);
    color: var(--dy-tone);
    font-weight: 600;
  }
  ul {
    display: grid;
    align-content: start;
    gap: var(--dy-space-3);
    margin: 0;
    padding: 0;
    font-size: var(--dy-text-sm);
  }
  li {
    --bar: var(--dy-series-1);
    display: grid;
    grid-template-columns: 1fr auto;
    gap: var(--dy-space-1) var(--dy-space-3);
  }
  li::after {
    content: "";
    grid-column: 1 / -1;
    height: 4px;
    border-radius: 2px;
    background: linear-gradient(to right, var(--bar) var(--share), var(--dy-sunken) 0);
  }
  .negative {
    --bar: var(--dy-series-4);
  }
  .amount {
    font-weight: 550;
    font-variant-numeric: tabular-nums;
  }
</style>
