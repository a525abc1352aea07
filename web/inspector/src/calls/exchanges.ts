// How each protocol brings a task's questions, and takes their answers and the task's result.

import { NoAnswer, type Json } from "../backend";
import { keyOf, type Question, type Questions } from "./questions.svelte";
import { Refused, type Session } from "./session";

export const INVALID_PARAMS = -32602;

/** It outlives any one session, and holds each answer until the task shows that it was taken. */
export interface Exchange {
  /** Ask how the task stands, and bring the open questions in line with that. */
  poll(session: Session, get: () => Promise<Json>): Promise<Json>;
  /** Send the answers that wait. Returns whether the task should be asked about again at once. */
  deliver(session: Session): Promise<boolean>;
  /** Of a task that has ended. Throws if it has none. */
  result(session: Session, task: Json): Promise<Json>;
}

interface Follower {
  id: string;
  questions: Questions;
  /** Ends the wait for the next poll. */
  wake: () => void;
  onchange: () => void;
}

/** From 2026-07-28 a poll lists the questions, and no key is used twice, so resending is safe. */
export class ByUpdate implements Exchange {
  readonly #delivered = new WeakSet<Json>();

  constructor(readonly follower: Follower) {}

  async poll(_: Session, get: () => Promise<Json>): Promise<Json> {
    const { questions, wake } = this.follower;
    const task = await get();
    const requests = new Map(Object.entries<Json>(task.inputRequests ?? {}));
    for (const question of questions.open) {
      if (!requests.delete(question.key)) questions.remove(question);
    }
    for (const [key, request] of requests) {
      if (request.method === "elicitation/create") questions.add(key, request, wake);
    }
    return task;
  }

  async deliver(session: Session): Promise<boolean> {
    const { id: taskId, questions } = this.follower;
    let hasNews = false;
    for (const question of questions.open) {
      const { key, response } = question;
      if (!response) continue;
      hasNews ||= !this.#delivered.has(response);
      try {
        await session.request("tasks/update", { taskId, inputResponses: { [key]: response } });
        this.#delivered.add(response);
      } catch (error) {
        if (!(error instanceof Refused && error.code === INVALID_PARAMS)) throw error;
        question.response = undefined;
        question.refusal = `The server did not take the answer: ${error.message}`;
      }
    }
    return hasNews;
  }

  async result(_: Session, task: Json): Promise<Json> {
    if (task.status === "completed" && task.result) return task.result;
    throw new Error(task.error?.message ?? task.statusMessage ?? `The task ${endingOf(task)}.`);
  }
}

/** One `elicitation/create` request, which can be answered only while its stream lasts. */
interface Asking {
  request: Json;
  stream: number;
  reply?: (response: Json) => void;
  /** The task's `lastUpdatedAt` when the question was last known to be open. */
  openAt?: string;
}

/**
 * Before, the request for the result carries the questions, and a new such request asks them again.
 * An answer is given again only if the task has not changed since, or it could approve a new question.
 */
export class ByResult implements Exchange {
  readonly #askings = new Map<Question, Asking>();
  #arrived: Asking[] = [];
  /** Goes up whenever a stream ends, and with it the chance to answer what it has asked. */
  #stream = 0;
  #isCollecting = false;
  #session?: Session;
  #result?: Json;

  constructor(readonly follower: Follower) {}

  async poll(session: Session, get: () => Promise<Json>): Promise<Json> {
    if (session !== this.#session) this.#listenTo(session);
    // Only these are older than the status that is about to be read.
    const arrived = this.#arrived.splice(0);
    const task = await get();
    for (const [question, asking] of this.#askings) {
      const isUnchanged = task.status === "input_required" && task.lastUpdatedAt === asking.openAt;
      if (this.#canReply(asking)) asking.openAt = task.lastUpdatedAt;
      else if (!isUnchanged) this.#remove(question);
    }
    for (const asking of arrived) this.#take({ ...asking, openAt: task.lastUpdatedAt });
    return task;
  }

  async deliver(session: Session): Promise<boolean> {
    if (!this.#isCollecting && !this.#result) {
      const stream = this.#stream;
      this.#isCollecting = true;
      void this.#collect(session)
        .then(this.follower.wake, () => {})
        .then(() => stream === this.#stream && this.#endStream());
    }
    for (const [{ response }, asking] of this.#askings) {
      if (!response || !this.#canReply(asking)) continue;
      asking.reply!(response);
      asking.reply = undefined;
    }
    return false;
  }

  async result(session: Session, task: Json): Promise<Json> {
    if (task.status === "cancelled")
      throw new Error(task.statusMessage ?? "The task was cancelled.");
    try {
      return this.#result ?? (await this.#collect(session));
    } catch (error) {
      if (error instanceof NoAnswer || task.status !== "failed") throw error;
      throw new Error(task.statusMessage ?? (error as Error).message);
    }
  }

  async #collect(session: Session): Promise<Json> {
    return (this.#result = await session.request("tasks/result", { taskId: this.follower.id }));
  }

  #listenTo(session: Session): void {
    const { onnotification } = session;
    this.#session = session;
    this.#endStream();
    session.onrequest = (request) =>
      new Promise((reply) => {
        this.#arrived.push({ request, reply, stream: this.#stream });
        this.follower.wake();
      });
    session.onnotification = (message) => {
      onnotification?.(message);
      if (message.method !== "notifications/cancelled") return;
      for (const asking of [...this.#arrived, ...this.#askings.values()]) {
        if (asking.request.id === message.params?.requestId) asking.reply = undefined;
      }
    };
  }

  #endStream(): void {
    this.#stream += 1;
    this.#isCollecting = false;
    this.#arrived = [];
  }

  #canReply({ reply, stream }: Asking): boolean {
    return reply !== undefined && stream === this.#stream;
  }

  #take(asking: Asking): void {
    const { questions, wake } = this.follower;
    const key = keyOf(asking.request);
    for (const [question, earlier] of this.#askings) {
      if (question.key !== key) continue;
      if (earlier.stream !== asking.stream) return void this.#askings.set(question, asking);
      // It was answered on this very stream, so the server wants another answer.
      if (!earlier.reply) this.#remove(question);
    }
    this.#askings.set(questions.add(key, asking.request, wake), asking);
  }

  #remove(question: Question): void {
    this.#askings.delete(question);
    this.follower.questions.remove(question);
    // The next question may look the same, and an App has to see that this one has gone.
    this.follower.onchange();
  }
}

function endingOf({ status }: Json): string {
  return { failed: "failed", cancelled: "was cancelled" }[status as string] ?? "has no result";
}
