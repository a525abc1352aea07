<!-- @component A file and a line, with the text of that line. -->
<script lang="ts">
  import type { Place } from "../apps/places";

  let { path, line, source }: Place = $props();
</script>

<div class="mono">
  <div>{[path, line].filter(Boolean).join(":")}</div>
  {#if source}<pre class="plain-text">{source}</pre>{/if}
</div>

<style>
  pre {
    margin-top: var(--dy-space-1);
    background: var(--dy-surface);
  }
</style>
