<script lang="ts">
  import { catalog } from "../catalog.svelte";
  import Content from "../parts/Content.svelte";
  import Fetcher from "../parts/Fetcher.svelte";
  import Listing from "../parts/Listing.svelte";
  import { expand, variablesOf } from "../template";
</script>

<Listing
  noun="resources"
  rows={catalog.lists?.resources ?? []}
  nameOf={(row) => row.uri ?? row.uriTemplate}
>
  {#snippet details(entry)}
    <Fetcher
      {entry}
      parameters={variablesOf(entry.uriTemplate ?? "")}
      verb="Read"
      method="resources/read"
      params={(values) => ({ uri: entry.uri ?? expand(entry.uriTemplate, values) })}
    >
      {#snippet ready({ contents })}
        {#each contents as block}
          <p class="dy-note mono">{block.uri}</p>
          <Content {block} />
        {:else}
          <p class="dy-note">No contents.</p>
        {/each}
      {/snippet}
    </Fetcher>
  {/snippet}
</Listing>
