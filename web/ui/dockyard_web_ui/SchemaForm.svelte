<!-- @component A form for a JSON Schema: nested objects, lists, unions and enums. -->
<script lang="ts">
  import { startingValue, type Schema } from "./schema";
  import SchemaField from "./SchemaField.svelte";

  interface Props {
    schema: Schema;
    /** What is filled in so far. While it is undefined, the form fills in the schema's defaults. */
    value?: unknown;
    disabled?: boolean;
  }

  let { schema, value = $bindable(), disabled = false }: Props = $props();

  let form: HTMLFormElement;

  $effect.pre(() => {
    if (value === undefined && schema.properties) value = startingValue(schema);
  });

  /** Whether the controls are satisfied. If not, the browser points at the first that is not. */
  export function reportValidity(): boolean {
    return form.reportValidity();
  }
</script>

<!-- A host's sandbox may forbid submitting, so the form has no button of its own. -->
<form bind:this={form} onsubmit={(event) => event.preventDefault()}>
  <fieldset class="dy-stack" {disabled}>
    <SchemaField
      {schema}
      root={schema}
      {value}
      required
      onchange={(changed) => (value = changed)}
    />
  </fieldset>
</form>
