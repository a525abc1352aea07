<script lang="ts">
  import { connect } from "../generated/apps/stock";
  import type { Stock } from "../generated/contracts";
  import { ActionBar, AppShell, Button, Card, formatValue, MetricCard } from "../generated/ui";
  import { PageHeader, PageState, SchemaForm, StatusChip } from "../generated/ui";

  const view = connect({ answersQuestions: true });
  const question = $derived(view.task.questions[0]);

  let form = $state<SchemaForm>();
  let order = $state<Record<string, unknown>>();
  // What came of an order that was begun in this view, and not by the model.
  let updated = $state<Stock>();
  let status = $state<string>();

  async function reorder({ product, weekly }: Stock) {
    const quantity = Math.max(...weekly) - (weekly.at(-1) ?? 0) || 1;
    order = undefined;
    status = "Waiting for your approval…";
    try {
      updated = await view.call("reorder", { product, quantity });
      status = undefined;
    } catch (failure) {
      status = (failure as Error).message;
    }
  }
</script>

<AppShell>
  <Card>
    <PageHeader title="Stock of {view.request?.input.product ?? 'a product'}" />
    {#if question}
      <p>{question.message}</p>
      <SchemaForm
        bind:this={form}
        schema={{ ...question.schema, required: ["quantity"] }}
        bind:value={order}
        disabled={question.sent}
      />
      <ActionBar status={question.sent ? "Sent. Waiting for the server…" : undefined}>
        <Button variant="danger" disabled={question.sent} onclick={question.decline}>Reject</Button>
        <Button
          variant="primary"
          disabled={question.sent}
          onclick={() => form?.reportValidity() && question.accept(order ?? {})}
        >
          Approve
        </Button>
      </ActionBar>
    {:else}
      <PageState state={view.state} onretry={view.retry}>
        {#snippet ready({ output })}
          {const stock = $derived(updated ?? output)}
          <MetricCard
            value={stock.weekly.at(-1) ?? null}
            format={{ unit: "in stock" }}
            trend={stock.weekly}
          />
          <ActionBar {status}>
            {#if stock.on_order}
              <StatusChip tone="success" label="{formatValue(stock.on_order)} on order" />
            {/if}
            <Button onclick={() => reorder(stock)}>Reorder</Button>
          </ActionBar>
        {/snippet}
      </PageState>
    {/if}
  </Card>
</AppShell>
