// Find one call in either log: by its tool, a value or its trace, with the words in any order.

import { wordsOf } from "../display";
import { statusOf, type LogEvent } from "./events.svelte";
import { textOf, typeOf, type Traffic } from "./traffic.svelte";

/** A shorter word would match traces by chance. */
const SHORTEST_TRACE = 6;

/** Rows never change, so each is turned into text once. */
function once<Row extends object>(text: (row: Row) => string): (row: Row) => string {
  const texts = new WeakMap<Row, string>();
  return (row) => texts.get(row) ?? texts.set(row, text(row).toLowerCase()).get(row)!;
}

/** Every value within, without the keys. */
function valuesIn(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value ?? "");
  const members = Object.entries(value).filter(([key]) => key !== "_meta");
  return members.map(([, member]) => valuesIn(member)).join(" ");
}

const messageText = once<Traffic>((row) => `${row.method} ${typeOf(row)} ${textOf(row.message)}`);
const callValues = once<Traffic>(({ message }) => valuesIn(message.params ?? message.result));
const eventText = once<LogEvent>((event) =>
  valuesIn([event.kind, event.phase, statusOf(event), event.payload, event.error]),
);

function isTrace(word: string, trace?: string): boolean {
  return word.length >= SHORTEST_TRACE && Boolean(trace?.startsWith(word));
}

/** A response is also found by what its request says. */
export function findMessages(rows: Traffic[], query: string): Traffic[] {
  const words = wordsOf(query);
  const has = (row: Traffic, word: string): boolean =>
    isTrace(word, row.trace) ||
    messageText(row).includes(word) ||
    (row.request !== undefined && callValues(row.request).includes(word));
  return words.length ? rows.filter((row) => words.every((word) => has(row, word))) : rows;
}

/** Events hold no values, so a value is looked for in the messages of the event's trace. */
export function findEvents(rows: LogEvent[], query: string, messages: Traffic[]): LogEvent[] {
  const calls = messages.filter((row) => row.peer === "server" && row.trace && "id" in row.message);
  const tests = wordsOf(query).map((word) => {
    const having = calls.filter((row) => callValues(row).includes(word));
    const traces = new Set(having.map(({ trace }) => trace));
    return (event: LogEvent) =>
      traces.has(event.trace_id) ||
      isTrace(word, event.trace_id) ||
      eventText(event).includes(word);
  });
  return tests.length ? rows.filter((event) => tests.every((test) => test(event))) : rows;
}
