<script lang="ts">
  import { connect } from "../generated/apps/widgets";
  import { AppShell, Card, EmptyState, PageHeader, PageState } from "../generated/ui";
  import Chart from "../widgets/Chart.svelte";
  import Metric from "../widgets/Metric.svelte";
  import Table from "../widgets/Table.svelte";

  const view = connect({
    isEmpty: {
      create_chart: ({ kind, series }) => {
        const isBlank = (value: number | null) => value === null || (kind === "pie" && value === 0);
        return series.every(({ values, points }) => !points.length && values.every(isBlank));
      },
      create_table: ({ rows }) => rows.length === 0,
      create_metric_card: ({ value }) => value === null,
    },
  });

  // The arguments come first, so the heading is there while the result is on its way.
  const heading = $derived(
    view.state.status === "ready" ? view.state.data.output : view.request?.input,
  );
  // Those are the model's own, and the server may yet refuse them.
  const textOf = (value: unknown) => (typeof value === "string" ? value : undefined);
</script>

<AppShell>
  <Card>
    <PageHeader
      title={textOf(heading?.title) || "Analytics"}
      subtitle={textOf(heading?.subtitle)}
    />
    <PageState state={view.state} onretry={view.retry}>
      {#snippet empty()}
        <EmptyState title="No data" message="There are no figures for this selection." />
      {/snippet}
      {#snippet ready(result)}
        {#if result.tool === "create_chart"}
          <Chart chart={result.output} {view} />
        {:else if result.tool === "create_table"}
          <Table table={result.output} {view} />
        {:else if result.tool === "create_metric_card"}
          <Metric metric={result.output} />
        {/if}
      {/snippet}
    </PageState>
  </Card>
</AppShell>
