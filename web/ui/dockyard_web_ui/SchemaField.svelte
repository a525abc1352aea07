<!-- @component One labelled field of a `SchemaForm`, and the fields within it. -->
<script lang="ts">
  import Button from "./Button.svelte";
  import { entryOf, type Field, type Sends } from "./field";
  import FieldInput, { SENDS } from "./FieldInput.svelte";
  import FieldNote from "./FieldNote.svelte";
  import { isSame, textOf } from "./schema";
  import SchemaField from "./SchemaField.svelte";

  let { field, isRoot = false }: { field: Field; isRoot?: boolean } = $props();

  const id = $props.id();
  const { label, control, entry, value, children, strays } = $derived(field);
  const { description } = $derived(field.schema);
  const describedBy = $derived(`${id}-rules` + (description ? ` ${id}-note` : ""));
  const ticked = $derived(Array.isArray(value) ? value : []);
  // A value that is no longer a choice is listed too, so that it can be unticked.
  const boxes = $derived([
    ...field.choices,
    ...ticked
      .filter((item) => !field.choices.some((choice) => isSame(choice.value, item)))
      .map((item) => ({ value: item, label: textOf(item) })),
  ]);

  function send(sends: Sends) {
    field.set(sends === "default" ? {} : { ...entry, kind: field.kind, sends });
  }

  function tick(item: unknown, isOn: boolean) {
    field.enter(entryOf(isOn ? [...ticked, item] : ticked.filter((each) => !isSame(each, item))));
  }

  const open = () => field.enter(control === "list" ? { items: [] } : { members: {} });
  const addItem = () => field.enter({ items: [...(value == null ? [] : entry.items!), {}] });

  function discardStrays() {
    const kept = Object.entries(entry.members!).filter(([key]) => !strays.includes(key));
    field.enter({ members: Object.fromEntries(kept) });
  }
</script>

{#snippet menu(name: string, options: string[], at: number, pick: (at: number) => void)}
  {#if options.length > 1}
    <select
      aria-label={name}
      value={at}
      onchange={({ currentTarget }) => pick(currentTarget.selectedIndex)}
    >
      {#each options as option, index}<option value={index}>{option}</option>{/each}
    </select>
  {/if}
{/snippet}

{#snippet tools()}
  {const { kinds, kind, offers, sends } = $derived(field)}
  {@render menu(`Kind of ${label}`, kinds, kinds.indexOf(kind), (at) =>
    field.set({ kind: kinds[at] }),
  )}
  {@render menu(
    `Send for ${label}`,
    offers.map((offer) => SENDS[offer]),
    offers.indexOf(sends),
    (at) => send(offers[at]!),
  )}
  {#if field.remove}
    <Button small variant="quiet" aria-label="Remove {label}" onclick={field.remove}>Remove</Button>
  {/if}
{/snippet}

{#snippet members()}
  {#each children as child, index (child.key ?? index)}
    <!-- A union's tag shows as its kind. -->
    {#if !(child.key && "const" in child.schema) || child.problem}<SchemaField field={child} />{/if}
  {/each}
  {#if strays.length}
    <div class="dy-row">
      <p class="dy-note grows">Not sent, since there is no such field: {strays.join(", ")}</p>
      <Button small variant="quiet" onclick={discardStrays}>Discard</Button>
    </div>
  {/if}
{/snippet}

{#if isRoot && control === "object" && value != null}
  {@render tools()}
  {@render members()}
  <FieldNote id="{id}-rules" {field} />
{:else if control === "object" || control === "list" || control === "choices"}
  <div
    class="field"
    role="group"
    tabindex="-1"
    aria-labelledby={id}
    aria-describedby={describedBy}
    data-invalid={(field.problem && field.showsProblem) || undefined}
  >
    <div class="dy-row"><span class="dy-label grows" {id}>{label}</span>{@render tools()}</div>
    {#if description}<p class="dy-note" id="{id}-note">{description}</p>{/if}
    <div class="dy-stack nested">
      {@render members()}
      {#if control === "choices"}
        {#each boxes as box}
          <label class="dy-row">
            <input
              class="dy-check"
              type="checkbox"
              checked={ticked.some((item) => isSame(item, box.value))}
              onchange={({ currentTarget }) => tick(box.value, currentTarget.checked)}
            />
            {box.label}
          </label>
        {/each}
      {:else if value == null && (control === "object" || field.arm.prefixItems)}
        <div><Button small aria-label="Set {label}" onclick={open}>Set</Button></div>
      {:else if control === "list" && children.length < (field.arm.maxItems ?? Infinity)}
        <div><Button small aria-label="Add to {label}" onclick={addItem}>Add</Button></div>
      {/if}
    </div>
    <FieldNote id="{id}-rules" {field} />
  </div>
{:else}
  {#snippet input()}<FieldInput bare {id} {field} aria-describedby={describedBy} />{/snippet}
  <div class="field">
    <div class="dy-row">
      {#if control === "checkbox"}{@render input()}{/if}
      <label class="dy-label grows" for={id}>{label}</label>
      {@render tools()}
    </div>
    {#if control !== "checkbox"}{@render input()}{/if}
    {#if description}<p class="dy-note" id="{id}-note">{description}</p>{/if}
    <FieldNote id="{id}-rules" {field} />
  </div>
{/if}

<style>
  .field {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 2px;
  }
  .grows {
    flex: 1 1 4rem;
  }
  .dy-note {
    font-size: var(--dy-text-xs);
  }
  .nested {
    padding: var(--dy-space-1) 0 var(--dy-space-1) var(--dy-space-3);
    border-inline-start: 2px solid var(--dy-line);
  }
  select {
    field-sizing: content;
    max-width: 100%;
    min-height: 1.5rem;
    border: none;
    border-radius: var(--dy-radius-sm);
    background: var(--dy-surface);
    color: var(--dy-muted);
    font: inherit;
    font-size: var(--dy-text-xs);
  }
</style>
