import * as Effect from "effect/Effect";
import { Approvals } from "../../protocol/services/access.ts";
import type { Integration } from "../../protocol/services/integration.ts";
import { Host } from "../../protocol/services/process.ts";

/**
 * What a subagent asks its parent's zi, and not the user. Each travels as an approval request with this reason, and is
 * asked only when the parent has set the variable.
 */
export const questions = {
  /** A policy may have state, such as a switch that a command sets, so a copy of it would not do. */
  policy: { variable: "ZI_ASK_PARENT_POLICY", reason: "the parent's extensions judge every call" },
  budget: { variable: "ZI_ASK_PARENT_BUDGET", reason: "the parent's limits cover every request" },
} as const;

/** The hooks through which a subagent asks. */
export const askParent: Effect.Effect<Integration, never, Approvals | Host> = Effect.gen(function* () {
  const { ask } = yield* Approvals;
  const { env } = yield* Host;
  const beforeToolCall: Integration["beforeToolCall"] = ({ id, name, arguments: args }) =>
    Effect.map(ask({ toolCallId: id, toolName: name, args, reason: questions.policy.reason }), (answer) => {
      if (answer.kind === "unanswered") return "the parent's extensions did not answer";
      return answer.kind === "no" ? (answer.reason ?? "no reason given") : undefined;
    });
  // Notices are asked for before every request. A parent that cannot afford one ends the subagent instead of answering.
  const request = { toolCallId: "", toolName: "", args: {}, reason: questions.budget.reason };
  const notices = Effect.as(
    Effect.suspend(() => ask(request)),
    [],
  );
  return {
    ...(env[questions.policy.variable] && { beforeToolCall }),
    ...(env[questions.budget.variable] && { notices }),
  };
});
