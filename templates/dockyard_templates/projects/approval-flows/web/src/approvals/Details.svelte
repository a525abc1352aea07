<script lang="ts">
  import type { Tools } from "../generated/contracts";
  import { formatValue } from "../generated/ui";
  import { formatOf } from "./format";

  let { details = [] }: Pick<Tools["request_approval"]["input"], "details"> = $props();

  /** The most characters that a value may have and still share its row. */
  const LONG = 32;
</script>

{#if details.length}
  <dl>
    {#each details as { label, value, currency }}
      {const text = $derived(formatValue(value, formatOf(value, currency, label)))}
      <div class={{ long: text.length > LONG || text.includes("\n") }}>
        <dt class="dy-note">{label}</dt>
        <dd>{text}</dd>
      </div>
    {/each}
  </dl>
{/if}

<style>
  dl {
    display: flex;
    flex-wrap: wrap;
    gap: var(--dy-space-3) var(--dy-space-4);
    padding: var(--dy-space-3);
    border-radius: var(--dy-radius-sm);
    background: var(--dy-sunken);
  }
  div {
    min-width: clamp(7rem, 20vw, 12rem);
  }
  .long {
    width: 100%;
  }
  dd {
    font-weight: 550;
    white-space: pre-wrap;
  }
</style>
