<script lang="ts">
  import type { Snippet } from "svelte";

  import Card from "./Card.svelte";

  interface Props {
    title: string;
    actions?: Snippet;
    children: Snippet;
  }

  let { title, actions, children }: Props = $props();
</script>

<Card>
  <div class="dy-row">
    <h2>{title}</h2>
    {@render actions?.()}
  </div>
  {@render children()}
</Card>

<style>
  h2 {
    flex: 1;
    font-size: var(--dy-text);
    font-weight: 620;
  }
</style>
