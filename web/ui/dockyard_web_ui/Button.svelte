<script lang="ts">
  import type { HTMLButtonAttributes } from "svelte/elements";

  interface Props extends HTMLButtonAttributes {
    variant?: "plain" | "primary" | "danger" | "quiet";
    small?: boolean;
  }

  let { variant = "plain", small = false, children, ...rest }: Props = $props();
</script>

<button type="button" {...rest} class={[variant, { small }, rest.class]}>
  {@render children?.()}
</button>

<style>
  button {
    min-height: 2.125rem;
    padding: 0 var(--dy-space-4);
    border: 1px solid var(--dy-line);
    border-radius: var(--dy-radius-sm);
    background: var(--dy-surface);
    color: var(--dy-ink);
    box-shadow: var(--dy-shadow);
    font: inherit;
    font-weight: 550;
    overflow-wrap: normal;
    cursor: pointer;
  }
  button:hover:enabled {
    border-color: var(--dy-line-strong);
  }
  button:disabled {
    opacity: 0.5;
    cursor: default;
  }
  .small {
    min-height: 1.75rem;
    padding: 0 0.625rem;
    font-size: var(--dy-text-sm);
  }
  .primary {
    border-color: transparent;
    background: var(--dy-accent);
    color: var(--dy-on-accent);
  }
  .danger {
    color: var(--dy-danger);
  }
  .quiet {
    border-color: transparent;
    background: none;
    color: var(--dy-accent);
    box-shadow: none;
  }
</style>
