import type { McpUiTheme } from "@modelcontextprotocol/ext-apps/app-bridge";

import type { Json } from "./backend";
import { kept } from "./kept.svelte";

const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;

/** What kind of host the inspector is being. */
export const host = kept("host", {
  apps: true,
  tasks: true,
  logging: true,
  legacy: false,
  fullscreen: true,
  pip: true,
  theme: (prefersDark ? "dark" : "light") as McpUiTheme,
});

/** Where the operator is in the page. */
export const place = kept("place", {
  tab: "Tools",
  /** The chosen entry of each of the server's lists. */
  chosen: {} as Record<string, string | undefined>,
  device: "Fit",
  railWidth: undefined as number | undefined,
  byTrace: false,
});

const filter = () => ({ query: "", chosen: {} as Record<string, string> });

export const filters = kept("filters", {
  tools: filter(),
  prompts: filter(),
  resources: filter(),
  Apps: filter(),
  Tasks: filter(),
  Events: filter(),
  RPC: filter(),
});

/** How the server stands. The backend's `ServerStatus` describes the fields. */
export interface ServerStatus {
  is_up: boolean;
  since: number;
  is_own: boolean;
  is_busy: boolean;
  is_behind: boolean;
  death: string | null;
  died_at: number;
  setbacks: Json[];
}

interface Link {
  about?: { page: string; url: string; project: string | null; version: string; frames: string };
  /** Why the page has no connection to its backend. */
  lost?: string;
  server?: ServerStatus;
  hasLogbook: boolean;
}

export const link = $state<Link>({ hasLogbook: true });

/** Whether a request could reach the server now. */
export const isReachable = () => !link.lost && link.server?.is_up !== false;
