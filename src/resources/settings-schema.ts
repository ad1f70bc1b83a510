import * as Schema from "effect/Schema";
import { longestTimerMs } from "../platform/duration.ts";
import { thinkingLevels } from "../protocol/models.ts";
import { accessLevels, allowRulePattern } from "../protocol/options.ts";
import type { Settings } from "../protocol/services/settings.ts";

export type SettingKey = keyof Settings;

export interface SettingsFile extends Partial<Settings> {
  readonly $schema?: string;
  readonly version?: 1;
}

export interface SettingDefinition<A> {
  readonly schema: Schema.Schema<A>;
  readonly description: string;
}

// Timers overflow above this.
const maximum = longestTimerMs;

const wholeNumber = (minimum: number) => {
  const expected = () => `Expected a whole number from ${minimum} to ${maximum}`;
  return Schema.Number.annotations({ message: expected }).pipe(
    Schema.filter((value) => (Number.isInteger(value) && value >= minimum && value <= maximum) || expected(), {
      jsonSchema: { type: "integer", minimum, maximum },
    }),
  );
};

const count = wholeNumber(0);
const positive = wholeNumber(1);
const text = Schema.String.pipe(Schema.minLength(1));
const listOf = (item: Schema.Schema<string>) =>
  Schema.Array(item).annotations({ message: () => 'Expected a list of strings, such as ["a", "b"]' });
const entry = Schema.String.pipe(Schema.pattern(/^\S(.*\S)?$/, { description: "one line with no space around it" }));
const list = listOf(entry);
// A pattern would match nothing, and so protect nothing without a word.
const literalPaths = listOf(entry.pipe(Schema.pattern(/^[^*]*$/, { description: "a file or folder, not a pattern" })));
const rules = listOf(
  entry.pipe(Schema.pattern(allowRulePattern, { description: 'a tool\'s name, or a rule such as "bash:npm test"' })),
);
const variables = listOf(Schema.String.pipe(Schema.pattern(/^\w+$/, { description: "one variable's name" })));

const setting = <A>(schema: Schema.Schema<A>, description: string): SettingDefinition<A> => ({ schema, description });

export const settingDefinitions: { readonly [Key in SettingKey]-?: SettingDefinition<NonNullable<Settings[Key]>> } = {
  defaultProvider: setting(text, "The provider to use when no model is named."),
  defaultModel: setting(text, "The model to use when none is named: provider/id, or an id of the default provider."),
  defaultThinkingLevel: setting(Schema.Literal(...thinkingLevels), "How much the model thinks."),
  externalEditor: setting(text, "The command that edits a prompt, in place of $EDITOR."),
  retryEnabled: setting(Schema.Boolean, "Whether a request that failed for a passing reason is sent again."),
  retryMaxRetries: setting(count, "How many times one request is sent again."),
  retryBaseDelayMs: setting(count, "The wait before the first retry. Later waits are longer."),
  compactionEnabled: setting(Schema.Boolean, "Whether a conversation is summarised as it nears the context window."),
  compactionReserveTokens: setting(count, "The part of the context window that is kept free for the answer."),
  compactionKeepRecentTokens: setting(count, "How much of the latest conversation compaction keeps word for word."),
  subagentWaitTimeoutMs: setting(positive, "How long wait_subagents waits when the call names no limit."),
  subagentWorkTimeoutMs: setting(positive, "How long a subagent may work on one task."),
  bashTimeoutMs: setting(positive, "How long a command may run when the call names no limit."),
  extensionTimeoutMs: setting(positive, "How long an extension may take over one call."),
  mcpTimeoutMs: setting(positive, "How long an MCP server may take over one call."),
  approvalTimeoutMs: setting(positive, "How long a client may take to answer a confirmation."),
  providerFirstEventTimeoutMs: setting(positive, "How long a provider may take to start its answer."),
  providerIdleTimeoutMs: setting(positive, "How long a provider may stay silent within an answer."),
  extensions: setting(list, "More extension files, or folders of them."),
  skills: setting(list, "More skills, or folders of them."),
  prompts: setting(list, "More prompt templates, or folders of them."),
  access: setting(Schema.Literal(...accessLevels), "What the agent may change without asking."),
  allow: setting(rules, 'Calls that are confirmed in advance, such as "bash:npm test".'),
  addDirs: setting(list, "Folders that are writable as well as the workspace."),
  passEnv: setting(variables, "Provider key variables that commands, cells and extensions may see."),
  denyRead: setting(literalPaths, "Files and folders that the file tools refuse."),
};

export const settingKeys = Object.keys(settingDefinitions) as ReadonlyArray<SettingKey>;

export const isSettingKey = (key: string): key is SettingKey => Object.hasOwn(settingDefinitions, key);

const field = (schema: Schema.Schema.AnyNoContext, description: string) =>
  Schema.optionalWith(schema, { exact: true }).annotations({ description });

/** `settings.json`, the user's and a project's alike. */
export const SettingsFile: Schema.Schema<SettingsFile> = Schema.Struct({
  $schema: field(Schema.String, "Where an editor finds this schema."),
  version: field(Schema.Literal(1), "The format of this file. Absent means 1."),
  ...Object.fromEntries(
    Object.entries(settingDefinitions).map(([key, { schema, description }]) => [key, field(schema, description)]),
  ),
}).annotations({ title: "zi settings" });
