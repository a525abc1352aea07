<!-- @component One labelled value of a `SchemaForm`. It never changes a value in place. -->
<script lang="ts">
  import Button from "./Button.svelte";
  import { armLabel, armsOf, choicesOf, fits, isRecord, labelFor } from "./schema";
  import { resolve, startingValue, type Schema } from "./schema";
  import SchemaField from "./SchemaField.svelte";
  import SchemaInput from "./SchemaInput.svelte";

  interface Props {
    /** Left out for the form's own object. */
    label?: string;
    schema: Schema;
    root: Schema;
    value: unknown;
    required: boolean;
    onchange: (value: unknown) => void;
    onremove?: () => void;
  }

  let { label, schema, root, value, required, onchange, onremove }: Props = $props();

  const id = $props.id();
  let picked = $state(0);

  const description = $derived(resolve(schema, root).description);
  const allArms = $derived(armsOf(schema, root));
  const arms = $derived(allArms.filter(({ type }) => type !== "null"));
  const isOptional = $derived(!required || arms.length < allArms.length);
  const armIndex = $derived.by(() => {
    const found = arms.findIndex((each) => fits(value, each));
    return found < 0 || fits(value, arms[picked] ?? {}) ? picked : found;
  });
  const arm = $derived(arms[armIndex] ?? {});
  const isList = $derived(arm.type === "array");
  const isGroup = $derived(isList || arm.properties !== undefined);
  const items = $derived(Array.isArray(value) ? value : []);
  const members = $derived(isRecord(value) ? value : {});
  const itemChoices = $derived(arm.items && choicesOf(armsOf(arm.items, root)[0] ?? {}));

  function change(changed: unknown) {
    picked = armIndex;
    onchange(changed === undefined && required && isOptional ? null : changed);
  }

  function pick(index: number) {
    picked = index;
    onchange(startingValue(arms[index] ?? {}, root));
  }

  function setMember(name: string, member: unknown) {
    const { [name]: _, ...others } = members;
    change(member === undefined ? others : { ...members, [name]: member });
  }

  function addGroup() {
    const { default: _, ...bare } = arm;
    change(startingValue(bare, root));
  }
</script>

{#snippet tools()}
  {#if arms.length > 1}
    <select
      class="dy-control kind"
      aria-label="Kind of {label ?? 'input'}"
      onchange={({ currentTarget }) => pick(currentTarget.selectedIndex)}
    >
      {#each arms as each, index}
        <option selected={index === armIndex}>{armLabel(each)}</option>
      {/each}
    </select>
  {/if}
  {#if onremove || (isGroup && isOptional && value != null)}
    <Button
      small
      variant="quiet"
      aria-label="Remove {label}"
      onclick={onremove ?? (() => change(undefined))}
    >
      Remove
    </Button>
  {/if}
{/snippet}

{#snippet list()}
  {#if itemChoices}
    {#each itemChoices as choice}
      <label class="dy-row">
        <SchemaInput
          schema={{ type: "boolean" }}
          bind:value={
            () => items.includes(choice.value),
            (on) =>
              change(on ? [...items, choice.value] : items.filter((item) => item !== choice.value))
          }
        />
        {choice.label}
      </label>
    {/each}
  {:else}
    {#each items as item, index}
      {const fixed = $derived(arm.prefixItems?.[index])}
      <SchemaField
        label="{label} {index + 1}"
        schema={fixed ?? arm.items ?? {}}
        {root}
        value={item}
        required
        onchange={(changed) => change(items.with(index, changed))}
        onremove={fixed ? undefined : () => change(items.toSpliced(index, 1))}
      />
    {/each}
    {#if items.length < (arm.maxItems ?? Infinity)}
      {const added = () => change([...items, startingValue(arm.items ?? {}, root)])}
      <div><Button small aria-label="Add to {label}" onclick={added}>Add</Button></div>
    {/if}
  {/if}
{/snippet}

{#snippet properties()}
  {#each Object.entries(arm.properties ?? {}) as [name, property] (`${armIndex}/${name}`)}
    {#if !("const" in property)}
      <SchemaField
        label={labelFor(name, property)}
        schema={property}
        {root}
        value={Object.hasOwn(members, name) ? members[name] : undefined}
        required={arm.required?.includes(name) ?? false}
        onchange={(member) => setMember(name, member)}
      />
    {/if}
  {/each}
{/snippet}

{#if label === undefined && arm.properties}
  {@render tools()}
  {@render properties()}
{:else if isGroup}
  <div class="field" role="group" aria-labelledby={id}>
    <div class="dy-row"><span class="dy-label" {id}>{label}</span>{@render tools()}</div>
    {#if description}<p class="dy-note">{description}</p>{/if}
    <div class="dy-stack nested">
      {#if value == null && (!isList || arm.prefixItems)}
        <!-- Drawn only on request, since a type may hold itself. -->
        <div><Button small aria-label="Set {label}" onclick={addGroup}>Set</Button></div>
      {:else if isList}
        {@render list()}
      {:else}
        {@render properties()}
      {/if}
    </div>
  </div>
{:else}
  {const isCheckbox = $derived(arm.type === "boolean")}
  {#snippet control()}
    <SchemaInput
      {id}
      aria-describedby={description && `${id}-note`}
      schema={arm}
      required={!isOptional}
      bind:value={() => value ?? undefined, change}
    />
  {/snippet}
  <div class="field">
    <div class="dy-row">
      {#if isCheckbox}{@render control()}{/if}
      <label class="dy-label" for={id}>
        {label ?? "Value"}
        {#if isOptional && !isCheckbox}<span class="dy-note" aria-hidden="true">optional</span>{/if}
      </label>
      {@render tools()}
    </div>
    {#if !isCheckbox}{@render control()}{/if}
    {#if description}<p class="dy-note" id="{id}-note">{description}</p>{/if}
  </div>
{/if}

<style>
  .field {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: var(--dy-space-1);
  }
  .dy-label {
    flex: 1;
  }
  .dy-note {
    font-size: var(--dy-text-xs);
    font-weight: 400;
  }
  span.dy-note {
    margin-inline-start: var(--dy-space-1);
  }
  .nested {
    padding: var(--dy-space-1) 0 var(--dy-space-1) var(--dy-space-3);
    border-inline-start: 2px solid var(--dy-line);
  }
  .kind {
    width: auto;
    max-width: 100%;
    min-height: 1.75rem;
    padding-block: 0;
    font-size: var(--dy-text-sm);
  }
</style>
