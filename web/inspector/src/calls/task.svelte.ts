// Follow a task to its end. It belongs to the server, so no outage and no lost session ends it here.

import { messageOf, NoAnswer, plain, type Json } from "../backend";
import { isReachable } from "../settings.svelte";
import { ByResult, ByUpdate, INVALID_PARAMS, type Exchange } from "./exchanges";
import type { Questions } from "./questions.svelte";
import { MODERN, Refused, Session } from "./session";

const ENDED = ["completed", "failed", "cancelled"];
const MOST_HISTORY = 200;
const RETRY_MS = 400;

export const hasEnded = (status: unknown) => ENDED.includes(status as string);

export class Task {
  /** As the server last gave it. */
  state = $state.raw<Json>({});
  history = $state.raw<Json[]>([]);
  /** Why the task cannot be reached just now. */
  outage = $state<string>();
  /** Whether the operator has asked to cancel it, and the server has yet to hear that. */
  isCancelling = $state(false);
  readonly id: string;
  /** Is told of each status, and of each change in the questions. */
  onchange = () => {};
  #woken = Promise.withResolvers<void>();
  #exchange?: Exchange;

  constructor(
    first: Json,
    readonly questions: Questions,
    readonly onnote: (text: string) => void,
  ) {
    this.id = first.taskId;
    questions.subject = this.id;
    if (first.status) this.#track(first);
  }

  get fraction(): number | undefined {
    return this.state._meta?.["dockyard/fraction"];
  }

  wake = () => this.#woken.resolve();

  cancel(): void {
    this.isCancelling = true;
    this.wake();
  }

  /** The task's result. It goes on in `session` for as long as that lasts, and then in new ones. */
  async follow(session: Session): Promise<Json> {
    for (let hasDoubted = false; ;) {
      try {
        if (!session.version) await session.open();
        // A server that came back between `server/discover` and `initialize` only seems older.
        if (this.#exchange instanceof ByUpdate && session.version !== MODERN && !hasDoubted) {
          hasDoubted = true;
          throw new NoAnswer("The server did not answer server/discover.");
        }
        hasDoubted = false;
        return await this.#followIn(session);
      } catch (error) {
        if (!isPassing(error)) throw error;
        this.outage =
          error instanceof Refused || isReachable()
            ? `${messageOf(error).replace(/\.$/, "")}. Trying again…`
            : "The server is not answering. Trying again…";
        this.onchange();
      } finally {
        session.close();
      }
      do await this.#rest(RETRY_MS);
      while (!isReachable());
      const { trace, offer, onnotification } = session;
      session = Object.assign(new Session(trace, { ...offer, tasks: true }), { onnotification });
    }
  }

  async #followIn(session: Session): Promise<Json> {
    const exchange = this.#exchangeFor(session);
    const get = async () => {
      const task = await session.request("tasks/get", { taskId: this.id });
      this.outage = undefined;
      this.#track(task);
      return task;
    };
    for (;;) {
      if (this.isCancelling) await this.#sendCancel(session);
      const task = await exchange.poll(session, get);
      if (hasEnded(task.status)) return exchange.result(session, task);
      const hasNews = await exchange.deliver(session);
      this.onchange();
      const { pollIntervalMs, pollInterval } = this.state;
      if (!hasNews) await this.#rest(Math.max(pollIntervalMs ?? pollInterval ?? 500, 100));
    }
  }

  #exchangeFor({ version }: Session): Exchange {
    const kind = version === MODERN ? ByUpdate : ByResult;
    if (this.#exchange instanceof kind) return this.#exchange;
    if (this.#exchange) this.questions.end({ keepsDrafts: true });
    return (this.#exchange = new kind(this));
  }

  async #sendCancel(session: Session): Promise<void> {
    try {
      await session.request("tasks/cancel", { taskId: this.id });
    } catch (error) {
      if (error instanceof NoAnswer) throw error;
      this.onnote(`Cancelling failed: ${messageOf(error)}`);
    }
    this.isCancelling = false;
  }

  async #rest(ms: number): Promise<void> {
    const timer = setTimeout(this.wake, ms);
    await this.#woken.promise;
    clearTimeout(timer);
    this.#woken = Promise.withResolvers();
  }

  #track({ result, inputRequests, ...given }: Json): void {
    const task = plain(given);
    if (task.status !== this.state.status || task.statusMessage !== this.state.statusMessage) {
      this.history = [...this.history.slice(-MOST_HISTORY), task];
    }
    this.state = task;
  }
}

/** Anything may pass, but for the server's word that it has no such task or no tasks at all. */
function isPassing(error: unknown): boolean {
  const METHOD_NOT_FOUND = -32601;
  if (error instanceof Refused)
    return error.code !== INVALID_PARAMS && error.code !== METHOD_NOT_FOUND;
  return error instanceof NoAnswer;
}
