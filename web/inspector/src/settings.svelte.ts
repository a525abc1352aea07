import type { McpUiTheme } from "@modelcontextprotocol/ext-apps/app-bridge";

const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;

/** What kind of host the inspector is being. */
export const host = $state({
  apps: true,
  tasks: true,
  logging: true,
  legacy: false,
  fullscreen: true,
  pip: true,
  theme: (prefersDark ? "dark" : "light") as McpUiTheme,
});

interface Link {
  about?: { page: string; url: string; project: string | null; version: string };
  /** Why the page has no connection to its backend. */
  lost?: string;
  isServerUp?: boolean;
  hasLogbook: boolean;
}

export const link = $state<Link>({ hasLogbook: true });
