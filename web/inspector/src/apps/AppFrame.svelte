<script lang="ts">
  import { LoadingState, RailCard, Timeline } from "dockyard-web-ui";
  import { onMount } from "svelte";

  import Banner from "../parts/Banner.svelte";
  import Crash from "../parts/Crash.svelte";
  import Location from "../parts/Location.svelte";
  import type { Hosting } from "./hosting.svelte";

  interface Props {
    hosting: Hosting;
    /** Without one, the frame takes the room that there is. */
    width?: number;
    /** False while the App is being torn down. */
    isCurrent: boolean;
  }

  let { hosting, width, isCurrent }: Props = $props();

  const UNREPORTED_HEIGHT = 320;
  let frame: HTMLIFrameElement;
  let room = $state({ width: 0, height: 0 });
  let stageWidth = $state(0);
  const fixed = $derived(hosting.mode === "pip" ? undefined : width);
  const scale = $derived(fixed && stageWidth ? Math.min(stageWidth / fixed, 1) : 1);

  $effect(() => hosting.describe(room.width, room.height, width !== undefined && width < 500));
  onMount(() => void hosting.start(frame));
</script>

{#if hosting.faults.length}
  {const title = $derived(
    hosting.phase === "failed" ? "The App did not start" : "The App has a fault",
  )}
  <div class="dy-stack" data-app-faults>
    {#each hosting.faults as { message, place } (message)}
      <Banner tone="danger" {title} {message}>
        {#if place}<Location {...place} />{/if}
      </Banner>
    {/each}
  </div>
{:else if hosting.phase === "loading"}
  <LoadingState message="Starting the App" />
{/if}

<div
  class={["stage", hosting.mode, { bordered: hosting.meta.prefersBorder !== false }]}
  style:--fixed={fixed && `${fixed}px`}
  style:--scale={scale}
  style:--reported="{hosting.height ?? UNREPORTED_HEIGHT}px"
  bind:clientWidth={stageWidth}
>
  <iframe
    bind:this={frame}
    bind:clientWidth={room.width}
    bind:clientHeight={room.height}
    title="App"
    sandbox="allow-scripts allow-same-origin"
    data-phase={isCurrent ? hosting.phase : "leaving"}
    data-call={hosting.call?.isRunning ? "running" : "ended"}
    data-fixture={hosting.call?.fixture?.path}
  ></iframe>
</div>

{#if scale < 1}<p class="dy-note">{fixed} px wide, drawn at {Math.round(scale * 100)}%.</p>{/if}
<!-- These are below the frame, so that it does not move under the pointer. -->
{#if hosting.standIn}
  <Banner tone="info" title="The server did not get that call" message={hosting.standIn} />
{/if}
{#if hosting.ownCalls[0]}<Crash trace={hosting.ownCalls[0].trace} />{/if}

{#if hosting.requests.length}
  <RailCard title="The App asked the host to">
    <Timeline label="The App's requests" entries={hosting.requests} />
  </RailCard>
{/if}

<style>
  .stage {
    position: relative;
    align-self: center;
    width: min(100%, var(--fixed, 100%));
    height: calc(var(--reported) * var(--scale));
    overflow: clip;
  }
  iframe {
    position: absolute;
    width: var(--fixed, 100%);
    height: calc(100% / var(--scale));
    border: none;
    transform-origin: 0 0;
    scale: var(--scale);
  }
  .bordered {
    border-radius: var(--dy-radius);
    box-shadow: 0 0 0 1px var(--dy-line);
  }
  .fullscreen {
    flex: 1 0 20rem;
  }
  .pip {
    align-self: end;
    width: min(100%, 24rem);
    height: 18rem;
    margin-top: auto;
  }
</style>
