import type { Arguments } from "../cli/arguments.ts";
import { runCli } from "../cli/run.ts";
import { runProcess } from "./process.ts";

export const main = (args: Arguments, distDir: string): void => runProcess(runCli(args), distDir, () => 1);
