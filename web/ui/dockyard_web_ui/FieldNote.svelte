<!-- @component The line under a field: its problem, or else its rules. -->
<script lang="ts">
  import type { Field } from "./field";
  import { hintFor } from "./rules";

  let { id, field }: { id: string; field: Field } = $props();

  const problem = $derived(field.showsProblem ? field.problem : undefined);
  const note = $derived(problem ?? hintFor(field.arm));
</script>

<p {id} class={["dy-note rules", { "dy-problem": problem }]} hidden={!note}>{note}</p>

<style>
  p {
    margin-top: 2px;
    font-size: var(--dy-text-xs);
  }
</style>
