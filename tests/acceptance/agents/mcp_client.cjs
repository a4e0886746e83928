// Lists maiterm's tools and calls one with the official TypeScript client: node mcp_client.cjs TOOL ARGUMENTS
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main([name, given]) {
  const client = new Client({ name: "acceptance", version: "1" });
  const requestInit = { headers: { Authorization: `Bearer ${process.env.TOKEN}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(process.env.URL), { requestInit }));
  const { tools } = await client.listTools();
  const result = await client.callTool({ name, arguments: JSON.parse(given) });
  console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), text: result.content[0].text }));
  await client.close();
}

main(process.argv.slice(2));
