<!-- @component What a user of a host would see: its questions, and the App or the result's text. -->
<script lang="ts">
  import { Button, Card, EmptyState, RailCard } from "dockyard-web-ui";

  import AppFrame from "./apps/AppFrame.svelte";
  import { Hosting } from "./apps/hosting.svelte";
  import type { Call } from "./calls/call.svelte";
  import { calls } from "./calls/calls.svelte";
  import { catalog } from "./catalog.svelte";
  import Banner from "./parts/Banner.svelte";
  import Crash from "./parts/Crash.svelte";
  import OldResult from "./parts/OldResult.svelte";
  import Outcome from "./parts/Outcome.svelte";
  import QuestionForms from "./parts/QuestionForms.svelte";
  import { preview } from "./preview.svelte";
  import { host, place } from "./settings.svelte";

  const WIDTHS: Record<string, number | undefined> = {
    Fit: undefined,
    Desktop: 1024,
    Tablet: 768,
    Phone: 375,
  };

  let hosting = $state.raw<Hosting>();
  const { shown } = $derived(preview);
  const call = $derived(shown?.call);
  const wanted = $derived(host.apps && shown?.uri ? new Hosting(shown.uri, shown) : undefined);
  const waiting = $derived(
    calls.tasks.filter((row) => row.status === "input_required" && !calls.following(row.taskId)),
  );

  /** The Tasks tab has the forms of tasks while it is open, and an App may show them itself. */
  function askedHere(asker: Call) {
    const { task, questions, isAnsweredInApp } = asker;
    if (!task) return questions.open;
    if (place.tab === "Tasks") return [];
    // An App that is starting may be about to promise that.
    const isStarting = asker === call && wanted?.phase === "loading";
    return questions.open.filter(
      ({ url }) => url !== undefined || !(isAnsweredInApp || isStarting),
    );
  }

  // The App that is leaving is told so before its frame goes.
  let swaps = Promise.resolve();
  $effect(() => {
    const next = wanted;
    swaps = swaps.then(async () => {
      await hosting?.stop();
      hosting = next;
    });
  });
</script>

<div class="dy-row">
  <h2>Preview</h2>
  <span class="dy-note one-line subject">
    {[call?.tool.name ?? shown?.uri, call?.fixture?.kind].filter(Boolean).join(" · ")}
  </span>
  {#if hosting && hosting.modes.length > 1}
    <select class="dy-control compact" aria-label="Display mode" bind:value={hosting.mode}>
      {#each hosting.modes as mode}<option>{mode}</option>{/each}
    </select>
  {/if}
  <div role="group" aria-label="Width">
    {#each Object.keys(WIDTHS) as name}
      <Button
        small
        variant={name === place.device ? "plain" : "quiet"}
        aria-pressed={name === place.device}
        onclick={() => (place.device = name)}
      >
        {name}
      </Button>
    {/each}
  </div>
</div>

{#if waiting.length && place.tab !== "Tasks"}
  <Banner
    tone="info"
    title={waiting.length > 1
      ? `${waiting.length} tasks are waiting for an answer`
      : `A task of ${waiting[0]!.tool ?? "the server's"} is waiting for an answer`}
  >
    {#snippet action()}
      {#if waiting.length > 1}
        <Button small onclick={() => (place.tab = "Tasks")}>List them</Button>
      {:else}
        <Button small onclick={() => preview.show(calls.open(waiting[0]!))}>Open it</Button>
      {/if}
    {/snippet}
  </Banner>
{/if}

{#if call}
  {const { tool, input, fixture } = $derived(call)}
  {const now = $derived(catalog.toolNamed(tool.name))}
  {#if call.isOld}<OldResult
      onagain={now && input && (() => preview.invoke(now, input, fixture))}
    />{/if}
  {#if place.tab !== "Tools" || catalog.tool !== now}<Crash trace={call.trace} />{/if}
{/if}

{#each calls.made as asker (asker)}
  <QuestionForms questions={askedHere(asker)} asker={asker.tool.name} outage={asker.task?.outage} />
{/each}

{#if hosting}
  {#key hosting}
    <AppFrame {hosting} width={WIDTHS[place.device]} isCurrent={hosting === wanted} />
  {/key}
{:else if call && !wanted}
  <RailCard title={shown?.uri ? "Without Apps" : "Result"}>
    <Outcome {call} />
  </RailCard>
{:else if !wanted}
  <div class="vacant">
    <Card>
      <EmptyState
        title={shown ? "Apps are off" : "Nothing to preview yet"}
        message={shown
          ? "Turn Apps on to see this one."
          : "Invoke a tool or choose a fixture. Its App appears here, as it would in a host."}
      />
    </Card>
  </div>
{/if}

<style>
  h2 {
    font-size: var(--dy-text);
    font-weight: 620;
  }
  .subject {
    flex: 1 1 0;
  }
  .vacant {
    width: min(100%, 30rem);
    margin: auto;
  }
</style>
