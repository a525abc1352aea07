<!-- @component Buttons that show one call's trace in each of the two logs. -->
<script lang="ts">
  import { Button } from "dockyard-web-ui";

  import { traffic } from "../logs/traffic.svelte";
  import { filters, place } from "../settings.svelte";

  let { trace }: { trace: string } = $props();

  function show(tab: "Events" | "RPC") {
    // An App's many messages would bury the call's own.
    const isCall = traffic.entries.some((row) => row.trace === trace && row.peer === "server");
    filters[tab] = { query: trace, chosen: tab === "RPC" && isCall ? { peer: "server" } : {} };
    place.tab = tab;
  }
</script>

<span>
  {#each ["Events", "RPC"] as const as tab}
    <Button small variant="quiet" onclick={() => show(tab)}>In {tab}</Button>
  {/each}
</span>
