<script lang="ts">
  import { AppShell, Card, DetailRail, ErrorState, formatValue } from "dockyard-web-ui";
  import type { Component } from "svelte";

  import { calls } from "./calls/calls.svelte";
  import { hasEnded } from "./calls/task.svelte";
  import { catalog } from "./catalog.svelte";
  import Header from "./Header.svelte";
  import { events } from "./logs/events.svelte";
  import Preview from "./Preview.svelte";
  import { project } from "./project.svelte";
  import ServerNotice from "./ServerNotice.svelte";
  import { host, link, place } from "./settings.svelte";
  import Analytics from "./tabs/Analytics.svelte";
  import Apps from "./tabs/Apps.svelte";
  import Events from "./tabs/Events.svelte";
  import Fixtures from "./tabs/Fixtures.svelte";
  import Prompts from "./tabs/Prompts.svelte";
  import Resources from "./tabs/Resources.svelte";
  import RPC from "./tabs/Rpc.svelte";
  import Tasks from "./tabs/Tasks.svelte";
  import Tools from "./tabs/Tools.svelte";
  import Verdicts from "./tabs/Verdicts.svelte";

  const TABS: Record<string, Component> = {
    ...{ Tools, Prompts, Resources, Apps, Tasks },
    ...{ Events, Analytics, Fixtures, Verdicts, RPC },
  };
  const NAMES = Object.keys(TABS);
  const STEPS: Record<string, number> = { ArrowLeft: NAMES.length - 1, ArrowRight: 1 };
  const USUAL_WIDTH = Math.max(Math.round(innerWidth * 0.46), 648);

  const Tab = $derived(TABS[place.tab]!);
  const counts: Record<string, number> = $derived({
    Tasks: calls.tasks.filter(({ status }) => !hasEnded(status)).length,
    Verdicts: project.verdicts.data?.length ?? 0,
  });
  const totals = $derived({
    Tools: catalog.tools.length,
    Prompts: catalog.lists?.prompts.length ?? 0,
    Resources: catalog.lists?.resources.length ?? 0,
    Events: events.entries.length,
  });

  $effect(() => {
    document.documentElement.dataset.theme = host.theme;
  });

  function toTop(panel: HTMLElement) {
    void place.tab;
    panel.parentElement?.scrollTo(0, 0);
  }

  function onkeydown({ key }: KeyboardEvent) {
    if (!STEPS[key]) return;
    place.tab = NAMES[(NAMES.indexOf(place.tab) + STEPS[key]) % NAMES.length]!;
    document.getElementById(`tab-${place.tab}`)?.focus();
  }
</script>

<AppShell fill>
  {#snippet header()}<Header />{/snippet}

  <ServerNotice />
  <Preview />

  {#snippet rail()}
    <DetailRail
      label="Details"
      bind:width={() => place.railWidth ?? USUAL_WIDTH, (width) => (place.railWidth = width)}
      min={400}
      max={1100}
    >
      <div role="tablist" aria-label="Views">
        {#each NAMES as name}
          <button
            role="tab"
            id="tab-{name}"
            aria-selected={name === place.tab}
            tabindex={name === place.tab ? 0 : -1}
            onclick={() => (place.tab = name)}
            {onkeydown}
          >
            {name}{#if counts[name]}<small>{counts[name]}</small>{/if}
          </button>
        {/each}
      </div>
      <div class="dy-stack" role="tabpanel" aria-labelledby="tab-{place.tab}" {@attach toTop}>
        {#key place.tab}
          <svelte:boundary>
            <Tab />
            {#snippet failed(error, reset)}
              <Card><ErrorState message="This could not be shown: {error}" onretry={reset} /></Card>
            {/snippet}
          </svelte:boundary>
        {/key}
      </div>
    </DetailRail>
  {/snippet}

  {#snippet footer()}
    <div class="dy-row status">
      <span>{link.about?.url}</span>
      {#if link.about?.project}<span>Project {link.about.project}</span>{/if}
      <span class="spacer"></span>
      {#each Object.entries(totals) as [name, total]}<span>{name} {formatValue(total)}</span>{/each}
      <span>Dockyard {link.about?.version}</span>
    </div>
  {/snippet}
</AppShell>

<style>
  [role="tablist"] {
    position: sticky;
    top: calc(-1 * var(--dy-space-3));
    z-index: 2;
    display: flex;
    margin: calc(-1 * var(--dy-space-3)) calc(-1 * var(--dy-space-3)) 0;
    padding: 0 var(--dy-space-2);
    overflow-x: auto;
    border-bottom: 1px solid var(--dy-line);
    background: var(--dy-surface);
  }
  [role="tab"] {
    flex: 1 0 auto;
    padding: 0.6875rem 0.1875rem 0.5625rem;
    border: none;
    border-bottom: 2px solid transparent;
    background: none;
    color: var(--dy-muted);
    font: inherit;
    font-size: var(--dy-text-sm);
    white-space: nowrap;
    outline-offset: -3px;
    cursor: pointer;
  }
  [role="tab"]:hover {
    color: var(--dy-ink);
  }
  [role="tab"][aria-selected="true"] {
    border-color: var(--dy-accent);
    color: var(--dy-accent);
  }
  small {
    margin-left: 0.1875rem;
    padding: 0 0.3125rem;
    border-radius: 1rem;
    background: var(--dy-warning-soft);
    color: var(--dy-warning);
    font-weight: 600;
  }
  .status {
    column-gap: var(--dy-space-4);
    font-size: var(--dy-text-xs);
  }
</style>
