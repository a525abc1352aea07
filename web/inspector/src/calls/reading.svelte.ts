// One request for a prompt or a resource, with its questions.

import { SvelteMap } from "svelte/reactivity";

import type { Json } from "../backend";
import { randomId } from "../logs/events.svelte";
import { Remote } from "../remote.svelte";
import { link } from "../settings.svelte";
import { inRounds, keyOf, Questions } from "./questions.svelte";
import { inSession, Session, traceparentOf } from "./session";

/** The latest for each prompt and resource. */
export const readings = new SvelteMap<string, Reading>();

export class Reading {
  readonly answer = new Remote<Json>();
  readonly questions: Questions;
  readonly trace = randomId(16);
  readonly #startedUnder = link.server?.since ?? 0;

  constructor(method: string, given: Json) {
    const questions = (this.questions = new Questions(JSON.stringify([method, given])));
    const params = { ...given, _meta: { traceparent: traceparentOf(this.trace) } };
    const read = (session: Session) => {
      session.onrequest = (message) => questions.ask(keyOf(message), message);
      return inRounds((round) => session.request(method, { ...params, ...round }), questions);
    };
    void this.answer
      .refresh(() => inSession(read, new Session(this.trace)))
      .then(() => questions.end({ keepsDrafts: !this.answer.data }));
  }

  /** Whether the answer comes from other code than is served now. */
  get isOld(): boolean {
    return this.answer.state.status !== "loading" && this.#startedUnder < (link.server?.since ?? 0);
  }
}
