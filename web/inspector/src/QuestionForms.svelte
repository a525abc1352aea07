<!-- @component The host's own form for each question that waits. -->
<script lang="ts">
  import { ActionBar, Button, RailCard, SchemaForm, StatusChip } from "dockyard-web-ui";

  import type { Questions } from "./call.svelte";

  let { questions, asker }: { questions: Questions; asker: string } = $props();
</script>

{#each questions.open as question (question)}
  {const { message, requestedSchema = {} } = $derived(question.request.params ?? {})}
  {let form = $state<SchemaForm>()}
  {let value = $state<unknown>()}
  {const accept = () => {
    const content = $state.snapshot(value) ?? {};
    if (form?.reportValidity()) question.answer({ action: "accept", content });
  }}
  <div role="group" aria-label="Question">
    <RailCard title="{asker} asks">
      {#snippet actions()}<StatusChip label="Waiting for you" tone="warning" />{/snippet}
      <p style:white-space="pre-line">{message}</p>
      <SchemaForm bind:this={form} schema={requestedSchema} bind:value />
      <ActionBar>
        <Button variant="quiet" onclick={() => question.answer({ action: "cancel" })}>
          Dismiss
        </Button>
        <Button onclick={() => question.answer({ action: "decline" })}>Decline</Button>
        <Button variant="primary" onclick={accept}>Answer</Button>
      </ActionBar>
    </RailCard>
  </div>
{/each}
