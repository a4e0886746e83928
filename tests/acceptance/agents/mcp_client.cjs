// Lists maiterm's tools and calls one with the official TypeScript client: node mcp_client.cjs TOOL ARGUMENTS
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

function transport({ STDIO, URL: address, TOKEN }) {
  if (STDIO) return new StdioClientTransport(JSON.parse(STDIO));
  const requestInit = { headers: { Authorization: `Bearer ${TOKEN}` } };
  return new StreamableHTTPClientTransport(new URL(address), { requestInit });
}

async function main([name, given]) {
  const client = new Client({ name: "acceptance", version: "1" });
  await client.connect(transport(process.env));
  const { tools } = await client.listTools();
  const result = await client.callTool({ name, arguments: JSON.parse(given) });
  console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), text: result.content[0].text }));
  await client.close();
}

main(process.argv.slice(2));
