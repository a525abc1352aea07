import { statusOf, type LogEvent } from "./events.svelte";

export interface Figures {
  calls: number;
  errors: number;
  p50: number;
  p95: number;
  p99: number;
  /** Oldest first. */
  durations: number[];
}

/** The event that ends each call. One that ends in a question, or is cancelled, is no whole call. */
export function endedCalls(newestFirst: LogEvent[]): LogEvent[] {
  const tasks = new Set<string>();
  return newestFirst.filter((event) => {
    // A task has an event for each run of its handler. The last counts.
    const task = event.payload?.task_id;
    if (tasks.has(task)) return false;
    if (task) tasks.add(task);
    return !["asked", "cancelled"].includes(statusOf(event));
  });
}

/** On the older protocol a call stays open while a person answers, which is not the tool's time. */
function ownTime({ duration_ms = 0, payload }: LogEvent): number {
  return Math.max(duration_ms - (payload?.waited_ms ?? 0), 0);
}

/** `calls` are newest first. Percentiles are by nearest rank, so each is a call that happened. */
export function figuresOf(calls: LogEvent[]): Figures {
  const durations = calls.map(ownTime).reverse();
  const sorted = Float64Array.from(durations).sort();
  const rank = (percent: number) => sorted[Math.ceil((sorted.length * percent) / 100) - 1] ?? 0;
  const errors = calls.filter(({ error }) => error).length;
  return { calls: calls.length, errors, p50: rank(50), p95: rank(95), p99: rank(99), durations };
}

/** How many durations are under 1 ms, under 10 ms and so on, in the range that has any. */
export function histogramOf(durations: number[]): { label: string; value: number }[] {
  const labels = ["Under 1 ms", "1 to 10 ms", "10 to 100 ms", "100 ms to 1 s", "Over 1 s"];
  const bands = Map.groupBy(durations, (ms) =>
    ms < 1 ? 0 : Math.min(Math.floor(Math.log10(ms)) + 1, labels.length - 1),
  );
  return labels
    .map((label, band) => ({ label, value: bands.get(band)?.length ?? 0 }))
    .slice(Math.min(...bands.keys()), Math.max(...bands.keys()) + 1);
}
