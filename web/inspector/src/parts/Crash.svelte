<!-- @component The exception behind a trace, which only the project's own server reveals. -->
<script lang="ts">
  import { crashes } from "../logs/events.svelte";
  import Banner from "./Banner.svelte";
  import Location from "./Location.svelte";

  let { trace }: { trace: string } = $props();

  const cause = $derived(crashes.get(trace));
</script>

{#if cause}
  <Banner tone="danger" title="An exception in the server" message={String(cause.message).trim()}>
    {#if cause.file}<Location path={cause.file} line={cause.line} source={cause.source} />{/if}
    <details>
      <summary>Traceback</summary>
      <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
      <pre class="plain-text" tabindex="0">{cause.traceback}</pre>
    </details>
  </Banner>
{/if}

<style>
  summary {
    cursor: pointer;
  }
  pre {
    background: var(--dy-surface);
  }
</style>
