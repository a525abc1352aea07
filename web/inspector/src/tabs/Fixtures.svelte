<script lang="ts">
  import {
    Card,
    EmptyState,
    JsonInspector,
    PageState,
    RailCard,
    type PageStatus,
  } from "dockyard-web-ui";

  import { fixturesOf, runsHandler, type Fixture } from "../calls/fixtures";
  import { catalog } from "../catalog.svelte";
  import { single } from "../display";
  import { preview } from "../preview.svelte";
  import { project } from "../project.svelte";
  import { Remote } from "../remote.svelte";
  import { link, place } from "../settings.svelte";

  const fixtures = new Remote<Fixture[]>();
  const { tool } = $derived(catalog);
  const call = $derived(preview.shown?.call);
  const shown = $derived(call?.tool.name === tool?.name && call?.fixture);
  const status = $derived.by(() => {
    if (!catalog.lists) return catalog.latest.state as PageStatus<never>;
    return fixtures.data?.length === 0 ? ({ status: "empty" } as const) : fixtures.state;
  });

  const read = async () => (tool ? fixturesOf(tool) : []);

  $effect(() => {
    void project.edits;
    fixtures.refresh(read);
  });

  function choose(name: string) {
    if (name !== tool?.name) fixtures.state = { status: "loading" };
    place.chosen.tools = name;
  }
</script>

<Card>
  {#if tool && link.about?.project}
    <select class="dy-control" aria-label="Tool" bind:value={() => tool.name, choose}>
      {#each catalog.tools as { name }}<option value={name}>{name}</option>{/each}
    </select>
  {/if}
  <PageState state={status} onretry={catalog.load}>
    {#snippet empty()}
      <EmptyState
        title="No fixtures"
        message={link.about?.project
          ? "Invoke a tool, and save the call as one."
          : "Fixtures belong to a project. Name it with --dir."}
      />
    {/snippet}
    {#snippet ready(listed)}
      <div class="kinds">
        {#each listed as fixture}
          {const { kind, content, fault, path } = $derived(fixture)}
          <button
            data-fixture={path}
            aria-pressed={shown ? shown.kind === kind : false}
            onclick={single(() => preview.invoke(tool!, content.input ?? {}, fixture))}
          >
            <span class="dy-row">
              <span class="dy-label spacer">{kind}</span>
              {#if runsHandler(fixture) && !fault}<small>runs the handler</small>{/if}
              {#if fixture.is_generated}<small>generated</small>{/if}
            </span>
            <span class="dy-note">{fault ?? content.description ?? path}</span>
          </button>
        {/each}
      </div>
    {/snippet}
  </PageState>
</Card>

{#if shown}
  <RailCard title={shown.path}><JsonInspector value={shown.content} /></RailCard>
{/if}

<style>
  .kinds {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(14rem, 1fr));
    gap: var(--dy-space-2);
  }
  button {
    display: grid;
    align-content: start;
    gap: 2px;
    padding: var(--dy-space-2) var(--dy-space-3);
    border: 1px solid var(--dy-line);
    border-radius: var(--dy-radius-sm);
    background: none;
    color: inherit;
    font: inherit;
    text-align: left;
    cursor: pointer;
  }
  button:hover {
    border-color: var(--dy-line-strong);
  }
  button[aria-pressed="true"] {
    border-color: var(--dy-accent);
    background: var(--dy-accent-soft);
  }
  small {
    color: var(--dy-muted);
  }
</style>
