import { runCommand } from "../cli/commands/index.ts";
import { commandExitCodes } from "../protocol/error-codes.ts";
import { runProcess } from "./process.ts";

export const main = (argv: ReadonlyArray<string>, distDir: string): void =>
  runProcess(runCommand(argv), distDir, ({ category }) => commandExitCodes[category]);
