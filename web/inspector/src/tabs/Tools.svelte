<script lang="ts">
  import { calls } from "../calls/calls.svelte";
  import { catalog } from "../catalog.svelte";
  import Listing from "../parts/Listing.svelte";
  import ToolForm from "./ToolForm.svelte";
  import ToolResult from "./ToolResult.svelte";
</script>

<Listing noun="tools" rows={catalog.tools}>
  {#snippet details(tool)}
    {const call = $derived(calls.made.find((each) => each.tool.name === tool.name))}
    <ToolForm {tool} />
    {#if call}{#key call}<ToolResult {call} />{/key}{/if}
  {/snippet}
</Listing>
