<!-- @component A line or two that the operator should see before going on. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    tone: "info" | "warning" | "danger";
    title: string;
    message?: string;
    action?: Snippet;
    children?: Snippet;
  }

  let { tone, title, message, action, children }: Props = $props();
</script>

<div class="banner" data-dy-tone={tone}>
  <div class="top">
    <div role={tone === "danger" ? "alert" : "status"}>
      <p class="title">{title}</p>
      {#if message}<p>{message}</p>{/if}
    </div>
    {@render action?.()}
  </div>
  {@render children?.()}
</div>

<style>
  .banner {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: var(--dy-space-2);
    padding: var(--dy-space-2) var(--dy-space-3);
    border-left: 3px solid var(--dy-tone);
    border-radius: var(--dy-radius-sm);
    background: var(--dy-tone-soft);
    font-size: var(--dy-text-sm);
  }
  .top {
    display: grid;
    grid-template-columns: 1fr max-content;
    gap: var(--dy-space-3);
    align-items: center;
  }
  p {
    max-height: 12rem;
    overflow: auto;
    white-space: pre-line;
  }
  .title {
    color: var(--dy-tone);
    font-weight: 620;
  }
</style>
