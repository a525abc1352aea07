<script lang="ts">
  import { ActionBar, Button, RailCard, SchemaForm, StatusChip } from "dockyard-web-ui";

  import { messageOf, type Json } from "../backend";
  import { appOf, store } from "../store.svelte";

  let { tool }: { tool: Json } = $props();

  let form = $state<SchemaForm>();
  /** The arguments as JSON, while that is how they are edited. */
  let text = $state<string>();
  let fault = $state<string>();
  // With a prefix, so that no tool's name is a member of Object.
  const key = $derived(`tool ${tool.name}`);
  const schema = $derived(tool.inputSchema ?? {});
  const traits = $derived({
    App: appOf(tool),
    "Read-only": tool.annotations?.readOnlyHint,
    "App only": tool._meta?.ui?.visibility?.includes?.("model") === false,
  });

  function keepText(): boolean {
    try {
      const parsed = JSON.parse(text!);
      if (parsed?.constructor !== Object) throw new Error("they must be an object");
      store.drafts[key] = parsed;
      fault = undefined;
    } catch (error) {
      fault = `The arguments are not valid: ${messageOf(error)}`;
    }
    return !fault;
  }

  function switchEditor() {
    if (text === undefined) text = JSON.stringify(store.drafts[key] ?? {}, null, 2);
    else if (keepText()) text = undefined;
  }

  function invoke() {
    if (text === undefined ? form?.reportValidity() === false : !keepText()) return;
    store.show(tool, JSON.parse(JSON.stringify(store.drafts[key] ?? {})));
  }
</script>

<RailCard title={tool.title ?? tool.name}>
  {#snippet actions()}
    {#each Object.entries(traits) as [label, holds]}
      {#if holds}<StatusChip {label} tone="accent" />{/if}
    {/each}
  {/snippet}
  {#if tool.description}<p class="dy-note">{tool.description}</p>{/if}
  {#if text !== undefined}
    <textarea
      class="dy-control mono"
      aria-label="Arguments as JSON"
      rows="12"
      spellcheck="false"
      bind:value={text}
    ></textarea>
  {:else if Object.keys(schema.properties ?? {}).length}
    <SchemaForm bind:this={form} {schema} bind:value={store.drafts[key]} />
  {:else}
    <p class="dy-note">It declares no arguments.</p>
  {/if}
  <div class="actions">
    <ActionBar status={fault}>
      <Button onclick={switchEditor}>{text === undefined ? "Edit as JSON" : "Edit as form"}</Button>
      <Button variant="primary" onclick={invoke}>Invoke</Button>
    </ActionBar>
  </div>
</RailCard>

<style>
  .actions {
    position: sticky;
    bottom: calc(-1 * var(--dy-space-3));
    margin-bottom: calc(-1 * var(--dy-space-2));
    padding-bottom: var(--dy-space-2);
    background: var(--dy-surface);
  }
</style>
