// The questions that a server puts to the operator.

import { pause, type Json } from "../backend";
import { draftOf, dropDraft } from "../kept.svelte";
import { isReachable } from "../settings.svelte";

const MOST_SILENT_ROUNDS = 20;
const RETRY_MS = 200;

export class Question {
  /** The operator's answer, for as long as the server is not known to have it. */
  response = $state.raw<Json>();
  /** Why the server did not take the last answer. */
  refusal = $state<string>();

  /** `request` is the `elicitation/create`. `form` names what is typed in answer to it. */
  constructor(
    readonly key: string,
    readonly request: Json,
    readonly form: string,
    readonly onanswer: (response: Json) => void,
  ) {}

  /** Where the operator is asked to go, if the question is no form. */
  get url(): string | undefined {
    const { mode, url } = this.request.params ?? {};
    return mode === "url" ? String(url) : undefined;
  }

  get draft() {
    return draftOf(this.form, this.request.params?.requestedSchema);
  }

  answer(response: Json): void {
    this.response = response;
    this.refusal = undefined;
    this.onanswer(response);
  }
}

/** Before 2026-07-28 a question has no key, unless Dockyard's runtime has named it. */
export function keyOf({ params }: Json): string {
  return String(params?._meta?.["dockyard/key"] ?? params?.message);
}

/** The questions of one request, and then of its task. */
export class Questions {
  open = $state.raw<Question[]>([]);
  /** The time that a request has spent waiting for the operator. */
  waitedMs = 0;
  readonly #forms = new Set<string>();

  /** A request that is made again after a failure has the same `subject`, and so the same forms. */
  constructor(public subject: string) {}

  add(key: string, request: Json, onanswer: (response: Json) => void): Question {
    const { message, requestedSchema } = request.params ?? {};
    const form = JSON.stringify([this.subject, key, message, requestedSchema]);
    const question = new Question(key, request, form, onanswer);
    this.#forms.add(form);
    this.open = [...this.open, question];
    return question;
  }

  remove(question: Question): void {
    this.open = this.open.filter((other) => other !== question);
  }

  /** The answer, once there is a server to take it. */
  ask = async (key: string, request: Json): Promise<Json> => {
    if (request.method !== "elicitation/create") {
      throw new Error(`The server asked for ${request.method}, which was not offered.`);
    }
    const asked = performance.now();
    const answered = Promise.withResolvers<Json>();
    const question = this.add(key, request, answered.resolve);
    await answered.promise;
    while (!isReachable() && this.open.includes(question)) await pause(RETRY_MS);
    // Its call has ended meanwhile, so the answer goes nowhere.
    if (!this.open.includes(question)) return new Promise(() => {});
    this.remove(question);
    if (!this.open.length) this.waitedMs += performance.now() - asked;
    return question.response!;
  };

  /** What was typed is kept only if the answers may have been lost. */
  end({ keepsDrafts }: { keepsDrafts: boolean }): void {
    this.open = [];
    if (!keepsDrafts) this.#forms.forEach(dropDraft);
  }
}

/** The result of a request that the server may answer with questions first, round by round. */
export async function inRounds(
  send: (round: Json) => Promise<Json>,
  { ask }: Questions,
): Promise<Json> {
  let result = await send({});
  for (let silent = 0; result.resultType === "input_required";) {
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
