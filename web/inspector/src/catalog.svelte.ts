// What the server lists.

import { getToolUiResourceUri } from "@modelcontextprotocol/ext-apps/app-bridge";

import type { Json } from "./backend";
import { inSession } from "./calls/session";
import { Remote } from "./remote.svelte";
import { place } from "./settings.svelte";

interface Lists {
  version: string;
  server: Json;
  /** Whether the server answers `tasks/list`. */
  listsTasks: boolean;
  tools: Json[];
  prompts: Json[];
  resources: Json[];
}

class Catalog {
  readonly latest = new Remote<Lists>();
  /** The last that could be read. They stay while the server is away, and so do their forms. */
  lists = $state.raw<Lists>();
  readonly tools = $derived(this.lists?.tools ?? []);
  /** The one that the operator has chosen. */
  readonly tool = $derived(this.toolNamed(place.chosen.tools) ?? this.tools[0]);
  #loading = Promise.resolve();

  toolNamed(name: unknown): Json | undefined {
    return this.tools.find((tool) => tool.name === name);
  }

  /** Settles once the newest reading has, which may be one that began later. */
  load = async (): Promise<void> => {
    let awaited;
    this.#loading = this.latest.refresh(readLists);
    while (awaited !== this.#loading) await (awaited = this.#loading);
    this.lists = this.latest.data ?? this.lists;
  };
}

export const catalog = new Catalog();

export function appOf(tool: Json): string | undefined {
  try {
    return getToolUiResourceUri(tool);
  } catch {
    // It names something that is not a `ui://` resource, which no host would show.
    return undefined;
  }
}

export const isReadOnly = (tool: Json) => Boolean(tool.annotations?.readOnlyHint);

function readLists(): Promise<Lists> {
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
    return {
      version: session.version,
      server: serverInfo ?? _meta?.["io.modelcontextprotocol/serverInfo"] ?? {},
      listsTasks: Boolean(capabilities.tasks?.list),
      tools,
      prompts,
      resources: [...resources, ...templates],
    };
  });
}
