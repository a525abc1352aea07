<script lang="ts">
  import { Button, StatusChip, type Tone } from "dockyard-web-ui";

  import { catalog } from "./catalog.svelte";
  import { host, link } from "./settings.svelte";

  const OFFERS = { apps: "Apps", tasks: "Tasks", logging: "Logging" } as const;

  const { lists } = $derived(catalog);
  const connection = $derived.by((): [string, Tone] => {
    const { lost, server } = link;
    if (lost) return ["Disconnected", "danger"];
    if (server?.is_busy) return [server.is_up ? "Reloading" : "Starting", "info"];
    if (server?.is_up === false) {
      return server.is_own ? ["Server is down", "danger"] : ["Waiting for the server", "warning"];
    }
    if (catalog.latest.state.status === "error") return ["Not connected", "danger"];
    if (server?.is_behind) return ["Old code is serving", "warning"];
    return lists ? ["Connected", "success"] : ["Connecting", "neutral"];
  });
</script>

<div class="dy-row bar">
  <svg viewBox="0 0 32 32" width="32" height="32" aria-hidden="true">
    <rect width="32" height="32" rx="8" />
    <path d="M11 24V8h13M11 13l5-5M22 8v6M19 14h6v5h-6zM7 24h18" />
  </svg>
  <div class="server">
    <h1 class="one-line">{lists?.server.title ?? lists?.server.name ?? "Dockyard inspector"}</h1>
    <p class="dy-note one-line">
      {[lists?.server.version, "HTTP", lists?.version].filter(Boolean).join(" · ")}
    </p>
  </div>
  <span role="status"><StatusChip label={connection[0]} tone={connection[1]} /></span>
  <span class="spacer"></span>
  <div class="dy-row" role="group" aria-label="What the host offers">
    {#each Object.keys(OFFERS) as (keyof typeof OFFERS)[] as offer}
      <label>
        <input type="checkbox" bind:checked={host[offer]} onchange={catalog.load} />
        {OFFERS[offer]}
      </label>
    {/each}
    <label><input type="checkbox" bind:checked={host.fullscreen} />Fullscreen</label>
    <label title="Picture in picture"><input type="checkbox" bind:checked={host.pip} />PiP</label>
  </div>
  <select
    class="dy-control compact"
    aria-label="Protocol"
    bind:value={host.legacy}
    onchange={catalog.load}
  >
    <option value={false}>Newest</option>
    <option value={true}>2025-11-25</option>
  </select>
  <select class="dy-control compact" aria-label="Theme" bind:value={host.theme}>
    <option value="light">Light</option>
    <option value="dark">Dark</option>
  </select>
  <Button small onclick={catalog.load}>Refresh</Button>
</div>

<style>
  rect {
    fill: var(--dy-accent);
  }
  path {
    fill: none;
    stroke: var(--dy-on-accent);
    stroke-width: 1.75;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  .server {
    max-width: 16rem;
    line-height: 1.25;
  }
  h1 {
    font-size: var(--dy-text-lg);
    font-weight: 620;
  }
  p {
    font-size: var(--dy-text-xs);
  }
  [role="group"] {
    gap: 0.625rem;
    margin-right: var(--dy-space-1);
  }
  label {
    display: flex;
    align-items: center;
    gap: var(--dy-space-1);
    font-size: var(--dy-text-sm);
    cursor: pointer;
  }
  input {
    margin: 0;
    accent-color: var(--dy-accent);
  }
</style>
