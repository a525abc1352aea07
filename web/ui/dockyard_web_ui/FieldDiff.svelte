<!-- @component One field's current value beside the proposed one. Nothing is rounded. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  import { formatFor, formatValue, type Format } from "./format.svelte";
  import Icon from "./Icon.svelte";

  interface Props {
    label: string;
    current: unknown;
    proposed: unknown;
    format?: Format;
    /** A line under the proposed value. */
    note?: string;
    /** An editor, drawn in place of the proposed value. */
    children?: Snippet;
  }

  let { label, current, proposed, format, note, children }: Props = $props();

  const LONG = 40;
  const changed = $derived(JSON.stringify(current) !== JSON.stringify(proposed));
  const shared = $derived(formatFor([current, proposed], { ...format, exact: true }, label));
  const written = (value: unknown) => (value === "" ? "(empty)" : formatValue(value, shared));
  // Side by side, long text would stand in two narrow strips.
  const isLong = $derived([current, proposed].some((value) => written(value).length > LONG));
</script>

<div class="diff" role="group" aria-label={label}>
  <p class="dy-label">{label}</p>
  <div class={["values", { long: isLong }]}>
    <p class="current">
      <span class="dy-unseen">Current:</span>
      <span class="text">{written(current)}</span>
    </p>
    <span class="arrow"><Icon name="right" /></span>
    <div>
      {#if children}
        {@render children()}
      {:else}
        <p class={["proposed", { changed }]}>
          <span class="dy-unseen">{changed ? "New:" : "Unchanged:"}</span>
          <span class="text">{written(proposed)}</span>
        </p>
      {/if}
      {#if note}<p class="dy-note">{note}</p>{/if}
    </div>
  </div>
</div>

<style>
  .diff {
    position: relative;
    display: flex;
    flex-wrap: wrap;
    align-items: baseline;
    gap: var(--dy-space-1) var(--dy-space-3);
    padding: var(--dy-space-2) 0;
    border-top: 1px solid var(--dy-line);
  }
  .dy-label {
    flex: 1 1 10rem;
  }
  .values {
    display: grid;
    flex: 3 1 20rem;
    grid-template-columns: minmax(0, 2fr) auto minmax(0, 3fr);
    align-items: baseline;
    gap: var(--dy-space-2);
  }
  .current,
  .arrow {
    color: var(--dy-muted);
  }
  .arrow {
    translate: 0 2px;
  }
  .long {
    grid-template-columns: minmax(0, 1fr);
    gap: var(--dy-space-1);
  }
  .long .arrow {
    justify-self: start;
    rotate: 90deg;
  }
  .text,
  .dy-note {
    white-space: pre-wrap;
  }
  .proposed {
    width: fit-content;
    padding: 2px var(--dy-space-2);
    border-radius: var(--dy-radius-sm);
    background: var(--dy-sunken);
  }
  .changed {
    background: var(--dy-accent-soft);
    font-weight: 550;
  }
  .dy-note {
    margin-top: 2px;
    font-size: var(--dy-text-xs);
  }
</style>
