<!-- @component Text arguments, a button, and what the server answers: for prompts and resources. -->
<script lang="ts">
  import { ActionBar, Button, PageState, RailCard, SchemaForm } from "dockyard-web-ui";
  import type { Snippet } from "svelte";

  import type { Json } from "./backend";
  import { inRounds, Questions } from "./call.svelte";
  import QuestionForms from "./QuestionForms.svelte";
  import { Remote } from "./remote.svelte";
  import { inSession } from "./session";

  interface Props {
    entry: Json;
    parameters: Json[];
    verb: string;
    method: string;
    params: (values: Json) => Json;
    ready: Snippet<[Json]>;
  }

  let { entry, parameters, verb, method, params, ready }: Props = $props();

  const answer = new Remote<Json>();
  const questions = new Questions();
  let form = $state<SchemaForm>();
  let value = $state<unknown>();
  let hasAsked = $state(false);
  const schema = $derived({
    type: "object",
    properties: Object.fromEntries(
      parameters.map(({ name, description }) => [name, { type: "string", description }]),
    ),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  });

  function ask() {
    if (form && !form.reportValidity()) return;
    const given = params($state.snapshot(value) ?? {});
    hasAsked = true;
    answer.load(() =>
      inSession((session) => {
        session.onrequest = (message) => questions.ask(String(message.id), message);
        return inRounds((round) => session.request(method, { ...given, ...round }), questions.ask);
      }),
    );
  }
</script>

<RailCard title={entry.title ?? entry.name}>
  {#if entry.description}<p class="dy-note">{entry.description}</p>{/if}
  {#if parameters.length}<SchemaForm bind:this={form} {schema} bind:value />{/if}
  <ActionBar status={entry.mimeType}>
    <Button variant="primary" onclick={ask}>{verb}</Button>
  </ActionBar>
</RailCard>
<QuestionForms {questions} asker={entry.name} />
{#if hasAsked}
  <RailCard title="Result"><PageState state={answer.state} onretry={ask} {ready} /></RailCard>
{/if}
