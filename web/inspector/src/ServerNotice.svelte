<!-- @component Says so when the server is gone, or does not run the code that is in the files. -->
<script lang="ts">
  import { Button } from "dockyard-web-ui";

  import { post } from "./backend";
  import { catalog } from "./catalog.svelte";
  import { single, timeOf } from "./display";
  import Banner from "./parts/Banner.svelte";
  import Location from "./parts/Location.svelte";
  import { link } from "./settings.svelte";

  const MOST_SETBACKS = 3;

  const { server, lost } = $derived(link);
  const { state: listing } = $derived(catalog.latest);
  const death = $derived(server?.death ? `At ${timeOf(server.died_at)} ${server.death}` : undefined);
  let dismissed = $state<string>();
</script>

{#snippet restart()}
  <Button small disabled={server?.is_busy} onclick={single(() => post("restart"))}>Restart</Button>
{/snippet}

{#snippet setbacks()}
  {#each server?.setbacks.slice(0, MOST_SETBACKS) ?? [] as { message, path, line }}
    <div>
      {#if path}<Location {path} {line} />{/if}
      <p>{message}</p>
    </div>
  {/each}
{/snippet}

{#if lost}
  <Banner tone="danger" title="No connection" message={lost} />
{:else if server?.is_own && !server.is_up}
  <Banner tone="danger" title="The server is down" message={death} action={restart}>
    {@render setbacks()}
  </Banner>
{:else if server?.is_behind && server.setbacks.length}
  <Banner tone="warning" title="Old code is serving" message="The latest save cannot be used.">
    {@render setbacks()}
  </Banner>
{:else if server?.is_behind}
  <Banner
    tone="warning"
    title="Old code is serving"
    message="Files have changed since the server started. `dockyard dev` reloads at each save."
    action={restart}
  />
{:else if catalog.lists && listing.status === "error"}
  <Banner tone="danger" title="The server cannot be reached" message={listing.message} />
{:else if death && death !== dismissed}
  <Banner tone="warning" title="The server has been started again" message={death}>
    {#snippet action()}
      <Button small onclick={() => (dismissed = death)}>Hide</Button>
    {/snippet}
  </Banner>
{/if}
