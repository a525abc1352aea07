// The inspector's own API.

/** What a server sent: it may be anything, whatever the specification says. */
export type Json = Record<string, any>;

const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
const headers = { authorization: `Bearer ${encodeURIComponent(token)}` };

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export async function post<Value>(action: string, body: object = {}): Promise<Value> {
  const request = { method: "POST", headers, body: JSON.stringify(body) };
  const { value, error } = await (await fetch(`/api/${action}`, request)).json();
  if (error) throw new Error(error);
  return value;
}

/** Passes on each message of the feed, until it ends. */
export async function readFeed(onmessage: (message: Json) => void): Promise<void> {
  const response = await fetch("/api/feed", { headers });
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
