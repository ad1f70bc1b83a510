import { fileURLToPath } from "node:url";
import { call } from "../../test/support/provider/script.ts";
import { argsIf, type Contender } from "./contender.ts";

const program = fileURLToPath(new URL("floor-agent.cjs", import.meta.url));

export const floor: Contender = {
  name: "floor",
  role: "floor",
  version: `no libraries, on Node ${process.versions.node}`,
  api: "openai-chat",
  configure: (url) => ({ env: { PROVIDER_URL: url } }),
  headless: ({ prompt, events }) => [process.execPath, program, prompt, ...argsIf(events, "--events")],
  shellCall: (command) => call("bash", { command }),
};
