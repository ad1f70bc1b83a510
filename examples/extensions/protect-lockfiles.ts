// A policy. It binds the model, Code Mode cells and subagents alike.
import { basename } from "node:path";
import type { ExtensionApi } from "zi/extension";

const lockfiles = new Set(["package-lock.json", "pnpm-lock.yaml", "yarn.lock", "Cargo.lock", "uv.lock"]);

export default (zi: ExtensionApi) => {
  zi.on("tool_call", ({ toolName, args }) => {
    const name = basename(`${args.path}`);
    if ((toolName === "write" || toolName === "edit") && lockfiles.has(name)) {
      return { block: `${name} is generated. Run the package manager to change it.` };
    }
  });
};
