<script lang="ts">
  import type { AppView } from "../generated/apps/widgets";
  import type { CreateChartOutput } from "../generated/contracts";
  import { Button, formatFor, formatValue } from "../generated/ui";
  import ChartData from "./ChartData.svelte";
  import { slicesOf, valueFormatOf, type Slice } from "./figures";
  import { labelsFor, type Labels } from "./labels";
  import { heightOf } from "./options";
  import { plot } from "./plot.svelte";
  import Radar from "./Radar.svelte";

  let { chart, view }: { chart: CreateChartOutput; view: AppView } = $props();

  const showsData = $derived(view.remember("showsData", false));
  let width = $state(0);

  const isPie = $derived(chart.kind === "pie");
  const labels: Labels = $derived(isPie || !width ? { lines: [] } : labelsFor(chart, width));
  const legend: Partial<Slice>[] = $derived(isPie ? slicesOf(chart) : chart.series);
  const format = $derived(valueFormatOf(chart));
  const shareFormat = $derived(
    formatFor(
      legend.map(({ share }) => share),
      { kind: "percent" },
    ),
  );
</script>

{#if showsData.current}
  <ChartData {chart} />
{:else}
  <figure class={{ pie: isPie }}>
    <div class="plot" role="img" aria-label={chart.summary} bind:clientWidth={width}>
      {#if chart.kind !== "radar"}
        <div
          style:height="{heightOf({ chart, width, labels })}px"
          {@attach plot(() => ({ chart, width, labels, context: view.context }))}
        ></div>
      {:else if width}
        <Radar {chart} {width} {labels} />
      {/if}
    </div>
    {#if labels.key}
      <ol class="dy-note" aria-label="Categories">
        {#each labels.key as name}<li>{name}</li>{/each}
      </ol>
    {/if}
    <ul aria-label="Legend">
      {#each legend as { name, value, share }, index}
        <li style:--colour={value === null ? "none" : `var(--dy-series-${index + 1})`}>
          <span class="name">{name}</span>
          {#if isPie}
            <span class="value">{value === null ? "No data" : formatValue(value, format)}</span>
            <span class="share dy-note">
              {value === null ? "" : formatValue(share, shareFormat)}
            </span>
          {/if}
        </li>
      {/each}
    </ul>
  </figure>
{/if}
<div>
  <Button small onclick={() => (showsData.current = !showsData.current)}>
    {showsData.current ? "Show chart" : "Show data"}
  </Button>
</div>

<style>
  figure,
  ul {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    justify-content: center;
    gap: var(--dy-space-1) var(--dy-space-4);
  }
  .plot,
  ul {
    flex: 1 1 100%;
    min-width: 0;
  }
  ul {
    margin: var(--dy-space-2) 0 0;
    padding: 0;
    font-size: var(--dy-text-sm);
  }
  ol {
    flex: 1 1 100%;
    margin: 0;
    padding-inline-start: 2.25em;
    font-size: var(--dy-text-xs);
  }
  ul li {
    display: flex;
    align-items: baseline;
    gap: var(--dy-space-2);
  }
  ul li::before {
    content: "";
    flex: none;
    width: 10px;
    height: 10px;
    border-radius: 3px;
    background: var(--colour);
  }

  .pie .plot,
  .pie ul {
    flex-basis: 16rem;
    max-width: 24rem;
  }
  .pie li {
    width: 100%;
    padding: var(--dy-space-1) 0;
  }
  .pie .name {
    flex: 1;
  }
  .value,
  .share {
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
  .value {
    font-weight: 550;
  }
  .share {
    min-width: 4rem;
    text-align: end;
  }
</style>
