<script lang="ts">
  import { connect } from "../generated/apps/widgets";
  import { AppShell, Card, EmptyState, PageHeader, PageState } from "../generated/ui";
  import Chart from "../widgets/Chart.svelte";
  import Metric from "../widgets/Metric.svelte";
  import Table from "../widgets/Table.svelte";

  const view = connect({
    isEmpty: {
      create_chart: ({ series }) =>
        series.every(({ values, points }) => !points.length && values.every((v) => v === null)),
      create_table: ({ rows }) => rows.length === 0,
      create_metric_card: ({ value }) => value === null,
    },
  });

  // The arguments come first, so the heading is there while the result is on its way.
  const heading: { title?: string; subtitle?: string | null } | undefined = $derived(
    view.state.status === "ready" ? view.state.data.output : view.request?.input,
  );
</script>

<AppShell>
  <Card>
    <PageHeader title={heading?.title || "Analytics"} subtitle={heading?.subtitle} />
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
