<script lang="ts">
  import type { AppView } from "../generated/apps/widgets";
  import type { CreateTableOutput } from "../generated/contracts";
  import { DataTable, FilterBar, formatValue, type Sort } from "../generated/ui";

  let { table, view }: { table: CreateTableOutput; view: AppView } = $props();

  const sort = $derived(view.remember<Sort | null>("sort", null));
  const page = $derived(view.remember("page", 0));
  const query = $derived(view.remember("query", ""));

  const columns = $derived(
    table.columns.map(({ key, label, sortable, type, format }) => ({
      key,
      label,
      sortable,
      format: type === "number" ? format : { kind: type },
    })),
  );
  // What each row reads like on screen, worked out at the first search.
  const texts = $derived(
    table.rows.map((row) =>
      columns.map(({ key, format }) => formatValue(row[key], format).toLowerCase()).join("\n"),
    ),
  );
  const sought = $derived(query.current.trim().toLowerCase());
  const rows = $derived(
    sought ? table.rows.filter((_, index) => texts[index]?.includes(sought)) : table.rows,
  );

  function search(text: string) {
    query.current = text;
    page.current = 0;
  }
</script>

{#if table.rows.length > table.page_size}
  <FilterBar label="Search rows" bind:query={() => query.current, search} />
{/if}
<DataTable
  label={table.title}
  {columns}
  {rows}
  pageSize={table.page_size}
  emptyTitle="No row matches"
  bind:sort={sort.current}
  bind:page={page.current}
/>
