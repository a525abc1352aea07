<!-- @component The open question. It says that an answer was sent, never what came of it. -->
<script lang="ts">
  import type { AppView } from "../generated/apps/approvals";
  import type { Question } from "../generated/bridge";
  import {
    ActionBar,
    Button,
    FieldDiff,
    formatValue,
    SchemaInput,
    type Schema,
  } from "../generated/ui";
  import Details from "./Details.svelte";
  import { formatOf } from "./format";

  let { question, request }: { question: Question; request: AppView["request"] } = $props();

  const id = $props.id();
  let form: HTMLFormElement;
  let reason = $state<unknown>();
  let edits = $state<Record<string, unknown>>({});

  const fields = $derived((question.schema as Schema).properties ?? {});
  const valueOf = (name: string) => (name in edits ? edits[name] : fields[name]?.default);

  // The server also takes a list or an object that a model has sent as JSON text.
  const areObjects = (list: unknown) =>
    Array.isArray(list) && list.every((item) => typeof item === "object");

  function approve() {
    if (!form.reportValidity()) return;
    // Left out, a text that the user has cleared would come back as the proposed one.
    const edited = Object.entries(edits).map(([name, value]) => [name, value ?? ""]);
    question.accept({ ...Object.fromEntries(edited), decision: "approve", reason: reason ?? "" });
  }
</script>

<form bind:this={form} onsubmit={(event) => event.preventDefault()}>
  <fieldset class="dy-stack" disabled={question.sent}>
    {#if request?.tool === "request_approval" && areObjects(request.input.details ?? [])}
      <Details details={request.input.details ?? []} />
    {:else if request?.tool === "propose_with_edits" && areObjects(request.input.changes)}
      <div>
        {#each request.input.changes as { key, label, current, proposed, currency }}
          {const name = $derived(`new_${key}`)}
          {const field = $derived(fields[name])}
          {const format = $derived(formatOf(proposed, currency))}
          {#if field}
            {const note = $derived(currency ? formatValue(valueOf(name), format) : undefined)}
            <FieldDiff {label} {current} {proposed} {format} {note}>
              <SchemaInput
                aria-label={label}
                schema={field}
                required={field.type !== "string" || "enum" in field}
                bind:value={() => valueOf(name), (value) => (edits[name] = value)}
              />
            </FieldDiff>
          {:else}
            <FieldDiff {label} {current} {proposed} {format} note="Not editable" />
          {/if}
        {/each}
      </div>
    {:else}
      <!-- The arguments did not come in a form to lay out, so the server's own words stand in. -->
      <p class="message">{question.message}</p>
    {/if}
    <div class="reason">
      <label class="dy-label" for={id}>Reason <span class="dy-note">optional</span></label>
      <SchemaInput {id} schema={fields.reason ?? { type: "string" }} bind:value={reason} />
    </div>
    <ActionBar status={question.sent ? "Sent. Waiting for the server…" : undefined}>
      <Button
        variant="danger"
        onclick={() => question.accept({ decision: "reject", reason: reason ?? "" })}
      >
        Reject
      </Button>
      <Button variant="primary" onclick={approve}>Approve</Button>
    </ActionBar>
  </fieldset>
</form>

<style>
  .message {
    white-space: pre-line;
  }
  .reason {
    display: grid;
    gap: var(--dy-space-1);
  }
  .dy-note {
    font-weight: 400;
  }
</style>
