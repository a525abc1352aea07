<!-- @component A content block, or a resource's contents. Text is only ever text. -->
<script lang="ts">
  import { formatValue, JsonInspector } from "dockyard-web-ui";

  import type { Json } from "./backend";

  let { block }: { block: Json } = $props();

  const LONGEST = 100_000;
  const { text, data, blob, mimeType = "" } = $derived(block.resource ?? block);
  const source = $derived((data ?? blob) && `data:${mimeType};base64,${data ?? blob}`);
</script>

{#if typeof text === "string"}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <pre class="plain-text" tabindex="0">{text.slice(0, LONGEST)}</pre>
  {#if text.length > LONGEST}
    <p class="dy-note">And {formatValue(text.length - LONGEST)} more characters.</p>
  {/if}
{:else if source && mimeType.startsWith("image/")}
  <img src={source} alt="Content of type {mimeType}" />
{:else if source && mimeType.startsWith("audio/")}
  <audio controls src={source}></audio>
{:else if source}
  <p class="dy-note">{mimeType}: {formatValue((data ?? blob).length)} characters of Base64.</p>
{:else}
  <JsonInspector value={block} />
{/if}

<style>
  img {
    align-self: start;
    max-width: 100%;
  }
</style>
