<script lang="ts">
  import { Button, EmptyState, PageState, RailCard, StatusChip } from "dockyard-web-ui";

  import { toneOf } from "../display";
  import { project } from "../project.svelte";
  import { link } from "../settings.svelte";

  const BATCH = 100;
  let most = $state(BATCH);
  const { state: given, data } = $derived(project.verdicts);
</script>

<RailCard title="dockyard validate">
  {#snippet actions()}
    {#if link.about?.project}<Button small onclick={project.loadVerdicts}>Check again</Button>{/if}
  {/snippet}
  <PageState
    state={data?.length === 0 ? { status: "empty" } : given}
    onretry={project.loadVerdicts}
  >
    {#snippet empty()}
      {#if link.about?.project}
        <EmptyState title="No findings" message="The project is checked again at each save." />
      {:else}
        <EmptyState title="No project" message="Verdicts belong to one. Name it with --dir." />
      {/if}
    {/snippet}
    {#snippet ready(verdicts)}
      <ul aria-label="Verdicts">
        {#each verdicts.slice(0, most) as { severity, path, line, column, code, message, hint }}
          <li>
            <p class="dy-row">
              <StatusChip label={severity} tone={toneOf(severity)} />
              <span class="mono spacer">{[path, line, column].filter(Boolean).join(":")}</span>
              <span class="dy-note">{code}</span>
            </p>
            <p>{message}</p>
            {#if hint}<p class="dy-note">{hint}</p>{/if}
          </li>
        {/each}
      </ul>
      {#if verdicts.length > most}<Button onclick={() => (most += BATCH)}>Show more</Button>{/if}
    {/snippet}
  </PageState>
</RailCard>

<style>
  ul {
    margin: 0;
    padding: 0;
  }
  li {
    display: grid;
    gap: var(--dy-space-1);
    padding: var(--dy-space-3) 0;
    border-top: 1px solid var(--dy-line);
    white-space: pre-line;
  }
</style>
