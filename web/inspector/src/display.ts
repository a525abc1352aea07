import type { Tone } from "dockyard-web-ui";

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

export function toneOf(status: string): Tone {
  return Object.hasOwn(TONES, status) ? TONES[status]! : "neutral";
}

export function timeOf(moment: string | number): string {
  const date = new Date(moment);
  return Number.isNaN(date.getTime()) ? "" : clock.format(date);
}

export function matching<Row>(rows: Row[], query: string, text: (row: Row) => string): Row[] {
  const wanted = query.trim().toLowerCase();
  return wanted ? rows.filter((row) => text(row).toLowerCase().includes(wanted)) : rows;
}
