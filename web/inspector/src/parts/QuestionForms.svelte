<!-- @component The host's own form for each question that waits. -->
<script lang="ts">
  import { ActionBar, Button, RailCard, SchemaForm, StatusChip } from "dockyard-web-ui";

  import type { Question } from "../calls/questions.svelte";
  import { single } from "../display";
  import { isReachable } from "../settings.svelte";
  import Banner from "./Banner.svelte";

  let { questions, asker, outage }: { questions: Question[]; asker: string; outage?: string } =
    $props();

  function accept(question: Question) {
    if (question.url !== undefined) return question.answer({ action: "accept" });
    const content = question.draft.submit();
    if (content !== undefined) question.answer({ action: "accept", content });
  }

  function statusOf({ response, refusal }: Question): string | undefined {
    if (!response) return refusal ?? outage;
    const isHeld = outage || !isReachable();
    return isHeld ? "Your answer is kept, and goes to the server once that is back." : "Sending…";
  }
</script>

{#each questions as question (question)}
  {const { url, request } = $derived(question)}
  {const disabled = $derived(question.response !== undefined)}
  {const refuse = (action: string) => single(() => question.answer({ action }))}
  <div role="group" aria-label="Question">
    <RailCard title="{asker} asks">
      {#snippet actions()}
        <StatusChip
          label={disabled ? "Answered" : "Waiting for you"}
          tone={disabled ? "info" : "warning"}
        />
      {/snippet}
      {#if question.notice && !disabled}<Banner tone="warning" title={question.notice} />{/if}
      {#if question.wasInApp && url === undefined}
        <Banner tone="warning" title="Edits that were made in the App are not in this form" />
      {/if}
      <p style:white-space="pre-line">{request.params?.message}</p>
      {#if url === undefined}
        <SchemaForm draft={question.draft} {disabled} onsubmit={() => accept(question)} />
      {:else if /^https?:\/\//i.test(url)}
        <a class="mono" href={url} target="_blank" rel="noopener noreferrer">{url}</a>
      {:else}
        <p class="mono">{url}</p>
      {/if}
      <ActionBar status={statusOf(question)}>
        <Button variant="quiet" {disabled} onclick={refuse("cancel")}>Dismiss</Button>
        <Button {disabled} onclick={refuse("decline")}>Decline</Button>
        <Button variant="primary" {disabled} onclick={single(() => accept(question))}>
          {url === undefined ? "Answer" : "Done"}
        </Button>
      </ActionBar>
    </RailCard>
  </div>
{/each}

<style>
  a {
    color: var(--dy-accent);
  }
</style>
