// Calls tools with a TypeScript client. Reads {client, url, key | command, args, calls} and prints {tools, results}.
// It is run from the folder that `tests.stack.install.mcp_clients` fills.
const job = JSON.parse(process.argv[1]);
const gemini = job.client === "gemini";

const { Client, StdioClientTransport, StreamableHTTPClientTransport } = Object.assign(
  {},
  ...(await Promise.all(
    (gemini
      ? ["sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js"]
      : ["client", "client/stdio"]
    ).map((name) => import(`@modelcontextprotocol/${name}`)),
  )),
);
const { McpComplianceTransport } = await import("./package/dist/src/tools/mcp-compliance-transport.js");

const transport = job.url
  ? new StreamableHTTPClientTransport(new URL(job.url), { requestInit: { headers: { Authorization: `Bearer ${job.key}` } } })
  : new StdioClientTransport({ command: job.command, args: job.args, env: process.env });
const client = new Client({ name: "test", version: "1" });
await client.connect(gemini ? new McpComplianceTransport(transport) : transport);

const { tools } = await client.listTools();
const results = [];
let entryId;
for (const [name, given] of job.calls) {
  const args = JSON.parse(JSON.stringify(given).replaceAll("ENTRY", entryId));
  const result = await client.callTool({ name, arguments: args }).catch((error) => ({ code: error.code ?? error.message }));
  entryId ??= result.structuredContent?.entry_id;
  results.push(result);
}
await client.close();
console.log(JSON.stringify({ tools, results }));
