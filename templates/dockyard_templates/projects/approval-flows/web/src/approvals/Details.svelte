<script lang="ts">
  import type { Tools } from "../generated/contracts";
  import { formatValue } from "../generated/ui";
  import { formatOf } from "./format";

  let { details = [] }: Pick<Tools["request_approval"]["input"], "details"> = $props();
</script>

{#if details.length}
  <dl>
    {#each details as { label, value, currency }}
      <div>
        <dt class="dy-note">{label}</dt>
        <dd>{formatValue(value, formatOf(value, currency))}</dd>
      </div>
    {/each}
  </dl>
{/if}

<style>
  dl {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(clamp(7rem, 20vw, 12rem), 1fr));
    gap: var(--dy-space-3) var(--dy-space-4);
    padding: var(--dy-space-3);
    border-radius: var(--dy-radius-sm);
    background: var(--dy-sunken);
  }
  dd {
    font-weight: 550;
    white-space: pre-line;
  }
</style>
