<script lang="ts">
  import { ActionBar, Button, RailCard, SchemaForm, StatusChip } from "dockyard-web-ui";

  import type { Json } from "../backend";
  import { appOf, isReadOnly } from "../catalog.svelte";
  import { single } from "../display";
  import { draftOf } from "../kept.svelte";
  import { preview } from "../preview.svelte";

  let { tool }: { tool: Json } = $props();

  const schema = $derived(tool.inputSchema ?? {});
  const draft = $derived(draftOf(`tool ${tool.name}`));
  const traits = $derived({
    App: appOf(tool),
    "Read-only": isReadOnly(tool),
    "App only": tool._meta?.ui?.visibility?.includes?.("model") === false,
  });

  $effect.pre(() => void (draft.schema = schema));

  function invoke() {
    const input = draft.submit();
    if (input !== undefined) preview.invoke(tool, input as Json);
  }
</script>

<RailCard title={tool.title ?? tool.name}>
  {#snippet actions()}
    {#each Object.entries(traits) as [label, holds]}
      {#if holds}<StatusChip {label} tone="accent" />{/if}
    {/each}
  {/snippet}
  {#if tool.description}<p class="dy-note">{tool.description}</p>{/if}
  {#if draft.json === undefined && !Object.keys(schema.properties ?? {}).length}
    <p class="dy-note">It declares no arguments.</p>
  {/if}
  <SchemaForm {draft} jsonLabel="Arguments as JSON" onsubmit={invoke} />
  <div class="actions">
    <ActionBar>
      <Button onclick={() => (draft.json === undefined ? draft.editAsJson() : draft.editAsForm())}>
        {draft.json === undefined ? "Edit as JSON" : "Edit as form"}
      </Button>
      <Button variant="primary" onclick={single(invoke)}>Invoke</Button>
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
