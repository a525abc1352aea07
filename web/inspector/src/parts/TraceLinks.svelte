<!-- @component Buttons that show one call's trace in each of the two logs. -->
<script lang="ts">
  import { Button } from "dockyard-web-ui";

  import { showTrace } from "../settings.svelte";

  let { trace }: { trace: string } = $props();
</script>

<span>
  {#each ["Events", "RPC"] as const as tab}
    <Button small variant="quiet" onclick={() => showTrace(tab, trace)}>In {tab}</Button>
  {/each}
</span>
