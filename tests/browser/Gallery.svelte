<!-- The whole UI kit on one page, as an App's entry. -->
<script lang="ts">
  import { connect } from "../generated/apps/gallery";
  import * as ui from "../generated/ui";

  const view = connect();
  const TONES = ["neutral", "accent", "info", "success", "warning", "danger"] as const;
  const rows = Array.from({ length: 10_000 }, (_, index) => ({
    berth: `Berth ${(index * 7919) % 10_000}`,
    fee: index * 1.5,
  }));
  const schema = {
    type: "object",
    required: ["vessel", "payment"],
    properties: {
      vessel: { type: "string", description: "As on its papers." },
      size: { enum: ["small", "large"] },
      pilot: { type: "boolean" },
      stops: { type: "array", items: { type: "string" }, default: ["Leith"] },
      payment: {
        oneOf: [
          { properties: { kind: { const: "card" }, limit: { type: "number" } } },
          { properties: { kind: { const: "invoice" }, due: { type: "string", format: "date" } } },
        ],
      },
      extra: {},
    },
  };
  let selected = $state.raw(rows[1]);
  let booking = $state();
  let query = $state("");
  let chosen = $state({});
</script>

<ui.AppShell>
  {#snippet header()}
    <ui.PageHeader title="Harbour" subtitle="Berths and bookings">
      {#each TONES as tone}<ui.StatusChip {tone} label={tone} />{/each}
    </ui.PageHeader>
  {/snippet}
  <ui.Card>
    <ui.FilterBar
      bind:query
      bind:chosen
      filters={[{ key: "quay", label: "Quay", options: ["North"] }]}
    />
    <ui.DataTable
      label="Berths"
      columns={[
        { key: "berth", label: "Berth" },
        { key: "fee", label: "Fee", format: { kind: "money", currency: "EUR" } },
      ]}
      {rows}
      {selected}
      pageSize={3}
      onselect={(row) => (selected = row)}
    />
  </ui.Card>
  <ui.Card>
    <ui.MetricCard label="Arrivals" value={1280} delta={-0.04} trend={[4, 6, 5, 8, 7]} />
    <ui.FieldDiff label="Nights" current={2} proposed={3} />
    <ui.Timeline
      label="History"
      entries={[
        { title: "Booked", at: "2027-01-02T09:00:00Z" },
        { title: "Paid", tone: "success" },
      ]}
    />
  </ui.Card>
  <ui.Card>
    <ui.PageState state={view.state}>
      {#snippet ready({ output })}<p>{output.message}</p>{/snippet}
    </ui.PageState>
    <ui.LoadingState message="Reserving" fraction={0.4} />
    <ui.EmptyState />
    <ui.ErrorState message="No tide table." onretry={() => {}} />
    <ui.PermissionState message="Crew only." />
  </ui.Card>
  {#snippet rail()}
    <ui.DetailRail label="Details">
      <ui.RailCard title="Book {selected?.berth}">
        <ui.SchemaForm {schema} bind:value={booking} />
        <ui.ActionBar status="Not saved">
          <ui.Button variant="danger">Discard</ui.Button>
          <ui.Button variant="primary">Book</ui.Button>
        </ui.ActionBar>
      </ui.RailCard>
      <ui.RailCard title="Request">
        <ui.JsonInspector value={{ booking, nights: 3, paid: false, note: "<b>late</b>" }} />
        <ui.CodeBlock label="JSON" code={JSON.stringify({ booking, query, chosen })} />
      </ui.RailCard>
    </ui.DetailRail>
  {/snippet}
  {#snippet footer()}Connected{/snippet}
</ui.AppShell>
