// One call of a tool, from its request to its end: its questions, its progress and its task.

import { messageOf, type Json } from "./backend";
import { emit, randomId } from "./logs.svelte";
import { MODERN, NoAnswer, Session } from "./session";
import { host, link } from "./settings.svelte";

export interface Question {
  key: string;
  /** The `elicitation/create` request. */
  request: Json;
  answer: (response: Json) => void;
}

export interface Fixture {
  kind: string;
  path: string;
  is_generated: boolean;
  content: Json;
  fault: string | null;
}

const MOST_NOTES = 200;
const MOST_SILENT_ROUNDS = 20;
const ENDED = ["completed", "failed", "cancelled"];

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export function runsHandler({ content }: Fixture): boolean {
  return !("output_override" in content || "error" in content);
}

/** The result of a request that the server may answer with questions first, round by round. */
export async function inRounds(
  send: (round: Json) => Promise<Json>,
  ask: (key: string, request: Json) => Promise<Json>,
): Promise<Json> {
  let result = await send({});
  for (let silent = 0; result.resultType === "input_required"; ) {
    const requests = Object.entries<Json>(result.inputRequests ?? {});
    if (!requests.length && ++silent > MOST_SILENT_ROUNDS) {
      throw new Error("The server keeps asking for another round, with no question.");
    }
    const answers = requests.map(async ([key, request]) => [key, await ask(key, request)]);
    const inputResponses = Object.fromEntries(await Promise.all(answers));
    result = await send({ requestState: result.requestState, inputResponses });
  }
  return result;
}

/** The questions that wait for the operator. */
export class Questions {
  open = $state.raw<Question[]>([]);

  ask = (key: string, request: Json): Promise<Json> =>
    new Promise((resolve, reject) => {
      if (request.method !== "elicitation/create") {
        return reject(new Error(`The server asked for ${request.method}, which was not offered.`));
      }
      const answer = (response: Json) => {
        this.open = this.open.filter((other) => other !== question);
        resolve(response);
      };
      const question = { key, request, answer };
      this.open = [...this.open, question];
    });
}

export class Call {
  result = $state.raw<Json>();
  /** Why there is no result. */
  failure = $state<string>();
  task = $state.raw<Json>();
  history = $state.raw<Json[]>([]);
  /** The server's log and progress notifications. */
  notes = $state.raw<string[]>([]);
  fraction = $state<number>();
  milliseconds = $state<number>();
  /** Whether an App has promised to show the task's questions. */
  isAnsweredInApp = $state(false);
  readonly questions = new Questions();
  readonly trace = randomId(16);
  readonly ended: Promise<void>;
  /** Is told of each status of the task. */
  onstatus?: () => void;
  readonly #session = new Session();
  #interrupt!: (error: Error) => void;

  constructor(
    readonly tool: Json,
    readonly input: Json,
    readonly fixture?: Fixture,
  ) {
    this.ended = this.#run();
  }

  get isRunning(): boolean {
    return !this.result && this.failure === undefined;
  }

