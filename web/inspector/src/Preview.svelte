<!-- @component What a user of a host would see: its questions, and the App or the result's text. -->
<script lang="ts">
  import { Button, Card, EmptyState, RailCard } from "dockyard-web-ui";

  import AppFrame from "./AppFrame.svelte";
  import { Hosting } from "./hosting.svelte";
  import Outcome from "./Outcome.svelte";
  import QuestionForms from "./QuestionForms.svelte";
  import { host } from "./settings.svelte";
  import { store } from "./store.svelte";

  const WIDTHS = { Desktop: undefined, Tablet: 768, Phone: 375 };

  let device = $state<keyof typeof WIDTHS>("Desktop");
  let hosting = $state.raw<Hosting>();
  const call = $derived(store.shown?.call);
  const wanted = $derived.by(() => {
    const { shown } = store;
    if (!host.apps || !shown?.uri) return undefined;
    return new Hosting(shown.uri, shown.call, shown.isRedrawn);
  });
  const asking = $derived(
    store.calls.filter(({ task, isAnsweredInApp }) => {
      const isAskedElsewhere = task && (isAnsweredInApp || store.tab === "Tasks");
      return !isAskedElsewhere;
    }),
  );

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
    {[call?.tool.name ?? store.shown?.uri, call?.fixture?.kind].filter(Boolean).join(" · ")}
  </span>
  {#if hosting && hosting.modes.length > 1}
    <select
      class="dy-control compact"
      aria-label="Display mode"
      bind:value={() => hosting!.mode, (mode) => (hosting!.wantedMode = mode)}
    >
      {#each hosting.modes as mode}<option>{mode}</option>{/each}
    </select>
  {/if}
  <div role="group" aria-label="Width">
    {#each Object.keys(WIDTHS) as (keyof typeof WIDTHS)[] as name}
      <Button
        small
        variant={name === device ? "plain" : "quiet"}
        aria-pressed={name === device}
        onclick={() => (device = name)}>{name}</Button
      >
    {/each}
  </div>
</div>

{#each asking as { questions, tool } (questions)}
  <QuestionForms {questions} asker={tool.name} />
{/each}

{#if hosting}
  {#key hosting}
    <AppFrame {hosting} width={WIDTHS[device]} isCurrent={hosting === wanted} />
  {/key}
{:else if call && !wanted}
  <RailCard title={store.shown?.uri ? "Without Apps" : "Result"}>
    <Outcome {call} />
  </RailCard>
{:else if !wanted}
  <div class="vacant">
    <Card>
      <EmptyState
        title={store.shown ? "Apps are off" : "Nothing to preview yet"}
        message={store.shown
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
