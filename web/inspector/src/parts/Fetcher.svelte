<!-- @component Text arguments, a button, and what the server answers: for prompts and resources. -->
<script lang="ts">
  import { ActionBar, Button, PageState, RailCard, SchemaForm } from "dockyard-web-ui";
  import type { Snippet } from "svelte";

  import type { Json } from "../backend";
  import { Reading, readings } from "../calls/reading.svelte";
  import { revealOn, single } from "../display";
  import { draftOf } from "../kept.svelte";
  import Crash from "./Crash.svelte";
  import OldResult from "./OldResult.svelte";
  import QuestionForms from "./QuestionForms.svelte";
  import TraceLinks from "./TraceLinks.svelte";

  interface Props {
    entry: Json;
    parameters: Json[];
    verb: string;
    method: string;
    params: (values: Json) => Json;
    ready: Snippet<[Json]>;
  }

  let { entry, parameters, verb, method, params, ready }: Props = $props();

  const name = $derived(`${method} ${entry.uri ?? entry.uriTemplate ?? entry.name}`);
  const draft = $derived(draftOf(name));
  const reading = $derived(readings.get(name));

  const reveal = revealOn(() => reading?.answer.state);

  $effect.pre(() => {
    const fields = parameters.map(({ name, description }) => [
      name,
      { type: "string", description },
    ]);
    const required = parameters.filter(({ required }) => required).map(({ name }) => name);
    draft.schema = { type: "object", properties: Object.fromEntries(fields), required };
  });

  function ask() {
    const values = draft.submit();
    if (values !== undefined) readings.set(name, new Reading(method, params(values as Json)));
  }
</script>

<RailCard title={entry.title ?? entry.name}>
  {#if entry.description}<p class="dy-note">{entry.description}</p>{/if}
  {#if parameters.length}<SchemaForm {draft} onsubmit={ask} />{/if}
  <ActionBar status={entry.mimeType}>
    <Button variant="primary" onclick={single(ask)}>{verb}</Button>
  </ActionBar>
</RailCard>
{#if reading}
  <QuestionForms questions={reading.questions.open} asker={entry.name} />
  <div {@attach reveal}>
    <RailCard title="Result">
      {#snippet actions()}<TraceLinks trace={reading.trace} />{/snippet}
      {#if reading.isOld}<OldResult onagain={ask} />{/if}
      <Crash trace={reading.trace} />
      <PageState state={reading.answer.state} onretry={ask} {ready} />
    </RailCard>
  </div>
{/if}
