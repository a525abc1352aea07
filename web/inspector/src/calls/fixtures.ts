import { post, type Json } from "../backend";
import { link } from "../settings.svelte";

export interface Fixture {
  kind: string;
  path: string;
  is_generated: boolean;
  content: Json;
  fault: string | null;
}

export function runsHandler({ content }: Fixture): boolean {
  return !("output_override" in content || "error" in content);
}

export async function fixturesOf(tool: Json): Promise<Fixture[]> {
  return link.about?.project ? post("fixtures", { tool: tool.name }) : [];
}

/** What Dockyard's runtime would send for this outcome. */
export function cannedResult({ error, output_override: output }: Json, tool: string): Json {
  const _meta = { "dockyard/tool": tool, viewUUID: crypto.randomUUID() };
  const text = error ? (error.message ?? "The tool failed.") : JSON.stringify(output);
  const content = [{ type: "text", text }];
  if (!error) return { content, structuredContent: output, _meta };
  const kind = error.kind === "permission" && { "dockyard/error": "permission" };
  return { content, isError: true, _meta: { ..._meta, ...kind } };
}
