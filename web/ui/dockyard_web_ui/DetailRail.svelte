<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    label: string;
    /** In pixels. The user changes it by dragging the edge, or with the arrow keys. */
    width?: number;
    min?: number;
    max?: number;
    children: Snippet;
  }

  let { label, width = $bindable(360), min = 240, max = 720, children }: Props = $props();

  const STEPS: Record<string, number> = { ArrowLeft: 24, ArrowRight: -24 };
  let rail: HTMLElement;

  function resize(wanted: number) {
    width = Math.round(Math.min(Math.max(wanted, min), max));
  }

  function onkeydown(event: KeyboardEvent) {
    const step = STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    resize(width + step);
  }

  function onpointermove(event: PointerEvent & { currentTarget: HTMLElement }) {
    if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
    resize(rail.getBoundingClientRect().right - event.clientX);
  }
</script>

<aside bind:this={rail} aria-label={label} style:--width="{width}px">
  <!-- ARIA makes a separator that takes focus a widget. -->
  <!-- svelte-ignore a11y_no_noninteractive_tabindex, a11y_no_noninteractive_element_interactions -->
  <div
    role="separator"
    tabindex="0"
    aria-label="Width of {label}"
    aria-orientation="vertical"
    aria-valuenow={width}
    aria-valuemin={min}
    aria-valuemax={max}
    onpointerdown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
    {onpointermove}
    {onkeydown}
  ></div>
  <div class="dy-stack">{@render children()}</div>
</aside>

<style>
  aside {
    position: relative;
    display: flex;
    flex: none;
    border-top: 1px solid var(--dy-line);
  }
  .dy-stack {
    flex: 1;
    padding: var(--dy-space-3);
    overflow: auto;
  }
  [role="separator"] {
    position: absolute;
    inset: 0 auto 0 -4px;
    display: none;
    width: 7px;
    cursor: col-resize;
    touch-action: none;
  }
  [role="separator"]:hover {
    background: var(--dy-accent-soft);
  }
  @media (min-width: 48rem) {
    aside {
      width: min(var(--width), 70%);
      border-top: none;
      border-left: 1px solid var(--dy-line);
    }
    [role="separator"] {
      display: block;
    }
  }
</style>
