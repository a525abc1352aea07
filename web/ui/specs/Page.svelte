<script lang="ts">
  import { PageState, type PageStatus } from "../dockyard_web_ui";

  let props: { state: PageStatus<{ names: string[] }>; onretry?: () => void } = $props();
</script>

<PageState {...props}>
  {#snippet ready({ names })}{names.join(" and ")}{/snippet}
  {#snippet empty()}No berths{/snippet}
</PageState>
