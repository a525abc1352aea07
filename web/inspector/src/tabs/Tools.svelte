<script lang="ts">
  import Listing from "../Listing.svelte";
  import { store } from "../store.svelte";
  import ToolForm from "./ToolForm.svelte";
  import ToolResult from "./ToolResult.svelte";
</script>

<Listing noun="tools" rows={store.tools} bind:chosen={store.toolName}>
  {#snippet details(tool)}
    {const call = $derived(store.calls.find((each) => each.tool.name === tool.name))}
    <ToolForm {tool} />
    {#if call}{#key call}<ToolResult {call} />{/key}{/if}
  {/snippet}
</Listing>
