<script lang="ts">
  import {
    Button,
    DataTable,
    FilterBar,
    JsonInspector,
    RailCard,
    StatusChip,
    Timeline,
  } from "dockyard-web-ui";

  import { MILLISECONDS, revealOn, timeOf, toneOf } from "../display";
  import { events, nameOf, statusOf, type LogEvent } from "../logs/events.svelte";
  import { findEvents } from "../logs/search";
  import { traffic } from "../logs/traffic.svelte";
  import Crash from "../parts/Crash.svelte";
  import Stream from "../parts/Stream.svelte";
  import TraceLinks from "../parts/TraceLinks.svelte";
  import { filters, link, place } from "../settings.svelte";

  const LONGEST_TRACE = 100;

  const { query, chosen } = $derived(filters.Events);
  let page = $state(0);
  let selected = $state.raw<LogEvent>();
  /** The list as it was when the operator paused it. */
  let paused = $state.raw<LogEvent[]>();

  const all = $derived(paused ?? events.entries);
  const kinds = $derived(
    [...new Set([...all.map(({ kind }) => kind), ...Object.values(chosen)])].sort(),
  );
  const found = $derived(
    findEvents(
      chosen.kind ? all.filter(({ kind }) => kind === chosen.kind) : all,
      query,
      traffic.entries,
    ),
  );
  const traces = $derived(
    place.byTrace ? Map.groupBy(found, (event) => event.trace_id) : undefined,
  );
  const rows = $derived(traces ? [...traces.values()].map(summaryOf) : found);
  const related = $derived(
    selected ? all.filter(({ trace_id }) => trace_id === selected!.trace_id) : [],
  );

  const reveal = revealOn(() => selected);

  $effect.pre(() => {
    void [query, chosen, place.byTrace];
    page = 0;
  });

  /** A trace is shown as its failure or, without one, its last call. */
  function summaryOf(trace: LogEvent[]): LogEvent {
    return trace.find(({ error }) => error) ?? trace.find((e) => e.phase === "end") ?? trace[0]!;
  }
</script>

{#snippet time(event: LogEvent)}{timeOf(event.timestamp)}{/snippet}
{#snippet name(event: LogEvent)}
  {nameOf(event)}
  {#if traces}<span class="dy-note">({traces.get(event.trace_id)?.length})</span>{/if}
{/snippet}
{#snippet status(event: LogEvent)}
  <StatusChip label={statusOf(event)} tone={toneOf(statusOf(event))} />
{/snippet}

{#if !link.hasLogbook}
  <p class="dy-note">This server shares no Logbook, so these are the inspector's own events.</p>
{/if}
<Stream isEmpty={!all.length} title="No events yet" message="Invoke a tool to see some.">
  <FilterBar
    label="Filter events"
    bind:query={filters.Events.query}
    bind:chosen={filters.Events.chosen}
    filters={[{ key: "kind", label: "Kind", options: kinds }]}
  />
  <div class="dy-row">
    <label class="dy-note spacer">
      <input type="checkbox" bind:checked={place.byTrace} /> Group by trace
    </label>
    <Button small onclick={() => (paused = paused ? undefined : all)}>
      {paused ? "Resume" : "Pause"}
    </Button>
    <Button small onclick={() => ((paused = selected = undefined), events.clear())}>Clear</Button>
  </div>
  <div class="dense columns">
    <DataTable
      label="Events"
      columns={[
        { key: "timestamp", label: "Time", cell: time, sortable: false },
        { key: "kind", label: "Kind", sortable: false },
        { key: "name", label: "Name", cell: name, sortable: false },
        { key: "status", label: "Status", cell: status, sortable: false },
        { key: "duration_ms", label: "Duration", format: MILLISECONDS },
      ]}
      {rows}
      bind:page
      pageSize={12}
      {selected}
      onselect={(event) => (selected = event)}
      emptyTitle="No match"
    />
  </div>
</Stream>

{#if selected}
  <div {@attach reveal}>
    <RailCard title={selected.kind}>
      {#snippet actions()}<TraceLinks trace={selected!.trace_id} />{/snippet}
      {#if selected.error}<Crash trace={selected.trace_id} />{/if}
      <JsonInspector value={selected} />
    </RailCard>
  </div>
  <RailCard title="Its trace">
    <Timeline
      label="Trace"
      entries={related
        .slice(0, LONGEST_TRACE)
        .reverse()
        .map((event) => ({
          title: `${event.kind} · ${statusOf(event)}`,
          detail: `${timeOf(event.timestamp)} ${nameOf(event)}`,
          tone: toneOf(statusOf(event)),
        }))}
    />
  </RailCard>
{/if}

<style>
  .columns {
    --first: 6.75rem;
    --first-weight: 400;
    --second: 7.375rem;
    --fourth: 7.25rem;
    --fifth: 5.75rem;
  }
  input {
    margin-left: 0;
    vertical-align: -2px;
    accent-color: var(--dy-accent);
  }
</style>
