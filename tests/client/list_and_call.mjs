// The TypeScript SDK's stdio client, on the command given as arguments.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
const errors = [];
client.onerror = (error) => errors.push(String(error));
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
const { tools } = await client.listTools();
const result = await client.callTool({ name: "get_claim", arguments: { claim_id: "501" } });
await client.close();
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), result, errors }));
