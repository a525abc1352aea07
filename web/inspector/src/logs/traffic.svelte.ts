// The JSON-RPC messages of the server and of Apps.

import type { Json } from "../backend";
import { Log } from "./log.svelte";

interface Seen {
  peer: "server" | "app";
  /** The session or the frame, within which ids are unique. */
  channel: number | string;
  direction: "sent" | "received";
  message: Json;
  /** Of the call that it belongs to. */
  trace?: string;
}

export interface Traffic extends Seen {
  at: number;
  /** This and `name` are, for a response, those of its request. */
  method: string;
  /** The tool, prompt, resource or task. */
  name: string;
  request?: Traffic;
}

const MOST_MESSAGES = 2_000;

export const traffic = new Log<Traffic>(MOST_MESSAGES);

const unanswered = new Map<string, Traffic>();
const lastPolls = new Map<string, Traffic>();

export function record(seen: Seen): void {
  const { peer, channel, direction, message } = seen;
  const isResponse = !("method" in message);
  const key = `${peer} ${channel} ${(direction === "sent") !== isResponse} ${textOf(message.id)}`;
  const request = isResponse ? unanswered.get(key) : undefined;
  const { name, uri, taskId } = message.params ?? {};
  const row: Traffic = {
    ...seen,
    at: Date.now(),
    method: request?.method ?? textOf(message.method),
    name: request?.name ?? textOf(name ?? uri ?? taskId),
    trace: request?.trace ?? seen.trace,
    request,
  };
  if (isResponse) unanswered.delete(key);
  else if ("id" in message) remember(unanswered, key, row);
  if (!isRepeat(row)) traffic.add(row);
  else if (request) traffic.remove(request);
}

export function typeOf({ message }: Traffic): string {
  if ("method" in message) return "id" in message ? "request" : "notification";
  if ("error" in message) return "error";
  return (message.result?.result ?? message.result)?.isError ? "tool error" : "result";
}

/** Any part of a message as text. An App can post what JSON cannot hold. */
export function textOf(value: unknown, indent?: number): string {
  if (typeof value === "string") return value;
  try {
    return JSON.stringify(value, null, indent) ?? "";
  } catch (error) {
    return `This is not JSON: ${error}`;
  }
}

/** Whether a poll says what the one before did. A task that waits would fill the log with those. */
function isRepeat(row: Traffic): boolean {
  const isPoll = row.request?.method === "tasks/get";
  if (!isPoll && row.method !== "ui/notifications/task-progress") return false;
  const key = `${row.channel} ${row.name}`;
  const last = lastPolls.get(key);
  remember(lastPolls, key, row);
  const said = ({ message }: Traffic) => textOf(message.result ?? message.error ?? message.params);
  return last !== undefined && said(last) === said(row);
}

function remember(rows: Map<string, Traffic>, key: string, row: Traffic): void {
  rows.set(key, row);
  if (rows.size > MOST_MESSAGES) rows.delete(rows.keys().next().value!);
}
