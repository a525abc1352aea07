<script lang="ts">
  import Button from "./Button.svelte";
  import Notice from "./Notice.svelte";

  interface Props {
    title?: string;
    message?: string;
    onretry?: () => unknown;
  }

  let { title = "That did not work", message, onretry }: Props = $props();
</script>

<Notice icon="alert" tone="danger" role="alert" {title} {message}>
  {#if onretry}<Button onclick={() => onretry()}>Retry</Button>{/if}
</Notice>
