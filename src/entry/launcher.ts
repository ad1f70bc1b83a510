// The `zi` command. It tells a run from a command, and loads the bundle for that alone.
import { join } from "node:path";
import { readArguments } from "../cli/arguments.ts";
import { loadChunk, saveCodeCache } from "./code-cache.ts";

declare const RUN_BUNDLE: string;
declare const COMMAND_BUNDLE: string;

process.on("exit", (code) => code === 0 && saveCodeCache());

const args = readArguments(process.argv.slice(2));
if (args.command)
  (loadChunk(join(__dirname, COMMAND_BUNDLE)) as typeof import("./command.ts")).main(args.command, __dirname);
else (loadChunk(join(__dirname, RUN_BUNDLE)) as typeof import("./run.ts")).main(args, __dirname);
