<script lang="ts">
  import type { AppView } from "../generated/apps/widgets";
  import type { CreateChartOutput } from "../generated/contracts";
  import { Button, formatValue } from "../generated/ui";
  import ChartData from "./ChartData.svelte";
  import { heightOf, slicesOf } from "./options";
  import { plot } from "./plot.svelte";

  let { chart, view }: { chart: CreateChartOutput; view: AppView } = $props();

  const showsData = $derived(view.remember("showsData", false));
  let width = $state(0);

  const isPie = $derived(chart.kind === "pie");
  const legend: { name: string; value?: number; share?: number }[] = $derived(
    isPie ? slicesOf(chart) : chart.series,
  );
</script>

{#if showsData.current}
  <ChartData {chart} />
{:else}
  <figure class={{ pie: isPie }}>
    <div class="plot" role="img" aria-label={chart.summary} bind:clientWidth={width}>
      <div
        style:height="{heightOf(chart, width)}px"
        {@attach plot(() => ({ chart, width, context: view.context }))}
      ></div>
    </div>
    <ul aria-label="Legend">
      {#each legend as { name, value, share }, index}
        <li style:--colour="var(--dy-series-{index + 1})">
          <span class="name">{name}</span>
          {#if isPie}
            <span class="value">{formatValue(value, chart.format)}</span>
            <span class="share dy-note">
              {formatValue(share, { kind: "percent", decimals: 1 })}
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
  li {
    display: flex;
    align-items: baseline;
    gap: var(--dy-space-2);
  }
  li::before {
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
    min-width: 3rem;
    text-align: end;
  }
</style>
