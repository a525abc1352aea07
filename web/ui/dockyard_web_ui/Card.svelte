<script lang="ts">
  import type { Snippet } from "svelte";

  let { children }: { children: Snippet } = $props();
</script>

<div class="dy-stack">{@render children()}</div>

<style>
  div {
    gap: var(--dy-space-4);
    padding: var(--dy-space-4);
    border: 1px solid var(--dy-line);
    border-radius: var(--dy-radius);
    background: var(--dy-surface);
    box-shadow: var(--dy-shadow);
  }
</style>
