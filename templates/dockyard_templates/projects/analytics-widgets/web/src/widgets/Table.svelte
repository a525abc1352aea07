<script lang="ts">
  import type { AppView } from "../generated/apps/widgets";
  import type { CreateTableOutput } from "../generated/contracts";
  import { DataTable, FilterBar, formatFor, searchOf, type Sort } from "../generated/ui";

  let { table, view }: { table: CreateTableOutput; view: AppView } = $props();

  const sort = $derived(view.remember<Sort | null>("sort", null));
  const page = $derived(view.remember("page", 0));
  const query = $derived(view.remember("query", ""));

  const columns = $derived(
    table.columns.map(({ key, label, sortable, type, format }) => ({
      key,
      label,
      sortable,
      // From all the rows, so that a search does not change how a value is written.
      format: formatFor(
        table.rows.map((row) => row[key]),
        type === "number" ? format : { kind: type },
        label,
      ),
    })),
  );
  const find = $derived(searchOf(table.rows, columns));
  const rows = $derived(find(query.current));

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
