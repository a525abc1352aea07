// A client session, which lasts for one action of the operator's. The backend holds its other end.

import { parseJson } from "dockyard-web-ui";

import { NoAnswer, plain, post, type Json } from "../backend";
import { randomId } from "../logs/events.svelte";
import { record } from "../logs/traffic.svelte";
import { host, link } from "../settings.svelte";

interface Waiting {
  session: Session;
  resolve: (result: Json) => void;
  reject: (error: Error) => void;
}

/** What a session declares. */
export type Offer = Pick<typeof host, "apps" | "tasks" | "logging" | "legacy">;

export const MODERN = "2026-07-28";

const sessions = new Map<number, Session>();
const waiting = new Map<number, Waiting>();
let lastNumber = 0;

/** The server answered with a JSON-RPC error. */
export class Refused extends Error {
  constructor(
    message: string,
    readonly code: unknown,
  ) {
    super(message);
  }
}

export function currentOffer(): Offer {
  const { apps, tasks, logging, legacy } = host;
  return { apps, tasks, logging, legacy };
}

export function traceparentOf(trace: string): string {
  return `00-${trace}-${randomId(8)}-01`;
}

export class Session {
  version = "";
  greeting: Json = {};
  /** Is given the server's notifications. */
  onnotification?: (message: Json) => void;
  /** Is given the server's own requests, which only the older protocol has. */
  onrequest?: (message: Json) => Promise<Json>;
  readonly #address = { page: link.about?.page ?? "", session: ++lastNumber };

  /** `trace` is that of the call which the session's messages belong to. */
  constructor(
    readonly trace?: string,
    readonly offer = currentOffer(),
  ) {}

  async open(): Promise<void> {
    const opened = await post<Json>("open", { ...this.#address, offer: this.offer });
    this.version = opened.version;
    this.greeting = opened.greeting;
    sessions.set(this.#address.session, this);
  }

  /** The result has every digit that the server sent. Throws `Refused` or `NoAnswer`. */
  request(method: string, params: Json = {}, inputSchema?: Json): Promise<Json> {
    const ticket = ++lastNumber;
    return new Promise<Json>((resolve, reject) => {
      waiting.set(ticket, { session: this, resolve, reject });
      const body = { ...this.#address, ticket, method, params, input_schema: inputSchema };
      post("request", body).catch(reject);
    }).finally(() => waiting.delete(ticket));
  }

  /** Every page of a list. */
  async list(method: string, key: string): Promise<Json[]> {
    const pages: Json[][] = [];
    const cursors = new Set<string>();
    for (let params = {}; ;) {
      const { [key]: items, nextCursor: cursor } = await this.request(method, params);
      pages.push(items ?? []);
      if (!cursor) return pages.flat();
      if (cursors.has(cursor)) throw new Error(`${method} gave the same cursor twice.`);
      cursors.add(cursor);
      params = { cursor };
    }
  }

  /** Ends whatever is still in flight. A task goes on. */
  close(reason = "The session ended."): void {
    for (const { session, reject } of waiting.values()) {
      if (session === this) reject(new NoAnswer(reason));
    }
    if (sessions.delete(this.#address.session)) post("close", this.#address).catch(() => {});
  }

  async receive(message: Json): Promise<void> {
    if (!message.method) return;
    if (!("id" in message)) return this.onnotification?.(plain(message));
    const unknown = { error: { code: -32601, message: "Method not found" } };
    const asked = message.method === "elicitation/create" && this.onrequest?.(message);
    const result = message.method === "ping" ? {} : await asked;
    const reply = { id: message.id, ...(result ? { result } : unknown) };
    await post("reply", { ...this.#address, message: reply }).catch(() => {});
  }
}

export async function inSession<Value>(
  work: (session: Session) => Promise<Value>,
  session = new Session(),
): Promise<Value> {
  try {
    await session.open();
    return await work(session);
  } finally {
    session.close();
  }
}

/** For each message that the backend has sent to the server, or has had from it. */
export function deliver({ session: number, direction, text }: Json): void {
  const [session, message] = [sessions.get(number), parseJson(text) as Json];
  record({ peer: "server", channel: number, direction, message, trace: session?.trace });
  if (direction === "received") void session?.receive(message);
}

export function answer({ ticket, text, error, code }: Json): void {
  const asked = waiting.get(ticket);
  if (!error) asked?.resolve(parseJson(text) as Json);
  else
    asked?.reject(code === undefined ? new NoAnswer(error) : new Refused(error, JSON.parse(code)));
}

export function closeAll(reason: string): void {
  for (const session of sessions.values()) session.close(reason);
}
