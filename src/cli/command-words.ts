/** Known here so that a run can be told from a command without loading the commands. */
export const commandWords: ReadonlyArray<string> = [
  "acp",
  "apply",
  "auth",
  "completions",
  "config",
  "context",
  "diff",
  "help",
  "mcp",
  "models",
  "plans",
  "sandbox",
  "schema",
  "sessions",
  "trust",
  "undo",
];
