import { InMemoryTransport, type CallToolResult } from "@modelcontextprotocol/client";
import {
  AppBridge,
  type McpUiHostCapabilities,
  type McpUiHostContext,
} from "@modelcontextprotocol/ext-apps/app-bridge";

import { View, type ViewOptions } from "../dockyard_web_bridge";

export interface Tools {
  find: { input: { port: string }; output: { berths: string[] } };
  count: { input: Record<string, never>; output: number };
  ping: { input: Record<string, never>; output: undefined };
}

interface Setup extends ViewOptions<Tools> {
  tools?: (keyof Tools)[];
  context?: McpUiHostContext;
  capabilities?: McpUiHostCapabilities;
}

/** A view, connected to the official host class. */
export async function connected({
  tools = ["find"],
  context,
  capabilities,
  ...options
}: Setup = {}) {
  const [transport, hostEnd] = InMemoryTransport.createLinkedPair();
  const info = { name: "specs", version: "1" };
  const host = new AppBridge(null, info, capabilities ?? {}, { hostContext: context });
  await host.connect(hostEnd);
  const view = new View<Tools, keyof Tools>(
    { ...info, displayModes: ["inline", "fullscreen"], tools, withoutOutput: ["ping"] },
    { ...options, transport },
  );
  await delivered();
  return { view, host };
}

export function delivered(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve));
}

export function success(structuredContent: unknown, _meta = {}): CallToolResult {
  return { content: [], structuredContent, _meta };
}

export function failure(text: string, _meta = {}): CallToolResult {
  return { content: [{ type: "text", text }], isError: true, _meta };
}
