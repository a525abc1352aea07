<script lang="ts">
  import type { Snippet } from "svelte";

  interface Filter {
    key: string;
    label: string;
    options: readonly string[];
  }

  interface Props {
    /** The search field's name and placeholder. */
    label?: string;
    query?: string;
    filters?: readonly Filter[];
    /** The chosen option of each filter that has one. */
    chosen?: Record<string, string>;
    children?: Snippet;
  }

  let {
    label = "Search",
    query = $bindable(""),
    filters = [],
    chosen = $bindable({}),
    children,
  }: Props = $props();

  function choose(key: string, option: string) {
    const { [key]: _, ...others } = chosen;
    chosen = option ? { ...others, [key]: option } : others;
  }
</script>

<div class="dy-row" role="search" aria-label={label}>
  <input
    class="dy-control"
    type="search"
    aria-label={label}
    placeholder={label}
    bind:value={query}
  />
  {#each filters as filter}
    <select
      class="dy-control"
      aria-label={filter.label}
      value={Object.hasOwn(chosen, filter.key) ? chosen[filter.key] : ""}
      onchange={(event) => choose(filter.key, event.currentTarget.value)}
    >
      <option value="">{filter.label}: all</option>
      {#each filter.options as option}<option>{option}</option>{/each}
    </select>
  {/each}
  {@render children?.()}
</div>

<style>
  input {
    flex: 1 1 10rem;
  }
  select {
    width: auto;
    max-width: 100%;
  }
</style>
