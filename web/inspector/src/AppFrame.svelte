<script lang="ts">
  import { Card, ErrorState, LoadingState, RailCard, Timeline } from "dockyard-web-ui";
  import { onMount } from "svelte";

  import type { Hosting } from "./hosting.svelte";

  interface Props {
    hosting: Hosting;
    width?: number;
    /** False while the App is being torn down. */
    isCurrent: boolean;
  }

  let { hosting, width, isCurrent }: Props = $props();

  const UNREPORTED_HEIGHT = 320;
  let frame: HTMLIFrameElement;
  let room = $state({ width: 0, height: 0 });

  $effect(() => hosting.describe(room.width, room.height, width !== undefined && width < 500));
  onMount(() => void hosting.start(frame));
</script>

{#if hosting.faults.length}
  <Card>
    <div data-app-faults>
      <ErrorState
        title={hosting.phase === "failed" ? "The App did not start" : "The App has a fault"}
        message={hosting.faults.join("\n\n")}
      />
    </div>
  </Card>
{:else if hosting.phase === "loading"}
  <LoadingState message="Starting the App" />
{/if}

<div class={["stage", hosting.mode]}>
  <iframe
    bind:this={frame}
    bind:clientWidth={room.width}
    bind:clientHeight={room.height}
    title="App"
    sandbox="allow-scripts allow-same-origin"
    class={{ bordered: hosting.meta.prefersBorder !== false }}
    data-phase={isCurrent ? hosting.phase : "leaving"}
    data-call={hosting.call?.isRunning ? "running" : "ended"}
    data-fixture={hosting.call?.fixture?.path}
    style:width={width && hosting.mode !== "pip" ? `${width}px` : undefined}
    style:--reported="{hosting.height ?? UNREPORTED_HEIGHT}px"
  ></iframe>
</div>

{#if hosting.requests.length}
  <RailCard title="The App asked the host to">
    <Timeline label="The App's requests" entries={hosting.requests} />
  </RailCard>
{/if}

<style>
  .stage {
    overflow-x: auto;
    padding: 1px;
  }
  iframe {
    display: block;
    width: 100%;
    height: var(--reported);
    margin: 0 auto;
    border: none;
  }
  .bordered {
    border-radius: var(--dy-radius);
    box-shadow: 0 0 0 1px var(--dy-line);
  }
  .fullscreen {
    flex: 1 0 20rem;
  }
  .fullscreen iframe {
    height: 100%;
  }
  .pip {
    width: min(100%, 24rem);
    margin: auto 0 0 auto;
  }
  .pip iframe {
    height: 18rem;
  }
</style>
