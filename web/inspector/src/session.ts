// A client session, which lasts for one action of the operator's. The backend holds its other end.

import { post, type Json } from "./backend";
import { host, link } from "./settings.svelte";

interface Waiting {
  session: Session;
  resolve: (result: Json) => void;
  reject: (error: Error) => void;
}

export const MODERN = "2026-07-28";

const sessions = new Map<number, Session>();
const waiting = new Map<number, Waiting>();
let lastNumber = 0;

/** The server was not reached, as opposed to refusing. */
export class NoAnswer extends Error {}

export class Session {
  version = "";
  greeting: Json = {};
  /** Is given the server's notifications. */
  onnotification?: (message: Json) => void;
  /** Is given the server's own requests, which only the older protocol has. */
  onrequest?: (message: Json) => Promise<Json>;
  readonly #address = { page: link.about?.page, session: ++lastNumber };

  async open(): Promise<void> {
    const { apps, tasks, logging, legacy } = host;
    const offer = { apps, tasks, logging, legacy };
    const opened = await post<Json>("open", { ...this.#address, offer });
    this.version = opened.version;
    this.greeting = opened.greeting;
    sessions.set(this.#address.session, this);
  }

  request(method: string, params: Json = {}, inputSchema?: Json): Promise<Json> {
    const ticket = ++lastNumber;
    return new Promise((resolve, reject) => {
      waiting.set(ticket, { session: this, resolve, reject });
      const body = { ...this.#address, ticket, method, params, input_schema: inputSchema };
      post("request", body).catch(reject);
    });
  }

  /** Every page of a list. */
  async list(method: string, key: string): Promise<Json[]> {
    const pages: Json[][] = [];
    const cursors = new Set<string>();
    for (let params = {}; ; ) {
      const { [key]: items, nextCursor: cursor } = await this.request(method, params);
      pages.push(items ?? []);
      if (!cursor) return pages.flat();
      if (cursors.has(cursor)) throw new Error(`${method} gave the same cursor twice.`);
      cursors.add(cursor);
      params = { cursor };
    }
  }

  /** Ends whatever is still in flight. */
  close(reason = "The session ended."): void {
    for (const [ticket, { session, reject }] of waiting) {
      if (session === this && waiting.delete(ticket)) reject(new Error(reason));
    }
    if (sessions.delete(this.#address.session)) post("close", this.#address).catch(() => {});
  }

  async receive(message: Json): Promise<void> {
    if (!message.method) return;
    if (!("id" in message)) return this.onnotification?.(message);
    const unknown = { error: { code: -32601, message: "Method not found" } };
    const asked = message.method === "elicitation/create" && this.onrequest?.(message);
    const result = message.method === "ping" ? {} : await asked;
    const reply = { id: message.id, ...(result ? { result } : unknown) };
    await post("reply", { ...this.#address, message: reply }).catch(() => {});
  }
}

export async function inSession<Value>(work: (session: Session) => Promise<Value>): Promise<Value> {
  const session = new Session();
  try {
    await session.open();
    return await work(session);
  } finally {
    session.close();
  }
}

export function deliver({ session, message }: Json): void {
  void sessions.get(session)?.receive(message);
}

export function answer({ ticket, result, error, unanswered }: Json): void {
  const asked = waiting.get(ticket);
  waiting.delete(ticket);
  if (error) asked?.reject(unanswered ? new NoAnswer(error) : new Error(error));
  else asked?.resolve(result);
}

export function closeAll(reason: string): void {
  for (const session of sessions.values()) session.close(reason);
}
