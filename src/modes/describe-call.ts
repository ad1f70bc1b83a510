import type { ToolArguments } from "../protocol/services/tools.ts";

/** The tool and what it works on, which for the built-in tools is the command, pattern or path. */
export const describeCall = ({ toolName, args }: { readonly toolName: string; readonly args: ToolArguments }): string =>
  `${toolName} ${[args.command, args.pattern, args.path, ...Object.values(args)].find((value) => typeof value === "string") ?? ""}`;
