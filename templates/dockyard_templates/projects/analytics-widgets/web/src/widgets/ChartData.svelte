<!-- @component A chart's figures as a table, which also serves those who cannot see the chart. -->
<script lang="ts">
  import type { CreateChartOutput } from "../generated/contracts";
  import { DataTable, type Format } from "../generated/ui";
  import { valueFormatOf } from "./figures";

  let { chart }: { chart: CreateChartOutput } = $props();

  const format = $derived(valueFormatOf(chart));
  const isScatter = $derived(chart.kind === "scatter");
  const headings: { label: string; format?: Format }[] = $derived(
    isScatter
      ? [
          { label: "Point" },
          { label: "Series" },
          { label: chart.x_label ?? "x", format: { kind: "number" } },
          { label: chart.y_label ?? "y", format },
        ]
      : [
          { label: "Category", format: { kind: "datetime" } },
          ...chart.series.map(({ name }) => ({ label: name, format })),
        ],
  );
  const rows: unknown[][] = $derived(
    isScatter
      ? chart.series.flatMap(({ name, points }) => points.map((p) => [p.label, name, p.x, p.y]))
      : chart.categories.map((name, row) => [name, ...chart.series.map((s) => s.values[row])]),
  );
</script>

<DataTable
  label={chart.title}
  columns={headings.map((heading, index) => ({ ...heading, key: String(index) }))}
  {rows}
/>
