import { relative } from "node:path";
import { isInside } from "../../platform/paths.ts";
import type { Risk } from "../../protocol/operation.ts";

const fewFiles = 10;

/** What git, zi or an MCP client would later run or obey. */
const controlNames = new Set([".git", ".zi", ".mcp.json"]);

const isSensitive = (root: string, agentDir: string, path: string): boolean =>
  !isInside(root, path) ||
  isInside(agentDir, path) ||
  relative(root, path)
    .split("/")
    .some((name) => controlNames.has(name.toLowerCase()));

export const riskOf = (root: string, agentDir: string, paths: ReadonlyArray<string>): Risk => {
  if (paths.length === 0) return "none";
  if (paths.some((path) => isSensitive(root, agentDir, path))) return "high";
  return paths.length > fewFiles ? "medium" : "low";
};
