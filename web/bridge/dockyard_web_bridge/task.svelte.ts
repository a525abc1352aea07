// Dockyard's own additions to MCP Apps: a task's progress and questions, inside the view.
// A host that knows neither message sends nothing here, and asks the user in its own form.

import type { App } from "@modelcontextprotocol/ext-apps";
import * as z from "zod/v4";

/** The App's experimental capability. A host sends questions only if it says `answers: true`. */
export const TASKS_CAPABILITY = "dockyard/tasks";
export const TASK_PROGRESS = "ui/notifications/task-progress";
export const ELICITATION_RESPONSE = "ui/notifications/elicitation-response";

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
});

export type TaskProgress = z.infer<typeof taskProgress>;

type Answer = { action: "accept"; content: Record<string, unknown> } | { action: "decline" };

/** One `ctx.ask` that the server waits on. */
export class Question {
  /** Whether the answer has left. What came of it is known only from the tool's result. */
  sent = $state(false);
  readonly key: string;
  readonly message: string;
  /** The flat form to fill in, as JSON Schema. */
  readonly schema: Record<string, unknown>;
  readonly #send: (answer: Answer) => Promise<void>;

  constructor(
    key: string,
    { params }: z.infer<typeof formRequest>,
    send: (answer: Answer) => Promise<void>,
  ) {
    this.key = key;
    this.message = params.message;
    this.schema = params.requestedSchema;
    this.#send = send;
  }

  accept = (content: Record<string, unknown>) =>
    this.#answer({ action: "accept", content: $state.snapshot(content) });

  decline = () => this.#answer({ action: "decline" });

  async #answer(answer: Answer): Promise<void> {
    if (this.sent) return;
    this.sent = true;
    await this.#send(answer);
  }
}

/** The task behind a call, if the host tells of one. It tells of every status, the last too. */
export class Task {
  progress = $state.raw<TaskProgress>();
  questions = $state.raw<Question[]>([]);

  constructor(app: App, onprogress: (progress: TaskProgress) => void) {
    app.setNotificationHandler(TASK_PROGRESS, { params: taskProgress }, (progress) => {
      const kept = progress.taskId === this.progress?.taskId ? this.questions : [];
      this.questions = openQuestions(progress, app).map(
        // A host repeats an open question at every poll, which must not reset a half-filled form.
        (question) => kept.find((known) => isSame(known, question)) ?? question,
      );
      this.progress = progress;
      onprogress(progress);
    });
  }

  /** @internal */
  end(): void {
    this.progress = undefined;
    this.questions = [];
  }
}

function openQuestions({ taskId, status, inputRequests }: TaskProgress, app: App): Question[] {
  if (status !== "input_required") return [];
  return Object.entries(inputRequests ?? {}).flatMap(([key, request]) => {
    const form = formRequest.safeParse(request).data;
    const send = (answer: Answer) =>
      app.notification({
        method: ELICITATION_RESPONSE,
        params: { taskId, inputResponses: { [key]: answer } },
      });
    return form ? [new Question(key, form, send)] : [];
  });
}

function isSame(one: Question, other: Question): boolean {
  const identity = ({ key, message, schema }: Question) => JSON.stringify([key, message, schema]);
  return identity(one) === identity(other);
}
