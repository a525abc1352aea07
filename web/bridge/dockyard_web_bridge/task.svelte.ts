// Dockyard's own additions to MCP Apps: a task's progress and questions, inside the view.
// A host that knows neither message sends nothing here, and asks the user in its own form.

import type { App } from "@modelcontextprotocol/ext-apps";
import * as z from "zod/v4";

import type { Memory } from "./memory.svelte";
import { failureOf } from "./state";

/** The App's experimental capability. A host sends questions only if it says `answers: true`. */
export const TASKS_CAPABILITY = "dockyard/tasks";
export const TASK_PROGRESS = "ui/notifications/task-progress";
export const ELICITATION_RESPONSE = "ui/notifications/elicitation-response";

const CONFIRMATION_MILLIS = 10_000;

const formRequest = z.object({
  method: z.literal("elicitation/create"),
  params: z.object({ message: z.string(), requestedSchema: z.record(z.string(), z.unknown()) }),
});

const taskProgress = z.object({
  taskId: z.string(),
  status: z.enum(["working", "input_required", "completed", "failed", "cancelled"]),
  statusMessage: z.string().optional(),
  fraction: z.number().optional(),
  inputRequests: z.record(z.string(), z.unknown()).optional(),
  outage: z.string().optional(),
  undelivered: z.record(z.string(), z.string()).optional(),
});

export type TaskProgress = z.infer<typeof taskProgress>;

type Answer = { action: "accept"; content: Record<string, unknown> } | { action: "decline" };

/** One `ctx.ask` that the server waits on. It stays the same object for as long as its task runs. */
export class Question {
  /** Whether the answer has left. What came of it is known only from the tool's result. */
  sent = $state(false);
  /** Why the question is open again, after an answer that did not get through. */
  notice = $state<string>();
  readonly key: string;
  readonly message: string;
  /** The flat form to fill in, as JSON Schema. */
  readonly schema: Record<string, unknown>;
  /** A place for the half-made answer, as JSON, which outlives the frame as `remember` does. */
  readonly remembered: { current: any };
  readonly #send: (answer: Answer) => Promise<void>;
  #waitsSince = 0;

  constructor(
    key: string,
    { params }: z.infer<typeof formRequest>,
    remembered: { current: unknown },
    send: (answer: Answer) => Promise<void>,
  ) {
    this.key = key;
    this.message = params.message;
    this.schema = params.requestedSchema;
    this.remembered = remembered;
    this.#send = send;
  }

  accept = (content: Record<string, unknown>) =>
    this.#answer({ action: "accept", content: $state.snapshot(content) });

  decline = () => this.#answer({ action: "decline" });

  /** @internal The host has listed this question once more. */
  follow({ outage, undelivered = {} }: TaskProgress, wasGone: boolean): void {
    // Through an outage the host holds the answer, and will deliver it.
    if (outage) this.#waitsSince = Date.now();
    if (Object.hasOwn(undelivered, this.key)) {
      this.#reopen(`The answer was not taken: ${undelivered[this.key]}`);
    } else if (this.sent && wasGone) {
      this.#reopen("The server asks again. Your answer is as you left it.");
    } else if (this.sent && Date.now() - this.#waitsSince > CONFIRMATION_MILLIS) {
      this.#reopen("The server has not confirmed your answer. If it has it, the first one counts.");
    }
  }

  async #answer(answer: Answer): Promise<void> {
    if (this.sent) return;
    this.sent = true;
    this.notice = undefined;
    this.#waitsSince = Date.now();
    await this.#send(answer).catch((error) =>
      this.#reopen(`The answer was not sent: ${failureOf(error).message}`),
    );
  }

  #reopen(notice: string): void {
    this.sent = false;
    this.notice = notice;
  }
}

/** The task behind a call, if the host tells of one. It tells of every status, the last too. */
export class Task {
  progress = $state.raw<TaskProgress>();
  questions = $state.raw<Question[]>([]);

  readonly #app: App;
  readonly #memory: Memory;
  /** Every question so far. A host repeats one at each poll, which must not reset its form. */
  readonly #asked = new Map<string, Question>();

  constructor(app: App, memory: Memory, onprogress: (progress: TaskProgress) => void) {
    this.#app = app;
    this.#memory = memory;
    app.setNotificationHandler(TASK_PROGRESS, { params: taskProgress }, (progress) => {
      const open = this.#openQuestions(progress);
      for (const question of open) question.follow(progress, !this.questions.includes(question));
      this.questions = open;
      this.progress = progress;
      onprogress(progress);
    });
  }

  /** What the host says while it cannot reach the server. The task is not lost. */
  get outage(): string | undefined {
    return this.progress?.outage;
  }

  /** @internal */
  end(): void {
    this.progress = undefined;
    this.questions = [];
    this.#asked.clear();
  }

  #openQuestions({ taskId, status, inputRequests }: TaskProgress): Question[] {
    if (status !== "input_required") return [];
    return Object.entries(inputRequests ?? {}).flatMap(([key, request]) => {
      const form = formRequest.safeParse(request).data;
      if (!form) return [];
      const identity = JSON.stringify([taskId, key, form.params]);
      if (!this.#asked.has(identity)) {
        const remembered = this.#memory.value(`dockyard/answer/${taskId}/${key}`, undefined);
        const send = (answer: Answer) =>
          this.#app.notification({
            method: ELICITATION_RESPONSE,
            params: { taskId, inputResponses: { [key]: answer } },
          });
        this.#asked.set(identity, new Question(key, form, remembered, send));
      }
      return [this.#asked.get(identity)!];
    });
  }
}
