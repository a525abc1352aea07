<script lang="ts">
  import type { CreateMetricCardOutput } from "../generated/contracts";
  import { MetricCard } from "../generated/ui";

  let { metric }: { metric: CreateMetricCardOutput } = $props();
</script>

<MetricCard
  value={metric.value}
  format={metric.format}
  delta={metric.delta}
  previous={metric.previous}
  deltaLabel={metric.previous_label}
  better={metric.better}
  trend={metric.trend}
  breakdown={metric.breakdown}
/>
