import type { ErrorInfo } from "./error-codes.ts";
import type { Usage } from "./messages.ts";

export interface FileChange {
  /** Relative to the workspace root, or absolute outside it. */
  readonly path: string;
  readonly status: "added" | "modified" | "deleted";
}

export interface DeniedCall {
  readonly toolName: string;
  readonly args: Readonly<Record<string, unknown>>;
  readonly reason: string;
  /** The option that would have let the call run. */
  readonly allowWith: string;
}

export interface RunResult {
  readonly type: "result";
  readonly success: boolean;
  readonly exitCode: number;
  readonly sessionId: string;
  readonly text: string;
  /** The value that fitted `--output-schema`. */
  readonly output?: unknown;
  /** Model requests that were answered. */
  readonly turns: number;
  readonly usage: Usage;
  readonly changes: ReadonlyArray<FileChange>;
  readonly undoable: boolean;
  readonly denied: ReadonlyArray<DeniedCall>;
  readonly planId?: string;
  readonly error?: ErrorInfo;
}
