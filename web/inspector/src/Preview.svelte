<!-- @component What a user of a host would see: its questions, and the App or the result's text. -->
<script lang="ts">
  import { Button, Card, EmptyState, RailCard } from "dockyard-web-ui";

  import AppFrame from "./apps/AppFrame.svelte";
  import { Hosting } from "./apps/hosting.svelte";
  import type { Call } from "./calls/call.svelte";
  import { catalog } from "./catalog.svelte";
  import Banner from "./parts/Banner.svelte";
  import Crash from "./parts/Crash.svelte";
  import OldResult from "./parts/OldResult.svelte";
  import Outcome from "./parts/Outcome.svelte";
  import QuestionForms from "./parts/QuestionForms.svelte";
  import Waiting from "./parts/Waiting.svelte";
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
  /** The calls whose questions are asked here. Any other call has to be opened first. */
  const askers = $derived([...(call ? [call] : []), ...(wanted?.ownCalls ?? [])]);

  /** A question has one form at a time: the App's, if it shows questions, or else the host's. */
  function askedByHost(asker: Call) {
    const { task, questions, isAnsweredInApp } = asker;
    if (!task) return questions.open;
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

<Waiting besides={askers} />

{#if call}
  {const { tool, input, fixture } = $derived(call)}
  {const now = $derived(catalog.toolNamed(tool.name))}
  {#if call.isOld}<OldResult
      onagain={now && input && (() => preview.invoke(now, input, fixture))}
    />{/if}
  {#if place.tab !== "Tools" || catalog.tool !== now}<Crash trace={call.trace} />{/if}
{/if}

{#each askers as asker (asker)}
  {const questions = $derived(askedByHost(asker))}
  <QuestionForms {questions} asker={asker.tool.name} outage={asker.task?.outage} />
  {#if asker.isAnsweredInApp && asker.questions.open.some(({ hasEdits }) => hasEdits)}
    <Banner tone="warning" title="Edits that were made in the host's form are not in the App" />
  {/if}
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
