// Lists and calls tools with the official TypeScript client, and prints what it saw as JSON.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [mode, target] = process.argv.slice(2);
const transport = target.startsWith("http://")
  ? new StreamableHTTPClientTransport(new URL(target))
  : new StdioClientTransport({ command: target, args: ["-m", "conformance"], env: process.env });

const client = new Client(
  { name: "typescript", version: "1.0.0" },
  { capabilities: { elicitation: {} }, versionNegotiation: { mode } },
);
client.setRequestHandler("elicitation/create", () => ({
  action: "accept",
  content: { name: "Ada" },
}));
await client.connect(transport);

const { tools } = await client.listTools();
const sum = await client.callTool({ name: "add", arguments: { region: "eu", numbers: [1, 2] } });
const refused = await client.callTool({ name: "add", arguments: { region: "eu", numbrs: [] } });
const asked = await client.callTool({ name: "test_input_required_result_elicitation" });
console.log(
  JSON.stringify({
    version: client.getNegotiatedProtocolVersion(),
    tools: tools.map((tool) => tool.name),
    sum: sum.structuredContent,
    refused: refused.isError,
    asked: asked.content[0].text,
  }),
);
await client.close();
