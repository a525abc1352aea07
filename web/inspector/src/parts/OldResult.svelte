<!-- @component Says that a result is older than the server that runs now. -->
<script lang="ts">
  import { Button } from "dockyard-web-ui";

  import { single } from "../display";
  import { link } from "../settings.svelte";
  import Banner from "./Banner.svelte";

  let { onagain }: { onagain?: () => void } = $props();

  const title = $derived(
    link.server?.is_own
      ? "This result is older than the code"
      : "The server has restarted since this result",
  );
</script>

{#if !link.server?.is_busy}
  <Banner tone="warning" {title}>
    {#snippet action()}
      {#if onagain}<Button small onclick={single(onagain)}>Call again</Button>{/if}
    {/snippet}
  </Banner>
{/if}
