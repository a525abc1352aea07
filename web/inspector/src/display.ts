import type { Tone } from "dockyard-web-ui";
import { untrack } from "svelte";

const TONES: Record<string, Tone> = {
  ok: "success",
  ready: "success",
  completed: "success",
  result: "success",
  working: "info",
  running: "info",
  request: "info",
  asked: "warning",
  warning: "warning",
  input_required: "warning",
  error: "danger",
  "tool error": "danger",
  failed: "danger",
  blocker: "danger",
};

export const MILLISECONDS = { kind: "number", unit: "ms", decimals: 1 } as const;

const clock = new Intl.DateTimeFormat(undefined, {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
  hourCycle: "h23",
});

const calendar = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

export function toneOf(status: string): Tone {
  return Object.hasOwn(TONES, status) ? TONES[status]! : "neutral";
}

export function timeOf(moment: string | number): string {
  const date = new Date(moment);
  return Number.isNaN(date.getTime()) ? "" : clock.format(date);
}

/** To the second, and with the day, since a task may be weeks old. */
export function momentOf(moment: string): string {
  const date = new Date(moment);
  return Number.isNaN(date.getTime()) ? "" : calendar.format(date);
}

export function wordsOf(query: string): string[] {
  return query.toLowerCase().split(/\s+/).filter(Boolean);
}

/** The rows whose text has every word of the query. */
export function matching<Row>(rows: Row[], query: string, text: (row: Row) => string): Row[] {
  const words = wordsOf(query);
  return rows.filter((row) => words.every((word) => text(row).toLowerCase().includes(word)));
}

/** An attachment that scrolls its element into view whenever `subject` becomes something else. */
export function revealOn(subject: () => unknown): (element: HTMLElement) => void {
  let last = untrack(subject);
  return (element) => {
    if (subject() !== last) element.scrollIntoView({ block: "nearest" });
    last = subject();
  };
}

/** A click handler that a double click runs only once. */
export function single(action: () => unknown): (event: MouseEvent) => void {
  return ({ detail }) => void (detail <= 1 && action());
}

/** Undefined unless the bytes are UTF-8 text. */
export function textOfBase64(encoded: string): string | undefined {
  try {
    const bytes = Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0));
    return bytes.includes(0) ? undefined : new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
