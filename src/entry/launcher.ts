// The `zi` command. It tells a run from a command, and loads the bundle for that alone.
import { join } from "node:path";
import { readArguments } from "../cli/arguments.ts";
import { loadChunk, saveCodeCache } from "./code-cache.ts";

declare const RUN_BUNDLE: string;
declare const COMMAND_BUNDLE: string;

/** Effect formats a stack trace as it loads, for which V8 would parse the whole bundle again. */
const loadBundle = <Bundle>(name: string): Bundle => {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  const bundle = loadChunk(join(__dirname, name));
  Error.stackTraceLimit = stackTraceLimit;
  return bundle as Bundle;
};

process.on("exit", (code) => code === 0 && saveCodeCache());

const args = readArguments(process.argv.slice(2));
if (args.command) loadBundle<typeof import("./command.ts")>(COMMAND_BUNDLE).main(args.command, __dirname);
else loadBundle<typeof import("./run.ts")>(RUN_BUNDLE).main(args, __dirname);
