<script lang="ts">
  import { Button, DataTable, RailCard, StatusChip, Timeline } from "dockyard-web-ui";

  import type { Call } from "../call.svelte";
  import { timeOf, toneOf } from "../display";
  import Outcome from "../Outcome.svelte";
  import QuestionForms from "../QuestionForms.svelte";
  import { host } from "../settings.svelte";
  import { store } from "../store.svelte";
  import Stream from "../Stream.svelte";

  let chosen = $state.raw<Call>();
  const rows = $derived(store.calls.filter(({ task }) => task));
  const selected = $derived(chosen ?? rows[0]);
  const hint = $derived(
    host.tasks ? "Invoke a tool that supports Tasks." : "Tasks are off, so every call is plain.",
  );
</script>

{#snippet status({ task }: Call)}
  <StatusChip label={task?.status} tone={toneOf(task?.status)} />
{/snippet}

<Stream isEmpty={!rows.length} title="No tasks" message={hint}>
  <div class="dense">
    <DataTable
      label="Tasks"
      columns={[
        { key: "tool", label: "Tool", value: (call) => call.tool.name },
        { key: "status", label: "Status", value: (call) => call.task?.status, cell: status },
        { key: "created", label: "Created", value: (call) => timeOf(call.task?.createdAt) },
      ]}
      {rows}
      pageSize={6}
      {selected}
      onselect={(call) => (chosen = call)}
    />
  </div>
</Stream>

{#if selected}
  <RailCard title={selected.tool.name}>
    {#snippet actions()}
      {#if selected.isRunning}
        <Button small variant="danger" onclick={selected.cancel}>Cancel task</Button>
      {/if}
    {/snippet}
    <p class="dy-note mono one-line">{selected.task?.taskId}</p>
    <Timeline
      label="Task history"
      entries={selected.history.map(({ status, statusMessage, lastUpdatedAt }) => ({
        title: status,
        at: lastUpdatedAt,
        detail: statusMessage,
        tone: toneOf(status),
      }))}
    />
    {#if !selected.questions.open.length}<Outcome call={selected} />{/if}
    {#if selected.notes.length}<pre class="plain-text">{selected.notes.join("\n")}</pre>{/if}
  </RailCard>
  <QuestionForms questions={selected.questions} asker={selected.tool.name} />
{/if}
