<script lang="ts">
  import Button from "./Button.svelte";

  let { code, label }: { code: string; label: string } = $props();

  let block: HTMLElement;
  let copied = $state<string>();

  async function copy() {
    try {
      await navigator.clipboard.writeText(code);
      copied = code;
    } catch {
      // A frame without the clipboard permission: the user's own copy key still works.
      getSelection()?.selectAllChildren(block);
    }
  }
</script>

<figure>
  <figcaption class="dy-row dy-note">
    {label}
    <Button small variant="quiet" onclick={copy}>{copied === code ? "Copied" : "Copy"}</Button>
  </figcaption>
  <!-- What may scroll has to be reachable from the keyboard. -->
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <pre tabindex="0" role="group" aria-label={label}><code bind:this={block}>{code}</code></pre>
</figure>

<style>
  figure {
    border-radius: var(--dy-radius-sm);
    background: var(--dy-sunken);
  }
  figcaption {
    justify-content: space-between;
    padding: 2px 2px 2px var(--dy-space-3);
    border-bottom: 1px solid var(--dy-line);
  }
  pre {
    max-height: 24rem;
    margin: 0;
    padding: var(--dy-space-3);
    overflow: auto;
    white-space: pre-wrap;
  }
  code {
    font: var(--dy-text-xs) / 1.5 var(--dy-font-mono);
  }
</style>
