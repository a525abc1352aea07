<script lang="ts">
  import { Button, CodeBlock, DataTable, FilterBar, RailCard, StatusChip } from "dockyard-web-ui";

  import { matching, timeOf, toneOf } from "../display";
  import { traffic, type Traffic } from "../logs.svelte";
  import Stream from "../Stream.svelte";

  let query = $state("");
  let chosen = $state<Record<string, string>>({});
  let selected = $state.raw<Traffic>();
  const rows = $derived(
    matching(traffic.entries, query, (row) => `${row.method} ${typeOf(row)}`).filter(
      ({ peer }) => (chosen.peer ?? peer) === peer,
    ),
  );

  function typeOf({ message }: Traffic): string {
    if ("method" in message) return "id" in message ? "request" : "notification";
    return "error" in message ? "error" : "result";
  }

  const routeOf = ({ peer, direction }: Traffic) =>
    `${direction === "sent" ? "to" : "from"} ${peer === "app" ? "App" : peer}`;
</script>

{#snippet type(row: Traffic)}<StatusChip label={typeOf(row)} tone={toneOf(typeOf(row))} />{/snippet}

<Stream isEmpty={!traffic.entries.length} title="No messages" message="Refresh, or invoke a tool.">
  <FilterBar
    label="Filter messages"
    bind:query
    bind:chosen
    filters={[{ key: "peer", label: "Peer", options: ["server", "app"] }]}
  >
    <Button onclick={() => ((selected = undefined), traffic.clear())}>Clear</Button>
  </FilterBar>
  <div class="dense" style="--first: 6.75rem; --first-weight: 400; --second: 6rem; --fourth: 7.5rem">
    <DataTable
      label="Messages"
      columns={[
        { key: "at", label: "Time", value: ({ at }) => timeOf(at), sortable: false },
        { key: "route", label: "Route", value: routeOf, sortable: false },
        { key: "method", label: "Method", sortable: false },
        { key: "type", label: "Type", cell: type, sortable: false },
      ]}
      {rows}
      pageSize={12}
      {selected}
      onselect={(row) => (selected = row)}
      emptyTitle="No match"
    />
  </div>
</Stream>

{#if selected}
  <RailCard title="{selected.method} {routeOf(selected)}">
    <CodeBlock label="Message" code={JSON.stringify(selected.message, null, 2)} />
  </RailCard>
{/if}
