// Host one App in one frame, through the official AppBridge.

import {
  AppBridge,
  buildAllowAttribute,
  getViewDisplayModes,
  isToolVisibilityModelOnly,
  PostMessageTransport,
  RESOURCE_MIME_TYPE,
  type McpUiDisplayMode,
  type McpUiHostContext,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import * as z from "zod/v4";

import {
  ELICITATION_RESPONSE,
  TASK_PROGRESS,
  TASKS_CAPABILITY,
} from "../../bridge/dockyard_web_bridge/task.svelte";
import { messageOf, post, type Json } from "./backend";
import { runsHandler, type Call, type Fixture } from "./call.svelte";
import { explainReport, Handshake } from "./faults";
import { emit, randomId, record } from "./logs.svelte";
import { inSession } from "./session";
import { host, link } from "./settings.svelte";
import { fixturesOf, store } from "./store.svelte";

const HANDSHAKE_MS = 4000;
const TEARDOWN_MS = 300;
const MOST_LISTED = 20;
const CAPABILITIES = {
  serverTools: {},
  serverResources: {},
  openLinks: {},
  logging: {},
  message: { text: {} },
  updateModelContext: { text: {}, structuredContent: {} },
};
const answers = z.object({ taskId: z.string(), inputResponses: z.record(z.string(), z.any()) });

export class Hosting {
  phase = $state<"loading" | "running" | "failed">("loading");
  faults = $state.raw<string[]>([]);
  /** What the App asked of its host. */
  requests = $state.raw<{ title: string; detail: string; at: string }[]>([]);
  height = $state<number>();
  wantedMode = $state<McpUiDisplayMode>("inline");
  meta = $state.raw<Json>({});
  #appModes = $state.raw<McpUiDisplayMode[]>();
  #bridge = $state.raw<AppBridge>();
  #context: McpUiHostContext = {};
  #frame?: HTMLIFrameElement;
  readonly #calls = new Set<Call>();
  readonly #stopped = new AbortController();
  readonly #trace: string;

  constructor(
    readonly uri: string,
    readonly call?: Call,
    readonly isRedrawn = false,
  ) {
    this.#trace = call?.trace ?? randomId(16);
  }

  get hostModes(): McpUiDisplayMode[] {
    return ["inline", ...(["fullscreen", "pip"] as const).filter((mode) => host[mode])];
  }

  /** Those that both sides allow. */
  get modes(): McpUiDisplayMode[] {
    return this.hostModes.filter((mode) => this.#appModes?.includes(mode) ?? true);
  }

  get mode(): McpUiDisplayMode {
    return this.modes.includes(this.wantedMode) ? this.wantedMode : (this.modes[0] ?? "inline");
  }

  async start(frame: HTMLIFrameElement): Promise<void> {
    this.#frame = frame;
    try {
      const url = await this.#publish();
      if (this.#stopped.signal.aborted) return;
      frame.allow = buildAllowAttribute(this.meta.permissions);
      await this.#connect(frame);
      frame.src = url;
    } catch (error) {
      this.#fail(`${this.uri} cannot be shown: ${messageOf(error)}`);
    }
  }

  /** Settles when the App has had its chance to tidy up. */
  async stop(): Promise<void> {
    if (this.phase === "running") {
      await this.#bridge?.teardownResource({}, { timeout: TEARDOWN_MS }).catch(() => {});
    }
    this.#stopped.abort();
    for (const call of this.#calls) call.onstatus = undefined;
    for (const call of this.#calls) call.isAnsweredInApp = false;
    await this.#bridge?.close();
  }

  /** Run in an effect, it keeps the App told of the theme, the mode and its room. */
  describe(width: number, height: number, isPhone: boolean): void {
    const { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
    this.#context = {
      ...(this.call && { toolInfo: { tool: this.call.tool as never } }),
      theme: host.theme,
      displayMode: this.mode,
      availableDisplayModes: this.hostModes,
      containerDimensions: this.mode === "inline" ? { width } : { width, height },
      platform: isPhone ? "mobile" : "web",
      locale,
      timeZone,
    };
    if (this.phase === "running") this.#bridge?.setHostContext(this.#context);
  }

  async #publish(): Promise<string> {
    const { uri } = this;
    const { contents } = await inSession((session) => session.request("resources/read", { uri }));
    const { mimeType, text, blob, _meta } = contents?.[0] ?? {};
    if (mimeType?.replace(/;\s+/, ";") !== RESOURCE_MIME_TYPE) {
      throw new Error(`its type is ${mimeType}, and an App's must be ${RESOURCE_MIME_TYPE}.`);
    }
    const listed = store.catalog.data?.resources.find((resource) => resource.uri === uri);
    this.meta = _meta?.ui ?? listed?._meta?.ui ?? {};
    this.#appModes = getViewDisplayModes(this.meta);
    const bytes = () => Uint8Array.from(atob(blob), (character) => character.charCodeAt(0));
    const html = text ?? new TextDecoder().decode(bytes());
    const { url, ignored } = await post<Json>("view", { uri, html, csp: this.meta.csp ?? {} });
    for (const source of ignored) this.#fault(`The App declares ${source}, which is no origin.`);
    return url;
  }

  async #connect(frame: HTMLIFrameElement): Promise<void> {
    const view = frame.contentWindow!;
    const { signal } = this.#stopped;
    const handshake = new Handshake();
    let stall: string | undefined;
    const check = (fault?: string) => {
      if (fault && this.phase === "loading" && !signal.aborted) this.#fail(fault);
    };
    const hear = ({ source, data }: MessageEvent) => {
      if (source !== view) return;
      if (data?.dockyardFault) return this.#fault(explainReport(data.dockyardFault));
      record("app", "received", data?.jsonrpc ? data : { method: "(not JSON-RPC)", data });
      check(handshake.fromApp(data));
    };
    addEventListener("message", hear, { signal });
    const wait = () => setTimeout(() => check((stall = handshake.stall)), HANDSHAKE_MS);
    frame.addEventListener("load", wait, { signal });

    const transport = new PostMessageTransport(view, view);
    const send = transport.send.bind(transport);
    transport.send = (message, options) => {
      record("app", "sent", message);
      check(handshake.fromHost(message));
      return send(message, options);
    };
    const info = { name: "dockyard-inspector", version: link.about?.version ?? "" };
    const bridge = new AppBridge(null, info, CAPABILITIES, { hostContext: this.#context });
    bridge.oninitialized = () => {
      // An App that was only slow has no fault.
      this.faults = this.faults.filter((fault) => fault !== stall);
      void this.#begin(bridge).catch(() => {});
    };
    this.#serve(bridge);
    this.#bridge = bridge;
    await bridge.connect(transport);
  }

  #serve(bridge: AppBridge): void {
    const relay = (method: string) => (params?: Json) =>
      inSession((session) => session.request(method, params)) as Promise<never>;
    const note = (title: string) => async (params: Json) => this.#noteRequest(title, params);
    bridge.onsizechange = ({ height }) => (this.height = height ?? this.height);
    bridge.oncalltool = ({ name, arguments: input }, { mcpReq }) =>
      this.#callTool(name, input ?? {}, mcpReq.signal) as Promise<never>;
    bridge.onreadresource = relay("resources/read");
    bridge.onlistresources = relay("resources/list");
    bridge.onlistresourcetemplates = relay("resources/templates/list");
    bridge.onopenlink = note("Open a link");
    bridge.onmessage = note("Send a message");
    bridge.onupdatemodelcontext = note("Update the model's context");
    bridge.onloggingmessage = note("Log");
    bridge.onrequestdisplaymode = async ({ mode }) => {
      if (this.modes.includes(mode)) this.wantedMode = mode;
      return { mode: this.mode };
    };
    bridge.setNotificationHandler(ELICITATION_RESPONSE, { params: answers }, (sent) => {
      const call = [...this.#calls].find(({ task }) => task?.taskId === sent.taskId);
      for (const { key, answer } of call?.questions.open ?? []) {
        if (Object.hasOwn(sent.inputResponses, key)) answer(sent.inputResponses[key]);
      }
    });
  }

  async #begin(bridge: AppBridge): Promise<void> {
    const { call, uri } = this;
    this.phase = "running";
    this.#appModes = getViewDisplayModes(this.meta, bridge.getAppCapabilities());
    emit("app.bridge", this.#trace, { payload: { resource_uri: uri, status: "ready" } });
    if (!call) return;
    await bridge.sendToolInput({ arguments: call.input });
    this.#share(call);
    await call.ended;
    if (call.result) await bridge.sendToolResult(call.result as never);
    else await bridge.sendToolCancelled({ reason: call.failure });
  }

  /** Tell an App that knows Dockyard's additions how the call's task stands. */
  #share(call: Call): void {
    const declared: Json | undefined =
      this.#bridge?.getAppCapabilities()?.experimental?.[TASKS_CAPABILITY];
    this.#calls.add(call);
    if (!declared) return;
    call.onstatus = () => {
      if (!call.task) return;
      const { taskId, status, statusMessage } = call.task;
      const open = call.questions.open.map(({ key, request }) => [key, request]);
      const asks = declared.answers && { inputRequests: Object.fromEntries(open) };
      const params = { taskId, status, statusMessage, fraction: call.fraction, ...asks };
      call.isAnsweredInApp = Boolean(declared.answers);
      void this.#bridge?.notification({ method: TASK_PROGRESS, params }).catch(() => {});
    };
    if (call.isRunning) call.onstatus();
  }

  async #callTool(name: string, input: Json, signal: AbortSignal): Promise<Json> {
    const tool = store.toolNamed(name);
    if (!tool || isToolVisibilityModelOnly(tool)) {
      const reason = tool ? "whose visibility leaves out `app`" : "which the server does not list";
      this.#fault(`The App called ${name}, ${reason}.`);
      throw new Error(`This App may not call ${name}.`);
    }
    emit("app.user_action", this.#trace, { payload: { tool: name } });
    const fixture = await this.#fixtureFor(tool);
    if (!fixture && !tool.annotations?.readOnlyHint && !this.#mayChangeThings()) {
      const text = `The inspector did not run ${name}, which is not read-only.`;
      this.#noteRequest("Call a tool, which was not run", { name });
      return { content: [{ type: "text", text }], isError: true };
    }
    const call = store.call(tool, input, fixture);
    signal.addEventListener("abort", call.cancel);
    this.#share(call);
    await call.ended;
    this.#calls.delete(call);
    if (!call.result) throw new Error(call.failure);
    return call.result;
  }

  /** What answers the App's call of a tool while a fixture is shown. */
  async #fixtureFor(tool: Json): Promise<Fixture | undefined> {
    const kind = this.call?.fixture?.kind;
    if (!kind) return undefined;
    const fixtures = await fixturesOf(tool);
    if (tool.annotations?.readOnlyHint) return fixtures.find((each) => each.kind === kind);
    const canned = fixtures.filter((each) => !runsHandler(each));
    return canned.find((each) => each.kind === kind) ?? canned.find((each) => each.kind === "happy");
  }

  /** Not for made-up data, and after a reload only once the operator is in the App. */
  #mayChangeThings(): boolean {
    return !this.call?.fixture && (!this.isRedrawn || document.activeElement === this.#frame);
  }

  #noteRequest(title: string, params: Json): Json {
    const entry = { title, detail: JSON.stringify(params), at: new Date().toISOString() };
    this.requests = [entry, ...this.requests].slice(0, MOST_LISTED);
    emit("app.user_action", this.#trace, { payload: { message: title } });
    return {};
  }

  #fail(message: string): void {
    this.phase = "failed";
    this.#fault(message);
  }

  #fault(message: string): void {
    if (this.faults.includes(message) || this.faults.length >= MOST_LISTED) return;
    this.faults = [...this.faults, message];
    const error = { type: "AppFault", message };
    emit("host.compat", this.#trace, { payload: { resource_uri: this.uri }, error });
  }
}
