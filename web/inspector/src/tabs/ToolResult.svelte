<script lang="ts">
  import {
    ActionBar,
    Button,
    formatValue,
    JsonInspector,
    RailCard,
    StatusChip,
  } from "dockyard-web-ui";

  import { messageOf, post, type Json } from "../backend";
  import type { Call } from "../call.svelte";
  import { MILLISECONDS, toneOf } from "../display";
  import Outcome from "../Outcome.svelte";
  import { link } from "../settings.svelte";
  import { fixturesOf } from "../store.svelte";

  let { call }: { call: Call } = $props();

  const KINDS = ["happy", "empty", "error", "permission", "slow", "large"];
  const SLOW_MS = 2000;

  const { isError, structuredContent, content, _meta } = $derived<Json>(call.result ?? {});
  const status = $derived(call.isRunning ? "running" : call.result && !isError ? "ok" : "error");
  const errorKind = $derived(_meta?.["dockyard/error"] ?? "error");
  let kind = $derived(isError ? errorKind : "happy");
  let hasRun = false;
  let note = $state<string>();
  /** The kind whose file the operator has been warned is about to be replaced. */
  let warnedOf = $state<string>();

  function outcome(): Json {
    if (isError) {
      const message = content?.map((block: Json) => block.text ?? "").join("\n");
      return { error: { kind: errorKind, message } };
    }
    const output = _meta?.["dockyard/wrapped"] ? structuredContent.result : structuredContent;
    return { output_override: output };
  }

  function refuseRounded(key: string, value: unknown): unknown {
    if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
    throw new Error(`Not saved: "${key}" is above 2^53, so this page may have rounded it.`);
  }

  async function save() {
    try {
      const own = (await fixturesOf(call.tool)).find((f) => f.kind === kind && !f.is_generated);
      if (own && warnedOf !== kind) {
        [warnedOf, note] = [kind, `${own.path} exists.`];
        return;
      }
      const delay = kind === "slow" && { delay_ms: SLOW_MS };
      const fixture = { input: call.input, ...outcome(), ...delay };
      JSON.stringify(fixture, refuseRounded);
      const isLive = !isError && structuredContent === undefined;
      const caveat = isLive ? ". A fixture holds no text result, so it runs the handler." : "";
      const body = { tool: call.tool.name, kind, content: fixture, replace: Boolean(own) };
      [warnedOf, note] = [undefined, `Saved ${await post("save", body)}${caveat}`];
    } catch (error) {
      note = messageOf(error);
    }
  }

  // Below a long form, a new result would be out of sight.
  function reveal(card: HTMLElement) {
    if (call.isRunning) hasRun = true;
    else if (hasRun) card.scrollIntoView({ block: "nearest" });
  }
</script>

<div role="group" aria-label="Last call" {@attach reveal}>
  <RailCard title={call.fixture ? `Last call: the ${call.fixture.kind} fixture` : "Last call"}>
    {#snippet actions()}
      {#if call.isRunning}
        <Button small onclick={call.cancel}>Cancel</Button>
      {:else}
        <span class="dy-note">{formatValue(call.milliseconds, MILLISECONDS)}</span>
      {/if}
      <StatusChip label={status} tone={toneOf(status)} />
    {/snippet}
    {#if call.result}
      <div class="sides">
        <section class="dy-stack" aria-label="The model reads">
          <h3 class="dy-label">The model reads</h3>
          <Outcome {call} />
        </section>
        <section class="dy-stack" aria-label="The App gets">
          <h3 class="dy-label">The App gets</h3>
          {#if structuredContent === undefined}
            <p class="dy-note">No structured content.</p>
          {:else}
            <JsonInspector value={structuredContent} name="structuredContent" depth={1} />
          {/if}
          {#if _meta}<JsonInspector value={_meta} name="_meta" depth={0} />{/if}
        </section>
      </div>
    {:else}
      <Outcome {call} />
    {/if}
    {#if call.notes.length}<pre class="plain-text">{call.notes.join("\n")}</pre>{/if}
    {#if call.result && link.about?.project}
      <ActionBar status={note}>
        <select class="dy-control compact" aria-label="Fixture kind" bind:value={kind}>
          {#each KINDS as option}<option>{option}</option>{/each}
        </select>
        <Button small variant={warnedOf === kind ? "danger" : "plain"} onclick={save}>
          {warnedOf === kind ? "Replace it" : "Save as fixture"}
        </Button>
      </ActionBar>
    {/if}
  </RailCard>
</div>

<style>
  .sides {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(14rem, 1fr));
    gap: var(--dy-space-4);
  }
  section {
    gap: var(--dy-space-2);
  }
</style>
