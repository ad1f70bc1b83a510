import * as Effect from "effect/Effect";
import type * as Scope from "effect/Scope";
import { shellCommand } from "../../platform/shell-words.ts";
import { oneLine } from "../../platform/text.ts";
import type { AgentEvent } from "../../protocol/events.ts";
import { addUsage, noUsage, type Usage } from "../../protocol/messages.ts";
import type { RunResult } from "../../protocol/result.ts";
import type { ApprovalQuestion } from "../../protocol/rpc.ts";
import { Confirmations } from "../../protocol/services/access.ts";
import { Budget } from "../../protocol/services/budget.ts";
import type { Children } from "../../protocol/services/children.ts";
import type { SubagentStatus } from "../../protocol/services/integration.ts";
import type { SubagentProfile } from "../../protocol/services/resources.ts";
import { Settings } from "../../protocol/services/settings.ts";
import { onDemand } from "../helper-process.ts";
import { startChild } from "./child.ts";
import { type LaunchServices, launchFor, type Parent } from "./launch.ts";
import type { Outcome } from "./mailbox.ts";
import { policyQuestion } from "./parent-policy.ts";

export type MemberServices = LaunchServices | Children | Confirmations | Settings;

/** One subagent. Its process starts with its first task. */
export interface Member {
  readonly progress: () => Pick<SubagentStatus, "activity" | "turns">;
  /** `ended` says that its process, and so its conversation, is gone. An interrupt ends it too. */
  readonly work: (task: string) => Effect.Effect<Outcome & { readonly ended: boolean }>;
}

const outcomeOf = ({ success, text, error }: RunResult): Outcome =>
  success ? { status: "done", text } : { status: "failed", text: [error?.message, text].filter(Boolean).join("\n") };

const subtract = (total: Usage, part: Usage): Usage =>
  addUsage(total, {
    input: -part.input,
    output: -part.output,
    cacheRead: -part.cacheRead,
    cacheWrite: -part.cacheWrite,
    cost: part.cost && -part.cost,
  });

/** `onSpent` hears of each answered request, and whether it was the task's last. */
export const makeMember = (
  parent: Parent,
  profile: SubagentProfile,
  name: string,
  onSpent: (isLast: boolean) => void,
): Effect.Effect<Member, never, MemberServices | Scope.Scope> =>
  Effect.gen(function* () {
    const budget = yield* Budget;
    const confirmations = yield* Confirmations;
    const { subagentWorkTimeoutMs } = yield* Settings;
    const progress = { activity: "starting", turns: 0 };
    let counted = { turns: 0, usage: noUsage };

    const spend = (usage: Usage) => {
      budget.spend(usage);
      counted = { turns: counted.turns + 1, usage: addUsage(counted.usage, usage) };
      progress.turns++;
    };

    const onEvent = (event: AgentEvent) => {
      if (event.type === "turn_start") progress.activity = "thinking";
      if (event.type === "tool_execution_start") {
        const subject = Object.values(event.args).find((value) => typeof value === "string") ?? "";
        progress.activity = oneLine(`${event.toolName} ${subject}`, 80);
      }
      if (event.type !== "message_end" || event.message.role !== "assistant") return;
      const { usage, stopReason } = event.message;
      if (stopReason === "aborted" || (stopReason === "error" && usage.output === 0)) return;
      spend(usage);
      onSpent(stopReason !== "toolUse");
    };

    /** Requests that no message tells of, such as a compaction's, show only in the result. */
    const settleAccounts = ({ turns, usage }: RunResult) => {
      while (counted.turns < turns) spend(subtract(usage, counted.usage));
      counted = { turns: 0, usage: noUsage };
    };

    const decide = ({ approvalId, toolName, args, reason, rule }: ApprovalQuestion) => {
      const toolCallId = `${name}:${approvalId}`;
      if (reason === policyQuestion)
        return parent.policy?.({ id: toolCallId, name: toolName, arguments: args }) ?? Effect.succeed(undefined);
      const request = { toolCallId, toolName, args, rule, reason: `${reason} (subagent ${name})` };
      return confirmations.confirm(request, shellCommand(["--allow", rule ?? toolName]));
    };

    const start = Effect.flatMap(launchFor(parent, profile), (launch) => startChild(launch, { onEvent, decide }));
    const child = yield* onDemand(start, () => true);
    const end = (text: string) => Effect.as(child.stop, { status: "failed" as const, text, ended: true });

    return {
      progress: () => progress,
      work: (task) =>
        child.get.pipe(
          Effect.flatMap((run) => run(task)),
          Effect.tap(settleAccounts),
          Effect.map((result) => ({ ...outcomeOf(result), ended: false })),
          Effect.timeout(subagentWorkTimeoutMs),
          Effect.catchAll(({ _tag, message }) =>
            end(
              _tag === "TimeoutException"
                ? `The subagent was ended after ${subagentWorkTimeoutMs} ms (subagentWorkTimeoutMs). Its edits so far stay.`
                : `The subagent failed: ${message}`,
            ),
          ),
          Effect.onInterrupt(() => child.stop),
        ),
    };
  });
