<!-- @component The card of a live list, with its loading, empty and error states. -->
<script lang="ts">
  import { Card, EmptyState, PageState, type PageStatus } from "dockyard-web-ui";
  import type { Snippet } from "svelte";

  import { link } from "../settings.svelte";

  interface Props {
    isEmpty: boolean;
    title: string;
    /** How to get a first entry. */
    message: string;
    children: Snippet;
  }

  let { isEmpty, title, message, children }: Props = $props();

  const status = $derived.by((): PageStatus<null> => {
    if (!isEmpty) return { status: "ready", data: null };
    if (link.lost) return { status: "error", message: link.lost };
    return { status: link.about ? "empty" : "loading" };
  });
</script>

<Card>
  <PageState state={status}>
    {#snippet empty()}<EmptyState {title} {message} />{/snippet}
    {#snippet ready()}{@render children()}{/snippet}
  </PageState>
</Card>
