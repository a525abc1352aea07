<!-- @component Sorts and pages any number of rows. Where columns do not fit, each row is a block. -->
<script lang="ts" generics="Row">
  import Button from "./Button.svelte";
  import EmptyState from "./EmptyState.svelte";
  import { formatValue, type Format } from "./format.svelte";
  import Icon from "./Icon.svelte";
  import { cellValue, formatOfColumn, isNumeric, sortRows, type Column, type Sort } from "./table";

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

  // In characters: text that stays on one line, and text that needs a wide column.
  const SHORT = 12;
  const LONG = 32;
  const ICONS = { ascending: "up", descending: "down" } as const;
  let width = $state(0);
  let table: HTMLTableElement;

  const sorted = $derived.by(() => {
    const column = columns.find(({ key }) => key === sort?.key);
    return sort && column ? sortRows(rows, column, sort.direction) : rows;
  });
  const lastPage = $derived(Math.max(Math.ceil(rows.length / pageSize) - 1, 0));
  const shownPage = $derived(Math.min(Math.max(page, 0), lastPage));
  const first = $derived(shownPage * pageSize);
  const visible = $derived(sorted.slice(first, first + pageSize));
  const formats = $derived(columns.map((column) => formatOfColumn(rows, column)));
  const headings = $derived(columns.map(({ label }) => label).join("\n"));
  /** The widths that these columns were seen to need where they did not fit: roomy, then tight. */
  let needed = $state.raw({ headings: "", widths: [] as number[] });
  const tooWide = $derived(
    needed.headings === headings ? needed.widths.filter((each) => each > width) : [],
  );
  const tight = $derived(tooWide.length === 1);
  const stacked = $derived(tooWide.length > 1);

  $effect(() => {
    void visible;
    if (!width || stacked || table.offsetWidth <= table.parentElement!.clientWidth + 1) return;
    if (table.offsetWidth > width) needed = { headings, widths: [...tooWide, table.offsetWidth] };
  });

  function sizeOf(row: Row, column: Column<Row>): "whole" | "long" | undefined {
    const { length } = formatValue(cellValue(row, column), column.format);
    if (length > LONG) return "long";
    const isText = (column.format?.kind ?? "text") === "text";
    return !isText || (length <= SHORT && !column.cell) ? "whole" : undefined;
  }

  function sortBy(key: string) {
    if (sort?.key !== key) sort = { key, direction: "ascending" };
    else sort = sort.direction === "ascending" ? { key, direction: "descending" } : null;
    page = 0;
  }
</script>

{#snippet content(row: Row, column: Column<Row>, format?: Format)}
  {#if column.cell}
    {@render column.cell(row)}
  {:else}
    {const value = $derived(cellValue(row, column))}
    {const text = $derived(formatValue(value, format))}
    {const whole = $derived(formatValue(value, { ...format, exact: true, compact: false }))}
    <span class="text" title={whole === text ? undefined : whole}>{text}</span>
  {/if}
{/snippet}

<div class="dy-stack" bind:clientWidth={width}>
  <!-- What may scroll has to be reachable from the keyboard. -->
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="scroller" role="group" aria-label={label} tabindex="0">
    <table bind:this={table} class={{ tight, stacked }} aria-label={label}>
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
              {const format = $derived(formats[index])}
              <td class={[sizeOf(row, column), { numeric: isNumeric(column) }]}>
                {#if stacked && index > 0}<small aria-hidden="true">{column.label}</small>{/if}
                {#if onselect && index === 0}
                  <button type="button" onclick={() => onselect(row)}>
                    {@render content(row, column, format)}
                  </button>
                {:else}
                  {@render content(row, column, format)}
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
  table:not(.stacked) td.long {
    min-width: 11rem;
  }
  .whole {
    white-space: nowrap;
  }
  .text {
    white-space-collapse: preserve-breaks;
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

  table.tight {
    font-size: var(--dy-text-xs);
  }
  table.tight tr :is(th, td, .numeric + :not(.numeric)) {
    padding-inline: 0.3125rem;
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
    display: flex;
    flex-wrap: wrap;
    gap: 0.375rem var(--dy-space-3);
    padding: var(--dy-space-3) 0;
  }
  /* Each is as wide as its value, since a number that is broken over two lines is misread. */
  .stacked td {
    min-width: 5.25rem;
    padding: 0;
    text-align: start;
    white-space: normal;
    overflow-wrap: anywhere;
  }
  .stacked td.long {
    width: 100%;
  }
  .stacked td:first-child {
    width: 100%;
    font-size: var(--dy-text);
  }
  small {
    display: block;
    color: var(--dy-muted);
    font-size: var(--dy-text-xs);
  }
</style>
