import * as Context from "effect/Context";
import type { ThinkingLevel } from "../models.ts";
import type { AccessLevel } from "../options.ts";

/** Defaults, then the user's file, then what a trusted project may set. Paths are absolute. */
export interface Settings {
  readonly defaultProvider?: string;
  readonly defaultModel?: string;
  readonly defaultThinkingLevel: ThinkingLevel;
  readonly externalEditor?: string;
  readonly retryEnabled: boolean;
  readonly retryMaxRetries: number;
  readonly retryBaseDelayMs: number;
  readonly compactionEnabled: boolean;
  readonly compactionReserveTokens: number;
  readonly compactionKeepRecentTokens: number;
  readonly subagentWaitTimeoutMs: number;
  readonly subagentWorkTimeoutMs: number;
  readonly bashTimeoutMs: number;
  readonly extensionTimeoutMs: number;
  readonly mcpTimeoutMs: number;
  readonly approvalTimeoutMs: number;
  readonly providerFirstEventTimeoutMs: number;
  readonly providerIdleTimeoutMs: number;
  readonly extensions: ReadonlyArray<string>;
  readonly skills: ReadonlyArray<string>;
  readonly prompts: ReadonlyArray<string>;
  readonly access: AccessLevel;
  readonly allow: ReadonlyArray<string>;
  readonly addDirs: ReadonlyArray<string>;
  readonly passEnv: ReadonlyArray<string>;
  readonly denyRead: ReadonlyArray<string>;
}
export const Settings: Context.Tag<Settings, Settings> = Context.GenericTag("zi/Settings");

export const defaultSettings: Settings = {
  defaultThinkingLevel: "medium",
  retryEnabled: true,
  retryMaxRetries: 4,
  retryBaseDelayMs: 1000,
  compactionEnabled: true,
  compactionReserveTokens: 16_384,
  compactionKeepRecentTokens: 20_000,
  subagentWaitTimeoutMs: 300_000,
  subagentWorkTimeoutMs: 1_800_000,
  bashTimeoutMs: 600_000,
  extensionTimeoutMs: 60_000,
  mcpTimeoutMs: 120_000,
  approvalTimeoutMs: 600_000,
  providerFirstEventTimeoutMs: 600_000,
  providerIdleTimeoutMs: 300_000,
  extensions: [],
  skills: [],
  prompts: [],
  access: "workspace",
  allow: [],
  addDirs: [],
  passEnv: [],
  denyRead: [],
};
