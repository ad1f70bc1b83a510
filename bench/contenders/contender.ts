import type { Files } from "../../test/support/files.ts";
import type { Api, Call } from "../../test/support/provider/script.ts";

export type Command = readonly string[];

export interface Headless {
  readonly prompt: string;
  /** Prints JSON events instead of the answer alone. */
  readonly events?: boolean;
  /** Continues the latest session. */
  readonly resume?: boolean;
}

/** How to point one agent at the provider and drive it. What an agent is not measured in is left out. */
export interface Contender {
  readonly name: string;
  readonly role: "subject" | "peer" | "floor";
  /** With its runtime, for the report. */
  readonly version: string;
  readonly api: Api;
  /** Files in its home, and variables. `url` has no path. */
  configure(url: string, key: string): { readonly files?: Files; readonly env?: NodeJS.ProcessEnv };
  headless(run: Headless): Command;
  shellCall(command: string): Call;
  readonly rpc?: { readonly command: Command; prompt(id: string, text: string): object };
  readonly interactive?: Command;
}

/** So large that no workload leads to a compaction. */
export const contextWindow = 1_000_000;

export const argsIf = (condition: unknown, ...args: string[]): Command => (condition ? args : []);