  cancel = async (): Promise<void> => {
    if (!this.task) return this.#interrupt(new Error("The call was cancelled."));
    // The task's own status says whether it worked.
    await this.#session
      .request("tasks/cancel", { taskId: this.task.taskId })
      .catch((error) => this.#note(`Cancelling failed: ${messageOf(error)}`));
  };

  async #run(): Promise<void> {
    const started = performance.now();
    const interrupted = new Promise<never>((_, reject) => (this.#interrupt = reject));
    const work = this.#resultOf(this.fixture);
    try {
      this.result = await Promise.race([work, interrupted]);
    } catch (error) {
      this.failure = messageOf(error);
    }
    this.milliseconds = performance.now() - started;
    this.questions.open = [];
    this.#session.close();
    if (link.hasLogbook || !this.#session.version) return;
    const error = { type: "ToolError", message: "The call failed." };
    const outcome = this.result && !this.result.isError ? {} : { error };
    const fields = { phase: "end", payload: { tool: this.tool.name }, ...outcome };
    emit("tool.call", this.trace, { ...fields, duration_ms: this.milliseconds });
  }

  async #resultOf(fixture?: Fixture): Promise<Json> {
    if (fixture?.fault) throw new Error(`${fixture.path} cannot be used: ${fixture.fault}`);
    if (fixture?.content.delay_ms) await pause(fixture.content.delay_ms);
    if (fixture && !runsHandler(fixture)) return cannedResult(fixture.content, this.tool.name);
    const session = this.#session;
    session.onnotification = (message) => this.#hear(message);
    session.onrequest = (message) => this.questions.ask(String(message.id), message);
    await session.open();
    if (!this.isRunning) {
      session.close();
      return {};
    }
    const wantsTask = ["optional", "required"].includes(this.tool.execution?.taskSupport);
    const params = {
      name: this.tool.name,
      arguments: this.input,
      _meta: { progressToken: this.trace, traceparent: `00-${this.trace}-${randomId(8)}-01` },
      ...(session.version !== MODERN && host.tasks && wantsTask && { task: {} }),
    };
    const result = await inRounds(
      (round) => session.request("tools/call", { ...params, ...round }, this.tool.inputSchema),
      this.questions.ask,
    );
    if (result.resultType === "task") return this.#follow(result);
    return "task" in params && result.task ? this.#followOlder(result.task) : result;
  }

  async #follow(created: Json): Promise<Json> {
    const { taskId } = created;
    /** Each key, with the last poll that may still list it though it has been answered. */
    const asked = new Map<string, number>();
    let polls = 0;
    const last = await this.#poll(created, ({ inputRequests = {} }) => {
      polls += 1;
      for (const [key, until] of asked) {
        if (!(key in inputRequests) || polls > until) asked.delete(key);
      }
      if (this.questions.open.some(({ key }) => !asked.has(key))) {
        this.questions.open = this.questions.open.filter(({ key }) => asked.has(key));
      }
      for (const [key, request] of Object.entries<Json>(inputRequests)) {
        if (asked.has(key)) continue;
        asked.set(key, Infinity);
        this.questions
          .ask(key, request)
          .then((response) => ({ taskId, inputResponses: { [key]: response } }))
          .then((update) => this.#session.request("tasks/update", update))
          .catch((error) => this.#note(`The answer was not taken: ${messageOf(error)}`))
          .then(() => asked.set(key, polls + 1));
      }
    });
    if (last.status === "completed" && last.result) return last.result;
    throw new Error(last.error?.message ?? last.statusMessage ?? `The task was ${last.status}.`);
  }

  /** Before 2026-07-28, the request for the result is also what carries the questions. */
  async #followOlder(created: Json): Promise<Json> {
    const result = this.#session.request("tasks/result", { taskId: created.taskId });
    await Promise.allSettled([result, this.#poll(created)]);
    return result;
  }

  async #poll(task: Json, onstatus?: (task: Json) => void): Promise<Json> {
    const { taskId } = task;
    this.#track(task);
    for (;;) {
      task = await this.#session.request("tasks/get", { taskId }).catch((error) => {
        // A task outlives a restart of its server, but a session of the older protocol does not.
        if (error instanceof NoAnswer && this.#session.version === MODERN) return task;
        throw error;
      });
      this.#track(task);
      onstatus?.(task);
      this.onstatus?.();
      if (ENDED.includes(task.status)) return task;
      await pause(Math.max(task.pollIntervalMs ?? task.pollInterval ?? 500, 100));
    }
  }

  #track(task: Json): void {
    const { status, statusMessage } = this.task ?? {};
    if (task.status !== status || task.statusMessage !== statusMessage) {
      this.history = [...this.history.slice(-MOST_NOTES), task];
    }
    this.task = task;
  }

  #hear({ method, params = {} }: Json): void {
    if (method === "notifications/message") {
      const { level, data } = params;
      this.#note(`${level}: ${typeof data === "string" ? data : JSON.stringify(data)}`);
    } else if (method === "notifications/progress") {
      this.fraction = params.total ? params.progress / params.total : undefined;
      if (params.message) this.#note(`progress: ${params.message}`);
    }
  }

  #note(text: string): void {
    this.notes = [...this.notes.slice(-MOST_NOTES), text];
  }
}

/** What Dockyard's runtime would send for this outcome. */
function cannedResult({ error, output_override: output }: Json, tool: string): Json {
  const _meta = { "dockyard/tool": tool, viewUUID: crypto.randomUUID() };
  const text = error ? (error.message ?? "The tool failed.") : JSON.stringify(output);
  const content = [{ type: "text", text }];
  if (!error) return { content, structuredContent: output, _meta };
  const kind = error.kind === "permission" && { "dockyard/error": "permission" };
  return { content, isError: true, _meta: { ..._meta, ...kind } };
}
