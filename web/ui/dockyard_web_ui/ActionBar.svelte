<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    /** A line beside the buttons. A screen reader announces it when it changes. */
    status?: string;
    children: Snippet;
  }

  let { status, children }: Props = $props();
</script>

<div class="dy-row bar">
  <p class="dy-note" role="status">{status}</p>
  <div class="dy-row">{@render children()}</div>
</div>

<style>
  .bar {
    justify-content: end;
    padding-top: var(--dy-space-3);
    border-top: 1px solid var(--dy-line);
  }
  p {
    flex: 1 1 auto;
  }
</style>
