<!-- @component One of the server's lists above, and the chosen entry's details below. -->
<script lang="ts">
  import {
    Card,
    DataTable,
    EmptyState,
    FilterBar,
    PageState,
    type PageStatus,
  } from "dockyard-web-ui";
  import type { Snippet } from "svelte";

  import type { Json } from "../backend";
  import { catalog } from "../catalog.svelte";
  import { matching } from "../display";
  import { filters, place } from "../settings.svelte";

  interface Props {
    noun: "tools" | "prompts" | "resources" | "Apps";
    rows: Json[];
    nameOf?: (row: Json) => string;
    details: Snippet<[Json]>;
  }

  let { noun, rows, nameOf = (row) => row.name, details }: Props = $props();

  const columns = [
    { key: "name", label: "Name", value: (row: Json) => nameOf(row) },
    { key: "description", label: "Description", sortable: false },
  ];
  const filter = $derived(filters[noun]);
  const found = $derived(
    matching(rows, filter.query, (row) => `${nameOf(row)} ${row.description ?? ""}`),
  );
  const selected = $derived(rows.find((row) => nameOf(row) === place.chosen[noun]) ?? rows[0]);
  const status = $derived.by((): PageStatus<unknown> => {
    if (!catalog.lists) return catalog.latest.state;
    return rows.length ? { status: "ready", data: null } : { status: "empty" };
  });
</script>

<Card>
  <PageState state={status} onretry={catalog.load}>
    {#snippet empty()}<EmptyState title="No {noun}" message="The server lists none." />{/snippet}
    {#snippet ready()}
      <FilterBar label="Filter {noun}" bind:query={filter.query} />
      <div class="dense" style:--first="46%">
        {#key filter.query}
          <DataTable
            label={noun}
            {columns}
            rows={found}
            pageSize={6}
            {selected}
            onselect={(row) => (place.chosen[noun] = nameOf(row))}
            emptyTitle="No match"
          />
        {/key}
      </div>
    {/snippet}
  </PageState>
</Card>
{#if selected}{#key nameOf(selected)}{@render details(selected)}{/key}{/if}
