import * as Effect from "effect/Effect";
import { Approvals } from "../../protocol/services/access.ts";
import type { Integration } from "../../protocol/services/integration.ts";

// A policy may have state, such as a switch that a command sets, so a subagent asks its parent's and not a copy.

/** Set in the environment of a subagent whose parent has `tool_call` handlers. */
export const policyVariable = "ZI_ASK_PARENT_POLICY";

/** The reason that marks an approval request as a question for those handlers, and not for the user. */
export const policyQuestion = "the parent's extensions judge every call";

export const parentPolicy: Effect.Effect<Integration["beforeToolCall"], never, Approvals> = Effect.map(
  Approvals,
  ({ ask }) =>
    ({ id, name, arguments: args }) =>
      Effect.map(ask({ toolCallId: id, toolName: name, args, reason: policyQuestion }), (answer) => {
        if (answer.kind === "unanswered") return "the parent's extensions did not answer";
        return answer.kind === "no" ? (answer.reason ?? "no reason given") : undefined;
      }),
);
