<!-- @component A decision that the server has confirmed. -->
<script lang="ts">
  import type { OwnTool } from "../generated/apps/approvals";
  import type { Shown } from "../generated/bridge";
  import type { Tools } from "../generated/contracts";
  import { FieldDiff, formatValue, Timeline } from "../generated/ui";
  import Details from "./Details.svelte";
  import { formatOf } from "./format";

  let { result }: { result: Shown<Tools, OwnTool> } = $props();

  const { decision, reason, requested_at, decided_at } = $derived(result.output);
  const isApproved = $derived(decision === "approved");
</script>

{#if result.tool === "request_approval"}
  <Details details={result.output.details} />
{:else}
  {const output = $derived(result.output)}
  <div>
    {#each output.changes as { key, label, current, proposed, currency }}
      {const format = $derived(formatOf(proposed, currency, label))}
      {const isApplied = $derived(isApproved && !output.edited.includes(key))}
      <FieldDiff
        {label}
        {current}
        {format}
        proposed={isApproved ? output.values[key] : current}
        note={isApplied ? undefined : `Proposed: ${formatValue(proposed, format)}`}
      />
    {/each}
  </div>
{/if}
<Timeline
  label="History"
  entries={[
    { title: "Requested", at: requested_at },
    {
      title: isApproved ? "Approved" : "Rejected",
      at: decided_at,
      detail: reason,
      tone: isApproved ? "success" : "danger",
    },
  ]}
/>
