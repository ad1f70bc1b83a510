import { nameForPath } from "../../platform/paths.ts";

const maxLength = 64;

/** `mcp__SERVER__TOOL` in the characters and length that providers take. A hash keeps cut and clashing names apart. */
export const mcpToolName = (server: string, tool: string, taken: ReadonlySet<string>): string => {
  const name = `mcp__${server}__${tool}`.replace(/[^\w-]/g, "_");
  if (name.length <= maxLength && !taken.has(name)) return name;
  const hash = nameForPath(JSON.stringify([server, tool])).slice(-8);
  return `${name.slice(0, maxLength - hash.length - 1)}_${hash}`;
};
