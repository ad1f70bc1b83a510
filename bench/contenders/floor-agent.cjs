// The least that an agent on Node must do: no libraries, checks, sandbox or journal.
const { request } = require("node:http");

const [prompt, events] = process.argv.slice(2);
const messages = [{ role: "user", content: prompt }];
const parameters = { type: "object", properties: { command: { type: "string" } } };
const tools = [{ type: "function", function: { name: "bash", parameters } }];

const print = (event) => process.stdout.write(`${JSON.stringify(event)}\n`);

function read(response) {
  let pending = "";
  let content = "";
  let call;
  response.setEncoding("utf8").on("data", (chunk) => {
    const frames = (pending + chunk).split("\n\n");
    pending = frames.pop();
    let text = "";
    for (const frame of frames) {
      if (!frame.startsWith("data: {")) continue;
      const delta = JSON.parse(frame.slice("data: ".length)).choices[0]?.delta;
      text += delta?.content ?? "";
      const part = delta?.tool_calls?.[0];
      if (part && call) call.function.arguments += part.function.arguments;
      else if (part) call = part;
    }
    content += text;
    if (events && text) print({ type: "delta", text });
  });
  response.on("end", () => (call ? runTool(call) : finish(content)));
}

function runTool(call) {
  const { command } = JSON.parse(call.function.arguments);
  const content = require("node:child_process").execFileSync("bash", ["-c", command], { encoding: "utf8" });
  messages.push({ role: "assistant", tool_calls: [call] }, { role: "tool", tool_call_id: call.id, content });
  ask();
}

function finish(text) {
  if (events) print({ type: "result", text });
  else process.stdout.write(`${text}\n`);
}

function ask() {
  const body = JSON.stringify({ model: "m", stream: true, tools, messages });
  request(`${process.env.PROVIDER_URL}/v1/chat/completions`, { method: "POST" }, read).end(body);
}

ask();
