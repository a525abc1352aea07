<script lang="ts">
  interface Props {
    message?: string;
    /** How much is done, from 0 to 1. */
    fraction?: number;
  }

  let { message = "Loading…", fraction }: Props = $props();
</script>

<div class="dy-stack" role="status">
  <p class="dy-note">{message}</p>
  {#if fraction !== undefined}<progress value={fraction} aria-label={message}></progress>{/if}
  {#each [45, 100, 85, 65] as width}<span style:width="{width}%"></span>{/each}
</div>

<style>
  progress {
    width: 100%;
    height: 4px;
    overflow: hidden;
    border: none;
    border-radius: 2px;
    background: var(--dy-sunken);
    appearance: none;
  }
  progress::-webkit-progress-bar {
    background: none;
  }
  progress::-webkit-progress-value {
    background: var(--dy-accent);
  }
  progress::-moz-progress-bar {
    background: var(--dy-accent);
  }
  span {
    height: 0.875rem;
    border-radius: var(--dy-radius-sm);
    background: var(--dy-sunken);
  }
  @media (prefers-reduced-motion: no-preference) {
    span {
      animation: pulse 0.9s ease-in-out infinite alternate;
    }
  }
  @keyframes pulse {
    to {
      opacity: 0.45;
    }
  }
</style>
