<script lang="ts">
  import { Button, CodeBlock, DataTable, FilterBar, RailCard } from "dockyard-web-ui";

  import { revealOn, timeOf, toneOf } from "../display";
  import { findMessages } from "../logs/search";
  import { textOf, traffic, typeOf, type Traffic } from "../logs/traffic.svelte";
  import Stream from "../parts/Stream.svelte";
  import TraceLinks from "../parts/TraceLinks.svelte";
  import { filters } from "../settings.svelte";

  const TYPES = ["request", "result", "tool error", "error", "notification"];

  let page = $state(0);
  let selected = $state.raw<Traffic>();
  const { query, chosen } = $derived(filters.RPC);
  const rows = $derived(
    findMessages(traffic.entries, query).filter(
      (row) =>
        (chosen.peer ?? row.peer) === row.peer && (chosen.type ?? typeOf(row)) === typeOf(row),
    ),
  );
  const counterpart = $derived(
    selected && (selected.request ?? traffic.entries.find(({ request }) => request === selected)),
  );

  $effect.pre(() => {
    void [query, chosen];
    page = 0;
  });

  const routeOf = ({ peer, direction }: Traffic) =>
    `${direction === "sent" ? "to" : "from"} ${peer === "app" ? "App" : peer}`;
  const reveal = revealOn(() => selected);
</script>

{#snippet method(row: Traffic)}
  <span title="{row.method} {row.name}">
    {row.method.replace("notifications/", "")}
    <span class="dy-note">{row.name}</span>
  </span>
{/snippet}
{#snippet type(row: Traffic)}
  <span class="type" data-dy-tone={toneOf(typeOf(row))}>{typeOf(row)}</span>
{/snippet}

<Stream isEmpty={!traffic.entries.length} title="No messages" message="Refresh, or invoke a tool.">
  <FilterBar
    label="Filter messages"
    bind:query={filters.RPC.query}
    bind:chosen={filters.RPC.chosen}
    filters={[
      { key: "peer", label: "Peer", options: ["server", "app"] },
      { key: "type", label: "Type", options: TYPES },
    ]}
  >
    <Button onclick={() => ((selected = undefined), traffic.clear())}>Clear</Button>
  </FilterBar>
  <div class="dense columns">
    <DataTable
      label="Messages"
      columns={[
        { key: "at", label: "Time", value: ({ at }) => timeOf(at), sortable: false },
        { key: "route", label: "Route", value: routeOf, sortable: false },
        { key: "method", label: "Method", cell: method, sortable: false },
        { key: "id", label: "Id", value: ({ message }) => textOf(message.id), sortable: false },
        { key: "type", label: "Type", cell: type, sortable: false },
      ]}
      {rows}
      bind:page
      pageSize={12}
      {selected}
      onselect={(row) => (selected = row)}
      emptyTitle="No match"
    />
  </div>
</Stream>

{#if selected}
  <div {@attach reveal}>
    <RailCard title="{selected.method} {routeOf(selected)}">
      {#snippet actions()}
        {#if counterpart}
          <Button small variant="quiet" onclick={() => (selected = counterpart)}>
            Its {selected!.request ? "request" : "response"}
          </Button>
        {/if}
        {#if selected!.trace}<TraceLinks trace={selected!.trace} />{/if}
      {/snippet}
      <CodeBlock label="Message" code={textOf(selected.message, 2)} />
    </RailCard>
  </div>
{/if}

<style>
  .columns {
    --first: 6.5rem;
    --first-weight: 400;
    --second: 5.875rem;
    --fourth: 2.75rem;
    --fifth: 5.625rem;
  }
  .type {
    color: var(--dy-tone);
  }
</style>
