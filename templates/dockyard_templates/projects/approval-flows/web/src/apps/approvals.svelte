<script lang="ts">
  import Decided from "../approvals/Decided.svelte";
  import Pending from "../approvals/Pending.svelte";
  import { connect, type AppView } from "../generated/apps/approvals";
  import { AppShell, Card, EmptyState, LoadingState, PageHeader, PageState } from "../generated/ui";
  import { StatusChip, type PageStatus, type Tone } from "../generated/ui";

  const isUnanswered = ({ decision }: { decision: string }) => decision === "unanswered";
  const view: AppView = connect({
    answersQuestions: true,
    isEmpty: { request_approval: isUnanswered, propose_with_edits: isUnanswered },
  });

  const RISKS: Record<string, Tone> = { low: "neutral", medium: "warning", high: "danger" };

  const question = $derived(view.task.questions[0]);
  const request = $derived(view.request);
  const result = $derived(view.state.status === "ready" ? view.state.data : undefined);
  // While a question is open the call still runs, but the page is ready for the user.
  const page: PageStatus<unknown> = $derived(
    question ? { status: "ready", data: null } : view.state,
  );
</script>

<AppShell>
  <Card>
    <PageHeader
      title={result?.output.title || request?.input.title || "Approval"}
      subtitle={request?.input.description}
    >
      {#if result?.output.decision === "approved"}
        <StatusChip label="Approved" tone="success" />
      {:else if result}
        <StatusChip label="Rejected" tone="danger" />
      {:else if question && request?.tool === "request_approval"}
        {const risk = $derived(request.input.risk ?? "medium")}
        <StatusChip label="Risk: {risk}" tone={RISKS[risk]} />
      {:else if question}
        <StatusChip label="Needs your review" tone="info" />
      {/if}
    </PageHeader>
    <PageState state={page} onretry={view.retry}>
      {#snippet loading()}
        <LoadingState message={view.task.outage ?? "Waiting for a decision…"} />
      {/snippet}
      {#snippet empty()}
        <EmptyState title="No decision was made" message="Nothing has been approved." />
      {/snippet}
      {#snippet ready()}
        {#if question}
          {#key question}<Pending {question} {view} />{/key}
        {:else if result}
          <Decided {result} />
        {/if}
      {/snippet}
    </PageState>
  </Card>
</AppShell>
