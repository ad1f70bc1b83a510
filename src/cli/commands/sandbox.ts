import * as Effect from "effect/Effect";
import * as Layer from "effect/Layer";
import { runSandboxed } from "../../operations/sandbox.ts";
import { secretsLayer } from "../../providers/secrets.ts";
import { accessLayer } from "../../tools/access.ts";
import { type Commands, located, passthrough } from "./kit/command.ts";
import { commandLine } from "./kit/parameters.ts";
import { configuration } from "./kit/services.ts";

const confinement = Layer.provide(Layer.merge(accessLayer({}), secretsLayer(undefined)), configuration);

export const commands: Commands = [
  passthrough({
    name: "sandbox",
    summary: "Run a program confined as the agent's commands are, with its own streams and exit status",
    examples: ["zi sandbox -- npm test"],
    takes: { command: commandLine("COMMAND", "The program and its arguments") },
    risk: "medium",
    run: ({ command }, directories) => located(Effect.provide(runSandboxed(command), confinement), directories),
  }),
];
