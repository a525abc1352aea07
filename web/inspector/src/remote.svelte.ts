import type { PageStatus } from "dockyard-web-ui";

import { messageOf } from "./backend";

/** A value that has to be fetched. Only the latest fetch counts. */
export class Remote<Data> {
  state = $state.raw<PageStatus<Data>>({ status: "loading" });
  #turn = 0;

  get data(): Data | undefined {
    return this.state.status === "ready" ? this.state.data : undefined;
  }

  /** What is shown stays until the new value has come. */
  async refresh(fetch: () => Promise<Data>): Promise<void> {
    const turn = ++this.#turn;
    const state = await fetch().then(
      (data): PageStatus<Data> => ({ status: "ready", data }),
      (error): PageStatus<Data> => ({ status: "error", message: messageOf(error) }),
    );
    if (turn === this.#turn) this.state = state;
  }
}
