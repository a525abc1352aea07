<script lang="ts">
  import Content from "../Content.svelte";
  import Fetcher from "../Fetcher.svelte";
  import Listing from "../Listing.svelte";
  import { store } from "../store.svelte";
  import { expand, variablesOf } from "../template";
</script>

<Listing
  noun="resources"
  rows={store.catalog.data?.resources ?? []}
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
