<script lang="ts">
  import { StatusChip } from "dockyard-web-ui";

  import { catalog } from "../catalog.svelte";
  import Content from "../parts/Content.svelte";
  import Fetcher from "../parts/Fetcher.svelte";
  import Listing from "../parts/Listing.svelte";
</script>

<Listing noun="prompts" rows={catalog.lists?.prompts ?? []}>
  {#snippet details(entry)}
    <Fetcher
      {entry}
      parameters={entry.arguments ?? []}
      verb="Render"
      method="prompts/get"
      params={(values) => ({ name: entry.name, arguments: values })}
    >
      {#snippet ready({ messages })}
        {#each messages as { role, content }}
          <div><StatusChip label={role} tone={role === "user" ? "info" : "accent"} /></div>
          <Content block={content} />
        {:else}
          <p class="dy-note">No messages.</p>
        {/each}
      {/snippet}
    </Fetcher>
  {/snippet}
</Listing>
