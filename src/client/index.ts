import { spawn } from "node:child_process";
import { EventEmitter, on } from "node:events";
import { execPath } from "node:process";
import type { Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import type { AgentEvent } from "../protocol/events.ts";
import type { RunResult } from "../protocol/result.ts";
import type { ApprovalQuestion } from "../protocol/rpc.ts";
import type { SessionState } from "../protocol/state.ts";
import { connect, type Request } from "./connection.ts";

export type * from "../protocol/events.ts";
export type { AssistantMessage, Message, ToolResultMessage, Usage, UserMessage } from "../protocol/messages.ts";
export type { ModelDescriptor, ThinkingLevel } from "../protocol/models.ts";
export type { DeniedCall, FileChange, RunResult } from "../protocol/result.ts";
export type { ApprovalQuestion, RpcMethod, RpcParams, RpcResult } from "../protocol/rpc.ts";
export type { SessionState } from "../protocol/state.ts";
export { RpcError } from "./connection.ts";

export interface StartOptions {
  /** Run options, such as `["--model", "openai/gpt-6.2-sol"]`. */
  readonly args?: ReadonlyArray<string>;
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Goes over a private pipe, so it is in no process listing. */
  readonly apiKey?: string;
  /** Answers confirmations. Without it they are refused, and the prompt fails with `confirmation_required`. */
  readonly onApproval?: (question: ApprovalQuestion) => boolean | Promise<boolean>;
  /** Gets zi's warnings and errors. They are dropped without it. */
  readonly onStderr?: (text: string) => void;
}

export interface Client {
  /** The state that zi started in. */
  readonly state: SessionState;
  /** Runs a prompt to its end. Failed work resolves too: look at `success`. */
  readonly prompt: (text: string) => Promise<RunResult>;
  /** The events from this call on, until zi ends. */
  readonly events: () => AsyncIterable<AgentEvent>;
  /** Any method of the protocol. */
  readonly request: Request;
  /** Ends zi, stopping any work, and gives its exit code. */
  readonly close: () => Promise<number | null>;
}

const stderrKept = 4096;

async function* firstArguments<A>(emissions: AsyncIterable<Array<A>>): AsyncGenerator<A> {
  for await (const emission of emissions) yield* emission;
}

/** Starts the zi that this module was installed with, and resolves once it is ready. */
export const start = async ({
  args = [],
  cwd,
  env,
  apiKey,
  onApproval,
  onStderr,
}: StartOptions = {}): Promise<Client> => {
  const program = fileURLToPath(new URL("zi.cjs", import.meta.url));
  const keyOption = apiKey === undefined ? [] : ["--api-key-fd", "3"];
  const child = spawn(execPath, [program, ...args, ...keyOption, "--mode", "rpc"], {
    cwd,
    env,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  (child.stdio[3] as Writable).on("error", () => {}).end(apiKey);

  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-stderrKept);
    onStderr?.(text);
  });
  child.on("error", (error) => {
    stderr += error.message;
  });
  const exited = new Promise<number | null>((resolve) => child.on("close", resolve));

  const emitter = new EventEmitter().setMaxListeners(0);
  const answer = async (question: ApprovalQuestion) => {
    const allow = await (async () => (await onApproval?.(question)) === true)().catch(() => false);
    // The question may have lapsed meanwhile, by an interrupt or its timeout.
    await request("approval.respond", { approvalId: question.approvalId, allow }).catch(() => {});
  };
  const { ready, request, closed } = connect({
    from: child.stdout,
    to: child.stdin,
    onEvent: (event) => emitter.emit("event", event),
    onApproval: answer,
    explainClose: async () => `zi ended with exit code ${await exited}. ${stderr}`.trim(),
  });
  let isOpen = true;
  void closed.then(() => {
    isOpen = false;
    emitter.emit("close");
  });

  const state = await ready;
  if (onApproval) await request("connection.set_approvals", { mode: "ask" });
  return {
    state,
    request,
    prompt: async (text) =>
      (await Promise.all([request("session.prompt", { text }), request("session.await_idle")]))[1],
    events: () => {
      const events = firstArguments<AgentEvent>(on(emitter, "event", { close: ["close"] }));
      if (!isOpen) emitter.emit("close");
      return events;
    },
    close: () => {
      child.stdin.end();
      return exited;
    },
  };
};
