// A stdio MCP server for what the real ones cannot show. TOOLS tools come in pages of 30, in reverse order.
const { appendFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

const note = (text) => process.env.LOG && appendFileSync(process.env.LOG, `${text}\n`);
const send = (message, asBatch) => {
  const line = JSON.stringify({ jsonrpc: "2.0", ...message });
  console.log(asBatch ? `[${line}]` : line);
};
const tool = (name, inputSchema = { type: "object" }) => ({ name, description: `Does ${name}.`, inputSchema });
const tools = [
  tool("hang"),
  tool("crash"),
  tool("odd.name/here", { type: "object", anyOf: [{ properties: { list: { type: "array" } }, required: ["list"] }] }),
  ...Array.from({ length: Number(process.env.TOOLS ?? 0) }, (_, n) => tool(`widget_${n}`)),
].reverse();

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "stub", version: "1" },
  }),
  "tools/list": ({ cursor = 0 } = {}) => {
    const end = Number(cursor) + 30;
    return { tools: tools.slice(Number(cursor), end), nextCursor: end < tools.length ? `${end}` : undefined };
  },
  "tools/call": ({ name, arguments: args }) => {
    if (name === "crash") process.exit(9);
    return name === "hang" ? undefined : { content: [{ type: "text", text: `${name} ${JSON.stringify(args)}` }] };
  },
};

console.log("A banner that is not JSON");
note(`pid ${process.pid}`);
setInterval(() => {}, 1000);
setTimeout(
  () => {
    createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      note(method);
      const result = methods[method]?.(params);
      if (result) send({ id, result }, method === "tools/list");
    });
  },
  Number(process.env.DELAY ?? 0),
);
