<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    title: string;
    subtitle?: string | null;
    level?: 1 | 2 | 3;
    /** Chips and buttons, drawn at the far end. */
    children?: Snippet;
  }

  let { title, subtitle, level = 1, children }: Props = $props();
</script>

<div class="dy-row header">
  <svelte:element this={`h${level}`} class="title">{title}</svelte:element>
  {#if children}<div class="dy-row">{@render children()}</div>{/if}
  {#if subtitle}<p class="dy-note">{subtitle}</p>{/if}
</div>

<style>
  .header {
    align-items: start;
    row-gap: 2px;
  }
  .title {
    flex: 1 1 10rem;
    font-size: var(--dy-text-lg);
    font-weight: 620;
    letter-spacing: -0.01em;
  }
  p {
    flex-basis: 100%;
    white-space: pre-line;
  }
</style>
