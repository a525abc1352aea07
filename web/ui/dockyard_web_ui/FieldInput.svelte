<!-- @component The control for one field of a `Draft`, with its rules or its problem below it. -->
<script lang="ts" module>
  import type { HTMLAttributes } from "svelte/elements";

  import type { Sends } from "./field";

  export interface ControlProps extends Pick<
    HTMLAttributes<HTMLElement>,
    "id" | "aria-label" | "aria-describedby"
  > {
    disabled?: boolean;
  }

  export const SENDS: Record<Sends, string> = {
    value: "Value",
    default: "Default",
    empty: "Empty text",
    null: "Null",
    omitted: "Left out",
  };
</script>

<script lang="ts">
  import { entryOf, type Field } from "./field";
  import FieldNote from "./FieldNote.svelte";
  import { isSame, textOf } from "./schema";

  interface Props extends ControlProps {
    field: Field;
    /** Leave out the line below, to draw it elsewhere. */
    bare?: boolean;
  }

  let { field, bare = false, ...rest }: Props = $props();

  const noteId = $props.id();
  const { control, text, sends, choices, value, problem } = $derived(field);
  const placeholder = $derived.by(() => {
    const { default: fallback } = field.schema;
    if (sends === "value" || sends === "default") return control === "json" ? "JSON" : undefined;
    const isKnown = sends === "omitted" && fallback != null;
    if (!isKnown) return SENDS[sends];
    return `Left out, so ${field.offers.includes("default") ? textOf(fallback) : "its default"} applies`;
  });
  const shared = $derived({
    "aria-label": rest.id ? undefined : field.label,
    ...rest,
    "aria-invalid": Boolean(problem) && field.showsProblem,
    "aria-describedby":
      [rest["aria-describedby"], bare ? "" : noteId].join(" ").trim() || undefined,
  });
  const chosen = $derived(
    sends === "null" ? -1 : choices.findIndex((choice) => isSame(choice.value, value)),
  );

  // So that a `<form>` of the caller's own refuses it too.
  const reportsProblem = (element: { setCustomValidity(message: string): void }) =>
    element.setCustomValidity(problem ?? "");

  function type({ currentTarget: { value: typed } }: { currentTarget: { value: string } }) {
    // A textarea gives every line break as \n, which would change the lines that nobody edited.
    const hasCrlf = text.includes("\r\n") && !/(^|[^\r])\n/.test(text);
    field.enter({ text: hasCrlf ? typed.replaceAll("\n", "\r\n") : typed });
  }

  function choose({ currentTarget }: { currentTarget: HTMLSelectElement }) {
    const choice = choices[currentTarget.selectedIndex - 1];
    field.enter(choice ? entryOf(choice.value) : { text: "" });
  }
</script>

{#if control === "choice"}
  <select class="dy-control" {...shared} value={chosen} onchange={choose} {@attach reportsProblem}>
    <option value={-1}>
      {(chosen < 0 && text) || placeholder || "Choose…"}
    </option>
    {#each choices as choice, index}
      <option value={index}>{choice.label}</option>
    {/each}
  </select>
{:else if control === "checkbox"}
  <input
    class="dy-check"
    type="checkbox"
    {...shared}
    checked={value === true}
    indeterminate={typeof value !== "boolean"}
    onchange={({ currentTarget }) => field.enter(entryOf(currentTarget.checked))}
    {@attach reportsProblem}
  />
{:else if control === "number"}
  <!-- Not `type="number"`, which drops the keys that it does not like. -->
  <input
    class="dy-control"
    autocomplete="off"
    {placeholder}
    {...shared}
    value={text}
    oninput={type}
    {@attach reportsProblem}
  />
{:else}
  <textarea
    class={["dy-control", { "dy-code": control !== "text" }]}
    rows={Math.min(text.split("\n").length, 12)}
    spellcheck={control === "text" ? undefined : false}
    {placeholder}
    {...shared}
    value={text.replace(/\r\n?/g, "\n")}
    oninput={type}
    {@attach reportsProblem}></textarea>
{/if}
{#if !bare}<FieldNote id={noteId} {field} />{/if}
