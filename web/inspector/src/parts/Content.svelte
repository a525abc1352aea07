<!-- @component A content block, or a resource's contents. Text is only ever text. -->
<script lang="ts">
  import { formatValue, JsonInspector } from "dockyard-web-ui";

  import type { Json } from "../backend";
  import { textOfBase64 } from "../display";

  let { block }: { block: Json } = $props();

  const LONGEST = 100_000;
  const given = $derived(block.resource ?? block);
  const mimeType = $derived(String(given.mimeType ?? ""));
  const bytes = $derived(given.data ?? given.blob);
  const isSvg = $derived(mimeType.startsWith("image/svg+xml"));
  const isMedia = $derived(/^(image|audio)\//.test(mimeType) && !isSvg);
  const text = $derived(given.text ?? (bytes && !isMedia ? textOfBase64(bytes) : undefined));
  // In an `img`, an SVG runs no script and loads nothing.
  const source = $derived(
    bytes
      ? `data:${mimeType};base64,${bytes}`
      : isSvg && `data:image/svg+xml,${encodeURIComponent(String(text).toWellFormed())}`,
  );
</script>

{#if source && mimeType.startsWith("image/")}
  <img src={source} alt="Content of type {mimeType}" />
{/if}
{#if typeof text === "string"}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <pre class="plain-text" tabindex="0">{text.slice(0, LONGEST)}</pre>
  {#if text.length > LONGEST}
    <p class="dy-note">And {formatValue(text.length - LONGEST)} more characters.</p>
  {/if}
{:else if source && mimeType.startsWith("audio/")}
  <audio controls src={source}></audio>
{:else if !source}
  <JsonInspector value={block} />
{:else if !isMedia}
  <p class="dy-note">{mimeType}: {formatValue(bytes.length)} characters of Base64.</p>
{/if}

<style>
  img {
    align-self: start;
    max-width: 100%;
    max-height: 20rem;
  }
</style>
