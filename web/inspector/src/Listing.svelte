<!-- @component One of the server's lists above, and the chosen entry's details below. -->
<script lang="ts">
  import { Card, DataTable, EmptyState, FilterBar, PageState } from "dockyard-web-ui";
  import type { Snippet } from "svelte";

  import type { Json } from "./backend";
  import { matching } from "./display";
  import { store } from "./store.svelte";

  interface Props {
    /** In the plural. */
    noun: string;
    rows: Json[];
    /** The name of the chosen entry. Without one, the first is shown. */
    chosen?: string;
    nameOf?: (row: Json) => string;
    details: Snippet<[Json]>;
  }

  let { noun, rows, chosen = $bindable(), nameOf = (row) => row.name, details }: Props = $props();

  let query = $state("");
  const columns = [
    { key: "name", label: "Name", value: (row: Json) => nameOf(row) },
    { key: "description", label: "Description", sortable: false },
  ];
  const found = $derived(matching(rows, query, (row) => `${nameOf(row)} ${row.description}`));
  const selected = $derived(rows.find((row) => nameOf(row) === chosen) ?? rows[0]);
  const { state: given } = $derived(store.catalog);
</script>

<Card>
  <PageState
    state={given.status === "ready" && !rows.length ? { status: "empty" } : given}
    onretry={store.loadCatalog}
  >
    {#snippet empty()}<EmptyState title="No {noun}" message="The server lists none." />{/snippet}
    {#snippet ready()}
      <FilterBar label="Filter {noun}" bind:query />
      <div class="dense" style:--first="46%">
        <DataTable
          label={noun}
          {columns}
          rows={found}
          pageSize={6}
          {selected}
          onselect={(row) => (chosen = nameOf(row))}
          emptyTitle="No match"
        />
      </div>
    {/snippet}
  </PageState>
</Card>
{#if selected}{#key nameOf(selected)}{@render details(selected)}{/key}{/if}
