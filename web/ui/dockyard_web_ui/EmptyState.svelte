<script lang="ts">
  import type { Snippet } from "svelte";

  import Notice from "./Notice.svelte";

  interface Props {
    title?: string;
    message?: string;
    children?: Snippet;
  }

  let { title = "Nothing to show", message, children }: Props = $props();
</script>

<Notice icon="tray" tone="neutral" role="status" {title} {message} {children} />
