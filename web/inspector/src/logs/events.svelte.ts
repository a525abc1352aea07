// Logbook's events, and the inspector's own.

import { SvelteMap } from "svelte/reactivity";

import type { Json } from "../backend";
import { Log } from "./log.svelte";

export interface LogEvent {
  id: string;
  timestamp: string;
  trace_id: string;
  span_id: string;
  kind: string;
  phase: string;
  payload?: Json;
  duration_ms?: number;
  error?: { type: string; message: string; cause?: Json };
}

const MOST_EVENTS = 50_000;
const MOST_CRASHES = 500;

export const events = new Log<LogEvent>(MOST_EVENTS);
/** The events that end a tool's call, apart, so that clearing the others leaves Analytics alone. */
export const endings = new Log<LogEvent>(MOST_EVENTS);
/** By trace, the exceptions that the project's own server has explained. */
export const crashes = new SvelteMap<string, Json>();

/** The spans in which a task's handler is running. */
const taskRuns = new Set<string>();
let known = new Set<string>();

/** A new stream starts with what the server still holds, which the page may have had already. */
export function expectRepeats(): void {
  known = new Set([...events.entries, ...endings.entries].map(({ id }) => id));
}

export function addEvent(event: LogEvent): void {
  if (known.has(event.id)) return;
  events.add(event);
  if (event.kind === "tool.call") noteCall(event);
  if (event.error?.cause?.traceback) crashes.set(event.trace_id, event.error.cause);
  if (crashes.size > MOST_CRASHES) crashes.delete(crashes.keys().next().value!);
}

/** A request that makes a task names it only as it ends, and is not the end of the call. */
function noteCall(event: LogEvent): void {
  const { phase, span_id, payload } = event;
  if (phase === "start" && payload?.task_id) taskRuns.add(span_id);
  if (phase === "end" && (!payload?.task_id || taskRuns.delete(span_id))) endings.add(event);
}

export function randomId(bytes: number): string {
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (value) => value.toString(16).padStart(2, "0")).join("");
}

/** An event for what only the inspector sees. */
export function emit(kind: string, trace: string, fields: Partial<LogEvent>): void {
  const identity = { schema_version: "dockyard.obs/v1", id: randomId(8), server_id: "inspector" };
  const span = { timestamp: new Date().toISOString(), trace_id: trace, span_id: randomId(8) };
  addEvent({ ...identity, ...span, kind, phase: "emit", ...fields });
}

export function nameOf({ payload = {} }: LogEvent): string {
  const { tool, prompt, uri, resource_uri, message, state } = payload;
  return String(tool ?? prompt ?? uri ?? message ?? resource_uri ?? state ?? "");
}

export function statusOf({ error, phase, payload }: LogEvent): string {
  if (error) return error.type === "CancelledError" ? "cancelled" : "error";
  if (phase === "end") return payload?.input_required ? "asked" : "ok";
  if (payload?.status === "input_required") return "asked";
  return String(payload?.status ?? payload?.level ?? phase);
}
