// Drives tasks with the official Tasks client, on either wire, and prints what it saw as JSON.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createTaskSessionFromClient } from "@modelcontextprotocol/ext-tasks/client";

const [mode, url] = process.argv.slice(2);
const clientInfo = { name: "typescript", version: "1.0.0" };
const capabilities = { elicitation: {}, extensions: { "io.modelcontextprotocol/tasks": {} } };
const client = new Client(clientInfo, { capabilities, versionNegotiation: { mode } });
await client.connect(new StreamableHTTPClientTransport(new URL(url)));
const protocolVersion = client.getNegotiatedProtocolVersion();

// On 2026-07-28 the package leaves it to its host to carry each request.
async function rawDispatch(request, options) {
  const name = request.params.name;
  const response = await fetch(url, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": protocolVersion,
      "mcp-method": request.method,
      ...(name && { "mcp-name": name }),
      ...options?.context?.headers,
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: crypto.randomUUID(), ...request }),
  });
  const { result, error } = await response.json();
  return error ? { kind: "error", error } : { kind: "result", result };
}

const v2RequestFraming = { protocolVersion, clientInfo, clientCapabilities: capabilities };
const session = createTaskSessionFromClient(client, {
  endpointId: "conformance",
  ...(mode === "auto" && { rawDispatch, v2RequestFraming }),
  onInputRequest: async () => ({ action: "accept", content: { name: "Ada", confirm: true } }),
});

async function run(tool, args, before = async () => {}) {
  const execution = await session.callTool(tool, args, { task: { preference: "require" } });
  await before(execution);
  const { outcome } = await execution.settle();
  return [execution.kind, outcome.status, outcome.result?.content[0].text ?? null];
}

const [computed, asked, cancelled, crashed] = await Promise.all([
  run("slow_compute", { seconds: 0, label: "it" }),
  run("multi_input", {}),
  run("slow_compute", { seconds: 60 }, (execution) => execution.cancel()),
  run("protocol_error_job", {}),
]);
console.log(JSON.stringify({ protocolVersion, computed, asked, cancelled, crashed }));
await session.close();
await client.close();
