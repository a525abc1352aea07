<!-- @component The control for one value. A blank one gives `undefined`. -->
<script lang="ts">
  import type { HTMLAttributes } from "svelte/elements";

  import { choicesOf, type Schema } from "./schema";

  interface Props extends Pick<
    HTMLAttributes<HTMLElement>,
    "id" | "aria-label" | "aria-describedby"
  > {
    schema: Schema;
    value: unknown;
    required?: boolean;
    disabled?: boolean;
  }

  let { schema, value = $bindable(), required = false, ...rest }: Props = $props();

  const TYPES: Record<string, string> = { date: "date", email: "email", uri: "url" };
  const LONGEST_ONE_LINER = 200;
  const choices = $derived(choicesOf(schema));
  const text = $derived({
    class: "dy-control",
    required,
    minlength: schema.minLength,
    maxlength: schema.maxLength,
    ...rest,
  });
  const getText = () => (value ?? "") as string;
  const setText = (typed: string) => (value = typed || undefined);

  // What is typed stays as it is for as long as it stands for `value`, even if it is not JSON yet.
  let typed = $state.raw<{ text: string; means: string | undefined }>();
  const json = $derived(JSON.stringify(value));

  function readJson({ currentTarget: field }: { currentTarget: HTMLTextAreaElement }) {
    let parsed: unknown;
    try {
      parsed = field.value.trim() ? JSON.parse(field.value) : undefined;
      field.setCustomValidity("");
    } catch {
      field.setCustomValidity("This is not JSON.");
    }
    typed = { text: field.value, means: JSON.stringify(parsed) };
    value = parsed;
  }
</script>

{#if choices}
  <select
    class="dy-control"
    {required}
    {...rest}
    onchange={({ currentTarget }) => (value = choices[currentTarget.selectedIndex - 1]?.value)}
  >
    <option value="">{required ? "Choose…" : "Not set"}</option>
    {#each choices as choice, index}
      <option value={index} selected={choice.value === value}>{choice.label}</option>
    {/each}
  </select>
{:else if schema.type === "boolean"}
  <input type="checkbox" {...rest} bind:checked={() => value === true, (on) => (value = on)} />
{:else if schema.type === "number" || schema.type === "integer"}
  <input
    class="dy-control"
    type="number"
    step={schema.type === "integer" ? 1 : "any"}
    min={schema.minimum}
    max={schema.maximum}
    {required}
    {...rest}
    bind:value={() => value as number | null, (number) => (value = number ?? undefined)}
  />
{:else if schema.type !== "string"}
  <textarea
    {...text}
    class="dy-control json"
    placeholder="JSON"
    spellcheck="false"
    value={typed && typed.means === json ? typed.text : json}
    oninput={readJson}></textarea>
{:else if (schema.maxLength ?? 0) > LONGEST_ONE_LINER}
  <textarea {...text} rows="2" bind:value={getText, setText}></textarea>
{:else}
  <input {...text} type={TYPES[schema.format ?? ""] ?? "text"} bind:value={getText, setText} />
{/if}

<style>
  textarea {
    display: block;
  }
  .json {
    font-family: var(--dy-font-mono);
    font-size: var(--dy-text-sm);
  }
  [type="checkbox"] {
    width: 1.125rem;
    height: 1.125rem;
    margin: 0;
    vertical-align: text-bottom;
    accent-color: var(--dy-accent);
  }
</style>
