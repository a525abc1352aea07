<!-- @component A call's content, which is what the model reads. -->
<script lang="ts">
  import { ErrorState, LoadingState } from "dockyard-web-ui";

  import type { Call } from "../calls/call.svelte";
  import Content from "./Content.svelte";

  let { call }: { call: Call } = $props();

  const blocks = $derived([call.result?.content ?? []].flat().filter(Boolean));
  const activity = $derived(
    call.task?.outage ??
      (call.questions.open.length ? "Waiting for an answer" : call.task?.state.statusMessage),
  );
</script>

{#if call.isRunning}
  <LoadingState message={activity ?? "Calling"} fraction={call.fraction} />
{:else if call.result}
  {#each blocks as block}<Content {block} />{:else}<p class="dy-note">No content.</p>{/each}
{:else}
  <ErrorState title="No result" message={call.failure} />
{/if}
