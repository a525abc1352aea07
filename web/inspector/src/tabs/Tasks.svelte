<script lang="ts">
  import {
    Button,
    Card,
    DataTable,
    EmptyState,
    RailCard,
    StatusChip,
    Timeline,
  } from "dockyard-web-ui";
  import { onMount } from "svelte";

  import { calls, type TaskRow } from "../calls/calls.svelte";
  import { matching, momentOf, toneOf } from "../display";
  import Banner from "../parts/Banner.svelte";
  import Crash from "../parts/Crash.svelte";
  import Outcome from "../parts/Outcome.svelte";
  import TraceLinks from "../parts/TraceLinks.svelte";
  import { preview } from "../preview.svelte";
  import { filters, host } from "../settings.svelte";

  const LIST_EVERY_MS = 2000;

  const query = $derived(filters.Tasks.query.trim());
  const rows = $derived(matching(calls.tasks, query, (r) => `${r.tool} ${r.status} ${r.taskId}`));
  const call = $derived(
    preview.shown?.call?.task ? preview.shown.call : calls.made.find(({ task }) => task),
  );
  const hint = $derived(
    host.tasks ? "Invoke a tool that supports Tasks." : "Tasks are off, so every call is plain.",
  );

  // Another process may change the store, and that makes no event here.
  onMount(() => {
    calls.listSoon();
    const timer = setInterval(calls.listSoon, LIST_EVERY_MS);
    return () => clearInterval(timer);
  });

  const open = (row: TaskRow) => preview.show(calls.open(row));

  async function openById() {
    if (query && rows.length < 2) open(rows[0] ?? (await calls.find(query)));
  }
</script>

{#snippet status({ status, _meta }: TaskRow)}
  {const fraction = $derived(status === "working" ? _meta?.["dockyard/fraction"] : undefined)}
  <StatusChip label={status} tone={toneOf(status)} />
  {#if typeof fraction === "number"}<progress value={fraction} aria-label="Progress"
    ></progress>{/if}
{/snippet}
{#snippet created({ createdAt }: TaskRow)}{momentOf(createdAt)}{/snippet}

{#if calls.listingFault}
  <Banner tone="warning" title="The server's tasks cannot be listed" message={calls.listingFault} />
{/if}
<Card>
  <div class="dy-row">
    <input
      class="dy-control spacer"
      type="search"
      aria-label="Filter tasks, or give an id"
      placeholder="Filter tasks, or give an id"
      bind:value={filters.Tasks.query}
      onkeydown={({ key }) => key === "Enter" && openById()}
    />
    <Button disabled={!query || rows.length > 1} onclick={openById}>Open by id</Button>
  </div>
  {#if calls.tasks.length}
    <div class="dense" style:--first="30%" style:--second="10rem" style:--fourth="5.5rem">
      {#key query}
        <DataTable
          label="Tasks"
          columns={[
            { key: "tool", label: "Tool", value: ({ tool }) => tool ?? "task" },
            { key: "status", label: "Status", cell: status },
            { key: "createdAt", label: "Created", cell: created },
            { key: "taskId", label: "Id", sortable: false },
          ]}
          {rows}
          pageSize={6}
          selected={rows.find(({ taskId }) => taskId === call?.task?.id)}
          onselect={open}
          emptyTitle="No match"
        />
      {/key}
    </div>
  {:else}
    <EmptyState title="No tasks" message={hint} />
  {/if}
</Card>

{#if call?.task}
  {const task = $derived(call.task)}
  {#if call.isAnsweredInApp && call.questions.open.length}
    <Banner tone="info" title="Answer its question in the App, in the preview" />
  {:else if call.questions.open.length}
    <Banner tone="info" title="Answer its question in the preview">
      {#snippet action()}
        {#if call !== preview.shown?.call}
          <Button small onclick={() => preview.show(call)}>Open it</Button>
        {/if}
      {/snippet}
    </Banner>
  {/if}
  <RailCard title={call.tool.name}>
    {#snippet actions()}
      <TraceLinks trace={call.trace} />
      {#if call.isRunning}
        <Button small variant="danger" disabled={task.isCancelling} onclick={call.cancel}>
          {task.isCancelling ? "Cancelling…" : "Cancel task"}
        </Button>
      {/if}
    {/snippet}
    <p class="dy-note mono" data-task-id>{task.id}</p>
    <Timeline
      label="Task history"
      entries={task.history.map(({ status, statusMessage, lastUpdatedAt }) => ({
        title: status,
        at: lastUpdatedAt,
        detail: statusMessage,
        tone: toneOf(status),
      }))}
    />
    {#if call !== preview.shown?.call}<Crash trace={call.trace} />{/if}
    {#if !call.questions.open.length}<Outcome {call} />{/if}
    {#if call.notes.length}<pre class="plain-text">{call.notes.join("\n")}</pre>{/if}
  </RailCard>
{/if}

<style>
  input {
    width: auto;
  }
  progress {
    width: 3.5rem;
    vertical-align: middle;
    accent-color: var(--dy-accent);
  }
</style>
