<!-- @component Sorts and pages any number of rows. Where columns do not fit, each row is a block. -->
<script lang="ts" generics="Row">
  import Button from "./Button.svelte";
  import EmptyState from "./EmptyState.svelte";
  import { formatValue } from "./format.svelte";
  import Icon from "./Icon.svelte";
  import { cellValue, isNumeric, sortRows, type Column, type Sort } from "./table";

  interface Props {
    /** The table's name, for screen readers. */
    label: string;
    columns: readonly Column<Row>[];
    rows: readonly Row[];
    pageSize?: number;
    /** Counted from 0. */
    page?: number;
    sort?: Sort | null;
    selected?: Row;
    /** With it, each row's first cell is a button. */
    onselect?: (row: Row) => void;
    emptyTitle?: string;
  }

  let {
    label,
    columns,
    rows,
    pageSize = 10,
    page = $bindable(0),
    sort = $bindable(null),
    selected,
    onselect,
    emptyTitle = "No rows",
  }: Props = $props();

  const LEAST_COLUMN_WIDTH = 104;
  const ICONS = { ascending: "up", descending: "down" } as const;
  let width = $state(0);

  const sorted = $derived.by(() => {
    const column = columns.find(({ key }) => key === sort?.key);
    return sort && column ? sortRows(rows, column, sort.direction) : rows;
  });
  const lastPage = $derived(Math.max(Math.ceil(rows.length / pageSize) - 1, 0));
  const shownPage = $derived(Math.min(Math.max(page, 0), lastPage));
  const first = $derived(shownPage * pageSize);
  const visible = $derived(sorted.slice(first, first + pageSize));
  const stacked = $derived(width > 0 && width < columns.length * LEAST_COLUMN_WIDTH);

  function sortBy(key: string) {
    if (sort?.key !== key) sort = { key, direction: "ascending" };
    else sort = sort.direction === "ascending" ? { key, direction: "descending" } : null;
    page = 0;
  }
</script>

{#snippet content(row: Row, column: Column<Row>)}
  {#if column.cell}
    {@render column.cell(row)}
  {:else}
    {formatValue(cellValue(row, column), column.format)}
  {/if}
{/snippet}

<div class="dy-stack" bind:clientWidth={width}>
  <!-- What may scroll has to be reachable from the keyboard. -->
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="scroller" role="group" aria-label={label} tabindex="0">
    <table class={{ stacked }} aria-label={label}>
      <thead>
        <tr>
          {#each columns as column}
            {const direction = $derived(sort?.key === column.key ? sort.direction : undefined)}
            <th scope="col" class={{ numeric: isNumeric(column) }} aria-sort={direction}>
              {#if column.sortable === false}
                {column.label}
              {:else}
                <button type="button" onclick={() => sortBy(column.key)}>
                  {column.label}<Icon name={direction ? ICONS[direction] : "sort"} size={12} />
                </button>
              {/if}
            </th>
          {/each}
        </tr>
      </thead>
      <tbody>
        {#each visible as row}
          <tr aria-current={row === selected || undefined}>
            {#each columns as column, index}
              {const isText = $derived((column.format?.kind ?? "text") === "text")}
              <td class={{ numeric: isNumeric(column), whole: !isText }}>
                {#if stacked && index > 0}<small aria-hidden="true">{column.label}</small>{/if}
                {#if onselect && index === 0}
                  <button type="button" onclick={() => onselect(row)}>
                    {@render content(row, column)}
                  </button>
                {:else}
                  {@render content(row, column)}
                {/if}
              </td>
            {/each}
          </tr>
        {/each}
      </tbody>
    </table>
  </div>
  {#if rows.length === 0}
    <EmptyState title={emptyTitle} />
  {:else if lastPage > 0}
    <div class="dy-row">
      <p class="dy-note" role="status">
        {formatValue(first + 1)}–{formatValue(first + visible.length)} of {formatValue(rows.length)}
      </p>
      <Button small disabled={shownPage === 0} onclick={() => (page = shownPage - 1)}>
        Previous
      </Button>
      <Button small disabled={shownPage === lastPage} onclick={() => (page = shownPage + 1)}>
        Next
      </Button>
    </div>
  {/if}
</div>

<style>
  .scroller {
    overflow-x: auto;
  }
  table {
    width: 100%;
    border-collapse: collapse;
    font-size: var(--dy-text-sm);
  }
  th,
  td {
    padding: var(--dy-space-2) 0.625rem;
    text-align: start;
    overflow-wrap: break-word;
  }
  th {
    background: var(--dy-sunken);
    color: var(--dy-muted);
    font-size: var(--dy-text-xs);
    font-weight: 600;
  }
  th:first-child {
    border-radius: var(--dy-radius-sm) 0 0 var(--dy-radius-sm);
  }
  th:last-child {
    border-radius: 0 var(--dy-radius-sm) var(--dy-radius-sm) 0;
  }
  th[aria-sort] {
    color: var(--dy-accent);
  }
  td:first-child {
    font-weight: 550;
  }
  tbody tr {
    position: relative;
    border-bottom: 1px solid var(--dy-line);
  }
  tr[aria-current] {
    background: var(--dy-accent-soft);
  }
  .numeric {
    text-align: end;
    font-variant-numeric: tabular-nums;
  }
  table:not(.stacked) .numeric + :not(.numeric) {
    padding-inline-start: var(--dy-space-5);
  }
  table:not(.stacked) td:not(.whole) {
    min-width: 6rem;
    overflow-wrap: anywhere;
  }
  .whole {
    white-space: nowrap;
  }
  button {
    display: inline-flex;
    align-items: center;
    gap: var(--dy-space-1);
    padding: 0;
    border: none;
    background: none;
    color: inherit;
    font: inherit;
    text-align: inherit;
    cursor: pointer;
  }
  td button::after {
    content: "";
    position: absolute;
    inset: 0;
  }
  p {
    flex: 1;
  }

  .stacked,
  .stacked thead,
  .stacked tbody {
    display: block;
  }
  .stacked thead tr {
    display: flex;
    flex-wrap: wrap;
    gap: 0.375rem;
  }
  .stacked th {
    padding: var(--dy-space-1) var(--dy-space-2);
    border-radius: var(--dy-radius-sm);
    overflow-wrap: anywhere;
  }
  .stacked tbody tr {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(5.75rem, 1fr));
    gap: 0.375rem var(--dy-space-2);
    padding: var(--dy-space-3) 0;
  }
  .stacked td {
    padding: 0;
    text-align: start;
    white-space: normal;
    overflow-wrap: anywhere;
  }
  .stacked td:first-child {
    grid-column: 1 / -1;
    font-size: var(--dy-text);
  }
  small {
    display: block;
    color: var(--dy-muted);
    font-size: var(--dy-text-xs);
  }
</style>
