// The two streams: Logbook events and JSON-RPC messages.

import type { Json } from "./backend";

export interface LogEvent {
  timestamp: string;
  trace_id: string;
  kind: string;
  phase: string;
  payload?: Json;
  duration_ms?: number;
  error?: { type: string; message: string };
}

export interface Traffic {
  at: number;
  peer: "server" | "app";
  direction: "sent" | "received";
  /** For a response, that of its request. */
  method: string;
  message: Json;
}

const DRAW_EVERY_MS = 200;

/** The latest entries, newest first. They are drawn in batches, so a flood costs little. */
class Log<Entry> {
  entries = $state.raw<Entry[]>([]);
  #fresh: Entry[] = [];

  constructor(readonly most: number) {}

  add(entry: Entry): void {
    if (this.#fresh.push(entry) > 1) return;
    setTimeout(() => {
      this.entries = this.#fresh.reverse().concat(this.entries).slice(0, this.most);
      this.#fresh = [];
    }, DRAW_EVERY_MS);
  }

  clear = () => (this.entries = []);
}

export const events = new Log<LogEvent>(50_000);
export const traffic = new Log<Traffic>(2_000);

const asked = new Map<string, string>();

export function record(peer: Traffic["peer"], direction: Traffic["direction"], message: Json) {
  const isFromHost = (direction === "sent") === "method" in message;
  const key = `${peer} ${isFromHost} ${message.id}`;
  const method = String(message.method ?? asked.get(key) ?? "");
  if (!("method" in message)) asked.delete(key);
  else if ("id" in message) asked.set(key, method);
  traffic.add({ at: Date.now(), peer, direction, method, message });
}

export function randomId(bytes: number): string {
  const values = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(values, (value) => value.toString(16).padStart(2, "0")).join("");
}

/** An event for what only the inspector sees. */
export function emit(kind: string, trace: string, fields: Partial<LogEvent>): void {
  const identity = { schema_version: "dockyard.obs/v1", id: randomId(8), server_id: "inspector" };
  const span = { timestamp: new Date().toISOString(), trace_id: trace, span_id: randomId(8) };
  events.add({ ...identity, ...span, kind, phase: "emit", ...fields });
}

export function nameOf({ payload = {} }: LogEvent): string {
  const { tool, prompt, uri, resource_uri, message, state } = payload;
  return String(tool ?? prompt ?? uri ?? message ?? resource_uri ?? state ?? "");
}

export function statusOf({ error, phase, payload }: LogEvent): string {
  if (error) return "error";
  if (phase === "end") return payload?.input_required ? "asked" : "ok";
  return String(payload?.status ?? payload?.level ?? phase);
}
