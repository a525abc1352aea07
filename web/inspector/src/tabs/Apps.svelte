<script lang="ts">
  import { RESOURCE_MIME_TYPE } from "@modelcontextprotocol/ext-apps/app-bridge";
  import { ActionBar, Button, RailCard } from "dockyard-web-ui";

  import type { Json } from "../backend";
  import { appOf, catalog } from "../catalog.svelte";
  import Listing from "../parts/Listing.svelte";
  import { preview } from "../preview.svelte";

  const rows = $derived(catalog.lists?.resources.filter(({ uri }) => /^ui:/.test(uri)) ?? []);

  function factsOf({ uri, mimeType, _meta }: Json): Record<string, string[] | undefined> {
    const { csp = {}, permissions = {}, availableDisplayModes, domain } = _meta?.ui ?? {};
    return {
      Type: [mimeType],
      Tools: catalog.tools.filter((tool) => appOf(tool) === uri).map(({ name }) => name),
      "Display modes": availableDisplayModes ?? ["As the App declares"],
      "Connects to": csp.connectDomains,
      "Loads from": csp.resourceDomains,
      Frames: csp.frameDomains,
      Permissions: Object.keys(permissions),
      Domain: domain && [domain],
    };
  }
</script>

<Listing noun="Apps" {rows} nameOf={(row) => row.uri}>
  {#snippet details(app)}
    <RailCard title={app.title ?? app.name}>
      <dl>
        {#each Object.entries(factsOf(app)) as [name, values]}
          <dt class="dy-note">{name}</dt>
          <dd>{values?.join(", ") || "None"}</dd>
        {/each}
      </dl>
      {#if app.mimeType === RESOURCE_MIME_TYPE}
        <ActionBar status="It opens with the latest call, or a fixture. No handler runs.">
          <Button variant="primary" onclick={() => preview.openApp(app.uri)}>Open</Button>
        </ActionBar>
      {/if}
    </RailCard>
  {/snippet}
</Listing>

<style>
  dl {
    display: grid;
    grid-template-columns: max-content 1fr;
    gap: var(--dy-space-2) var(--dy-space-5);
    font-size: var(--dy-text-sm);
  }
</style>
