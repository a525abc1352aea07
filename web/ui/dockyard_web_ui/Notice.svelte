<script lang="ts">
  import type { Snippet } from "svelte";

  import Icon, { type IconName } from "./Icon.svelte";
  import type { Tone } from "./types";

  interface Props {
    icon: IconName;
    tone: Tone;
    role: "status" | "alert";
    title: string;
    message?: string;
    children?: Snippet;
  }

  let { icon, tone, role, title, message, children }: Props = $props();
</script>

<div class="notice" data-dy-tone={tone}>
  <span class="badge"><Icon name={icon} size={20} /></span>
  <div {role}>
    <p class="title">{title}</p>
    {#if message}<p class="message">{message}</p>{/if}
  </div>
  {@render children?.()}
</div>

<style>
  .notice {
    display: grid;
    justify-items: center;
    gap: var(--dy-space-3);
    padding: var(--dy-space-5) var(--dy-space-2);
    text-align: center;
  }
  .badge {
    display: grid;
    padding: 0.625rem;
    border-radius: 50%;
    background: var(--dy-tone-soft);
    color: var(--dy-tone);
  }
  .title {
    font-weight: 600;
  }
  .message {
    max-width: 30rem;
    margin-top: 2px;
    color: var(--dy-muted);
    white-space: pre-line;
  }
</style>
