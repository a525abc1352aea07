import type { App } from "@modelcontextprotocol/ext-apps";

const SAVE_DELAY_MILLIS = 300;

type Saved = Record<string, unknown>;

/** View state that outlives the frame: with the host where it offers that, else by `viewUUID`. */
export class Memory {
  #saved = $state.raw<Saved>({});
  #storageKey?: string;
  #timer?: ReturnType<typeof setTimeout>;
  readonly #app: App;

  constructor(app: App) {
    this.#app = app;
  }

  value<Value>(key: string, initial: Value): { current: Value } {
    const memory = this;
    return {
      get current() {
        return Object.hasOwn(memory.#saved, key) ? (memory.#saved[key] as Value) : initial;
      },
      set current(value) {
        memory.#saved = { ...memory.#saved, [key]: $state.snapshot(value) };
        memory.#saveSoon();
      },
    };
  }

  restore(saved: Saved | null | undefined): void {
    this.#saved = { ...saved, ...this.#saved };
  }

  identify(viewUUID: unknown): void {
    if (typeof viewUUID !== "string" || this.#storageKey || this.#isKeptByHost) return;
    this.#storageKey = `dockyard/view/${viewUUID}`;
    try {
      this.restore(JSON.parse(localStorage.getItem(this.#storageKey) ?? "null"));
    } catch {
      // A frame without an origin has no storage, so its state lasts as long as it does.
    }
  }

  async flush(): Promise<void> {
    if (this.#timer === undefined) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    try {
      if (this.#isKeptByHost) await this.#app.setViewState(this.#saved);
      else if (this.#storageKey)
        localStorage.setItem(this.#storageKey, JSON.stringify(this.#saved));
    } catch (error) {
      console.warn("The view's state was not saved:", error);
    }
  }

  get #isKeptByHost(): boolean {
    return this.#app.getHostCapabilities()?.viewState !== undefined;
  }

  #saveSoon(): void {
    if (this.#app.getHostCapabilities()?.viewState?.readOnly) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), SAVE_DELAY_MILLIS);
  }
}
