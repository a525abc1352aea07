<script lang="ts" module>
  const PATHS = {
    alert: "M12 4 2.5 20h19zM12 10v4.5M12 17.2v.1",
    down: "M12 5v14M6 13l6 6 6-6",
    lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
    right: "M5 12h14M13 6l6 6-6 6",
    sort: "m8 9 4-4 4 4M8 15l4 4 4-4",
    tray: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
    up: "M12 19V5M6 11l6-6 6 6",
  };
  export type IconName = keyof typeof PATHS;
</script>

<script lang="ts">
  let { name, size = 14 }: { name: IconName; size?: number } = $props();
</script>

<svg viewBox="0 0 24 24" width={size} height={size} aria-hidden="true">
  <path d={PATHS[name]} />
</svg>

<style>
  svg {
    flex: none;
    fill: none;
    stroke: currentColor;
    stroke-width: 2;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
</style>
