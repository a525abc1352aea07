<!-- The form for the tool that opened this App. What it would send is written out as JSON. -->
<script lang="ts">
  import { connect } from "../generated/apps/forms";
  import { Button, Draft, SchemaForm } from "../generated/ui";

  const view = connect();
  const schema = $derived(view.context.toolInfo?.tool.inputSchema);
  let draft = $state.raw<Draft>();
  let sent = $state("");

  function start(exact: boolean) {
    draft = new Draft(() => schema, { exact });
    sent = "";
  }
</script>

<main>
  {#if schema}
    <Button onclick={() => start(true)}>Start exact</Button>
    <Button onclick={() => start(false)}>Start plain</Button>
  {/if}
  {#if draft}
    <SchemaForm {draft} />
    <Button onclick={() => (sent = JSON.stringify(draft.submit()) ?? "refused")}>Send</Button>
    <output>{sent}</output>
  {/if}
</main>
