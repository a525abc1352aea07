// The inspector's own API.

import { parseJson } from "dockyard-web-ui";

/** What a server sent: it may be anything, whatever the specification says. */
export type Json = Record<string, any>;

/** Read at each request, since opening a new launch's URL in this tab changes only the fragment. */
function headers(): HeadersInit {
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
  return { authorization: `Bearer ${encodeURIComponent(token)}` };
}

/** The server or the inspector was not reached, as opposed to refusing. */
export class NoAnswer extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A copy with ordinary numbers in place of exact ones, to compute with or to post to a frame. */
export function plain<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value));
}

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export async function post<Value>(action: string, body: object = {}): Promise<Value> {
  const request = { method: "POST", headers: headers(), body: JSON.stringify(body) };
  const response = await fetch(`/api/${action}`, request).catch(() => {
    throw new NoAnswer("The inspector is not running.");
  });
  const { value, error } = parseJson(await response.text()) as Json;
  if (error) throw response.status === 400 ? new Error(error) : new NoAnswer(error);
  return value;
}

/** Passes on each message of the feed, until it ends. */
export async function readFeed(onmessage: (message: Json) => void): Promise<void> {
  const response = await fetch("/api/feed", { headers: headers() });
  if (!response.ok) throw new Error((await response.json()).error);
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = read.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop()!;
    for (const line of lines) JSON.parse(line).forEach(onmessage);
  }
}
