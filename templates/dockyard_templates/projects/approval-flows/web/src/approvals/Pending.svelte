<!-- @component The open question. It says that an answer was sent, never what came of it. -->
<script lang="ts">
  import { untrack } from "svelte";

  import type { AppView } from "../generated/apps/approvals";
  import type { Question } from "../generated/bridge";
  import { ActionBar, Button, Draft, FieldDiff, FieldInput } from "../generated/ui";
  import { formatValue, SchemaForm, type Field, type Format } from "../generated/ui";
  import Details from "./Details.svelte";
  import { formatOf } from "./format";

  let { question, view }: { question: Question; view: AppView } = $props();

  const id = $props.id();
  const request = $derived(view.request);
  // The buttons give the decision, so the form does not ask for it.
  const draft = new Draft(() => ({ ...question.schema, required: [] }), {
    saved: untrack(() => question.remembered.current),
  });
  const { decision: _, reason, ...edits } = $derived(draft.fields);
  const status = $derived.by(() => {
    const { outage } = view.task;
    if (question.sent)
      return outage ? `${outage} Your answer is kept.` : "Sent. Waiting for the server…";
    return (draft.refusals && draft.problems[0]) || question.notice || outage;
  });

  $effect(() => {
    const { saved } = draft;
    untrack(() => (question.remembered.current = saved));
  });

  // The server also takes a list or an object that a model has sent as JSON text.
  const areObjects = (list: unknown) =>
    Array.isArray(list) && list.every((item) => typeof item === "object");

  /** How an amount reads, and what was proposed if it has been changed. */
  function noteFor({ value, problem }: Field, proposed: unknown, format: Format): string {
    const amount = format.kind === "money" && !problem ? [formatValue(value, format)] : [];
    const original = value === proposed ? [] : [`Proposed: ${formatValue(proposed, format)}`];
    return [...amount, ...original].join(" · ");
  }

  function approve() {
    const answer = draft.submit();
    if (answer) question.accept({ ...answer, decision: "approve" });
  }

  function reject() {
    if (reason?.problem) document.getElementById(id)?.focus();
    else question.accept({ decision: "reject", reason: reason?.value ?? "" });
  }
</script>

<SchemaForm {draft} disabled={question.sent}>
  {#if request?.tool === "request_approval" && areObjects(request.input.details ?? [])}
    <Details details={request.input.details ?? []} />
  {:else if request?.tool === "propose_with_edits" && areObjects(request.input.changes)}
    <div>
      {#each request.input.changes as { key, label, current, proposed, currency }}
        {const field = $derived(edits[`new_${key}`])}
        {const format = $derived(formatOf(proposed, currency, label))}
        {#if field}
          <FieldDiff {label} {current} {proposed} {format} note={noteFor(field, proposed, format)}>
            <FieldInput {field} />
          </FieldDiff>
        {:else}
          <FieldDiff {label} {current} {proposed} {format} note="Not editable" />
        {/if}
      {/each}
    </div>
  {:else}
    <!-- The arguments did not come in a form to lay out, so the server's own words stand in. -->
    {#if !question.hasChanged}<p class="message">{question.message}</p>{/if}
    {#each Object.entries(edits) as [name, field] (name)}
      <div>
        <label class="dy-label" for="{id}-{name}">{field.label}</label>
        <FieldInput id="{id}-{name}" {field} />
      </div>
    {/each}
  {/if}
  {#if question.hasChanged}
    <div class="changed" data-dy-tone="warning">
      <p class="dy-label">The question now reads</p>
      <p class="message">{question.message}</p>
    </div>
  {/if}
  {#if reason}
    <div>
      <label class="dy-label" for={id}>Reason <span class="dy-note">optional</span></label>
      <FieldInput {id} field={reason} />
    </div>
  {/if}
  <ActionBar {status}>
    <Button variant="danger" onclick={reject}>Reject</Button>
    <Button variant="primary" onclick={approve}>Approve</Button>
  </ActionBar>
</SchemaForm>

<style>
  .message {
    white-space: pre-wrap;
  }
  .changed {
    padding: var(--dy-space-2) var(--dy-space-3);
    border-left: 3px solid var(--dy-tone);
    background: var(--dy-tone-soft);
  }
  label {
    display: block;
    margin-bottom: var(--dy-space-1);
  }
  .dy-note {
    font-weight: 400;
  }
</style>
