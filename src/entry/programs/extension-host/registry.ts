import type {
  CommandDefinition,
  ExtensionApi,
  ExtensionEvents,
  SessionEntry,
  SubagentProfileDefinition,
  ToolDefinition,
} from "../../../protocol/extension-api.ts";

/** What an extension has registered. zi checks the definitions; here it is only what JSON cannot carry there. */
export interface Registry {
  readonly tools: Array<ToolDefinition>;
  readonly commands: Array<CommandDefinition>;
  readonly profiles: Array<SubagentProfileDefinition>;
  readonly handlers: Array<{ readonly name: keyof ExtensionEvents; readonly handle: (event: never) => unknown }>;
  open: boolean;
}

export const createApi = (
  registry: Registry,
  entries: Array<SessionEntry>,
  store: (entry: SessionEntry) => Promise<void>,
): ExtensionApi => {
  const add = <Item>(method: string, list: Array<Item>, item: Item, hasFunction: boolean): void => {
    if (!registry.open) throw new Error(`${method} was called too late: call it while the extension's function runs.`);
    if (!hasFunction) throw new TypeError(`${method} needs ${method === "on" ? "a handler" : "an execute"} function.`);
    list.push(item);
  };
  return {
    cwd: process.cwd(),
    registerTool: (tool) =>
      add("registerTool", registry.tools, tool as ToolDefinition, typeof tool?.execute === "function"),
    registerCommand: (command) =>
      add("registerCommand", registry.commands, command, typeof command?.execute === "function"),
    registerSubagentProfile: (profile) => add("registerSubagentProfile", registry.profiles, profile, true),
    on: (name, handle) => add("on", registry.handlers, { name, handle }, typeof handle === "function"),
    appendEntry: (type, data = null) => {
      if (typeof type !== "string") throw new TypeError("appendEntry takes a type name, then the data.");
      const entry: SessionEntry = JSON.parse(JSON.stringify({ type, data }));
      entries.push(entry);
      return store(entry);
    },
    getSessionEntries: (type) => structuredClone(entries.filter((entry) => type === undefined || entry.type === type)),
  };
};
