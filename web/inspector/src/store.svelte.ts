// What the page knows of the server and the project, and what the operator has chosen.

import { getToolUiResourceUri } from "@modelcontextprotocol/ext-apps/app-bridge";

import { messageOf, post, readFeed, type Json } from "./backend";
import { Call, runsHandler, type Fixture } from "./call.svelte";
import { events, record } from "./logs.svelte";
import { Remote } from "./remote.svelte";
import { answer, closeAll, deliver, inSession } from "./session";
import { link } from "./settings.svelte";

export interface Catalog {
  version: string;
  server: Json;
  tools: Json[];
  prompts: Json[];
  resources: Json[];
}

/** What the preview holds: a call, or an App with no call. */
export interface Shown {
  uri?: string;
  call?: Call;
  /** By a reload, and not by the operator. */
  isRedrawn?: boolean;
}

const MOST_ENDED_CALLS = 100;
const RECONNECT_MS = 1000;

class Store {
  tab = $state("Tools");
  toolName = $state<string>();
  shown = $state.raw<Shown>();
  calls = $state.raw<Call[]>([]);
  /** Goes up when the project's files change. */
  edits = $state(0);
  /** What is typed into each tool's form. */
  readonly drafts = $state<Record<string, unknown>>({});
  readonly catalog = new Remote<Catalog>();
  readonly verdicts = new Remote<Json[]>();
  readonly tools = $derived(this.catalog.data?.tools ?? []);
  readonly tool = $derived(this.toolNamed(this.toolName) ?? this.tools[0]);

  toolNamed(name: unknown): Json | undefined {
    return this.tools.find((tool) => tool.name === name);
  }

  call(tool: Json, input: Json, fixture?: Fixture): Call {
    const call = new Call(tool, input, fixture);
    const kept = this.calls.filter((old, index) => old.isRunning || index < MOST_ENDED_CALLS);
    this.calls = [call, ...kept];
    return call;
  }

  show(tool: Json, input: Json, fixture?: Fixture): void {
    this.shown = { uri: appOf(tool), call: this.call(tool, input, fixture) };
  }

  loadCatalog = () => this.catalog.refresh(readCatalog);

  loadVerdicts = () => this.verdicts.refresh(async () => (hasProject() ? post("verdicts") : []));

  /** Draw the preview again, from the new App and fixture. No handler runs unless it only reads. */
  async redraw(isServerNew: boolean): Promise<void> {
    const { shown } = this;
    const tool = this.toolNamed(shown?.call?.tool.name);
    const kind = shown?.call?.fixture?.kind;
    const fixtures = tool && kind ? await fixturesOf(tool).catch(() => []) : [];
    const fixture = fixtures.find((each) => each.kind === kind);
    if (!shown || shown !== this.shown) return;
    if (!isServerNew && JSON.stringify(fixture) === JSON.stringify(shown.call?.fixture)) return;
    if (tool && fixture && (!runsHandler(fixture) || tool.annotations?.readOnlyHint)) {
      this.show(tool, fixture.content.input ?? {}, fixture);
    } else this.shown = { ...shown, isRedrawn: true };
  }
}

export const store = new Store();

const hasProject = () => Boolean(link.about?.project);

export async function fixturesOf(tool: Json): Promise<Fixture[]> {
  return hasProject() ? post("fixtures", { tool: tool.name }) : [];
}

export function appOf(tool: Json): string | undefined {
  try {
    return getToolUiResourceUri(tool);
  } catch {
    // It names something that is not a `ui://` resource, which no host would show.
    return undefined;
  }
}

function readCatalog(): Promise<Catalog> {
  return inSession(async (session) => {
    const { capabilities = {}, serverInfo, _meta } = session.greeting;
    const list = (feature: string, method: string, key: string) =>
      capabilities[feature] ? session.list(method, key) : Promise.resolve([]);
    const [tools, prompts, resources, templates] = await Promise.all([
      list("tools", "tools/list", "tools"),
      list("prompts", "prompts/list", "prompts"),
      list("resources", "resources/list", "resources"),
      // Many servers that have resources lack this method.
      list("resources", "resources/templates/list", "resourceTemplates").catch(() => []),
    ]);
    const server = serverInfo ?? _meta?.["io.modelcontextprotocol/serverInfo"] ?? {};
    const { version } = session;
    return { version, server, tools, prompts, resources: [...resources, ...templates] };
  });
}

let serverId: string | undefined;

const HANDLERS: Record<string, (message: Json) => unknown> = {
  answer,
  hello({ about }) {
    Object.assign(link, { about, lost: undefined, hasLogbook: true });
    store.loadVerdicts();
  },
  rpc(message) {
    record("server", message.direction, message.message);
    if (message.direction === "received") deliver(message);
  },
  server({ up }) {
    link.isServerUp = up;
    store.loadCatalog();
  },
  event({ event }) {
    link.hasLogbook = true;
    events.add(event);
    if (event.kind !== "server.lifecycle" || event.payload?.state !== "ready") return;
    // A restart can be over before the closed port is noticed.
    if (serverId && serverId !== event.server_id) store.loadCatalog();
    serverId = event.server_id;
  },
  "no-logbook": () => (link.hasLogbook = false),
  async changed({ restarted }) {
    store.edits += 1;
    store.loadVerdicts();
    if (restarted) await store.loadCatalog();
    await store.redraw(restarted);
  },
};

export async function start(): Promise<never> {
  for (;;) {
    let reason = "The inspector has stopped. Start it again, and open the URL that it prints.";
    await readFeed((message) => HANDLERS[message.type]?.(message)).catch((error) => {
      // A failure of the network is a TypeError, and says nothing useful.
      if (!(error instanceof TypeError)) reason = messageOf(error);
    });
    link.lost = reason;
    closeAll(reason);
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}
