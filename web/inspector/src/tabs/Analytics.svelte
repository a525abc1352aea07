<script lang="ts">
  import { Button, DataTable, formatValue, MetricCard, RailCard } from "dockyard-web-ui";

  import { MILLISECONDS } from "../display";
  import { endings, nameOf } from "../logs/events.svelte";
  import { endedCalls, figuresOf, histogramOf } from "../logs/statistics";
  import Stream from "../parts/Stream.svelte";
  import { place } from "../settings.svelte";

  const COUNT = { kind: "number" } as const;

  const calls = $derived(endedCalls(endings.entries));
  const total = $derived(figuresOf(calls));
  const rows = $derived(
    [...Map.groupBy(calls, nameOf)]
      .map(([tool, own]) => ({ tool, ...figuresOf(own) }))
      .sort((one, other) => other.calls - one.calls),
  );
  const selected = $derived(rows.find(({ tool }) => tool === place.chosen.Analytics) ?? rows[0]);
</script>

<Stream isEmpty={!calls.length} title="No calls yet" message="Invoke a tool to measure it.">
  <div class="totals">
    <MetricCard label="Calls" value={total.calls} />
    <MetricCard label="Errors" value={total.errors} />
    <MetricCard label="95th percentile" value={total.p95} format={MILLISECONDS} />
  </div>
  <div class="dense" style:--first="32%">
    <DataTable
      label="Calls by tool"
      columns={[
        { key: "tool", label: "Tool" },
        { key: "calls", label: "Calls", format: COUNT },
        { key: "errors", label: "Errors", format: COUNT },
        { key: "p50", label: "p50", format: MILLISECONDS },
        { key: "p95", label: "p95", format: MILLISECONDS },
      ]}
      {rows}
      pageSize={6}
      {selected}
      onselect={({ tool }) => (place.chosen.Analytics = tool)}
    />
  </div>
  <div class="dy-row">
    <p class="dy-note spacer">Cancelled calls, and the time that a person takes, are left out.</p>
    <Button small onclick={endings.clear}>Reset</Button>
  </div>
</Stream>

{#if selected}
  <RailCard title={selected.tool}>
    {#snippet actions()}
      <span class="dy-note">p99 {formatValue(selected.p99, MILLISECONDS)}</span>
    {/snippet}
    <MetricCard
      label="Median, and each call in turn"
      value={selected.p50}
      format={MILLISECONDS}
      trend={selected.durations}
    />
    <MetricCard
      label="Calls by duration"
      value={selected.calls}
      breakdown={histogramOf(selected.durations)}
    />
  </RailCard>
{/if}

<style>
  .totals {
    display: grid;
    grid-template-columns: repeat(3, 1fr);
    gap: var(--dy-space-3);
  }
</style>
