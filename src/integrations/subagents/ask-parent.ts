import * as Effect from "effect/Effect";
import { realPath, resolveUserPath } from "../../platform/paths.ts";
import { Access, Approvals, Confirmations } from "../../protocol/services/access.ts";
import type { Integration } from "../../protocol/services/integration.ts";
import { Locations } from "../../protocol/services/locations.ts";
import { Host } from "../../protocol/services/process.ts";
import type { ToolCall } from "../../protocol/services/tools.ts";

/**
 * What a subagent asks its parent's zi, and not the user. Each travels as an approval request with this reason. One
 * with a variable is asked only when the parent has set it.
 */
export const questions = {
  /** A policy may have state, such as a switch that a command sets, so a copy of it would not do. */
  policy: { variable: "ZI_ASK_PARENT_POLICY", reason: "the parent's extensions judge every call" },
  budget: { variable: "ZI_ASK_PARENT_BUDGET", reason: "the parent's limits cover every request" },
  /** The parent's checkpoint leaves out ignored files and those outside the workspace, until it is told of one. */
  undo: { reason: "the parent's checkpoint covers every file that is written" },
} as const;

/** The hooks through which a subagent asks. */
export const askParent: Effect.Effect<Integration, never, Access | Approvals | Confirmations | Host | Locations> =
  Effect.gen(function* () {
    const { ask } = yield* Approvals;
    const { confirm } = yield* Confirmations;
    const { level } = yield* Access;
    const { env, home } = yield* Host;
    const { cwd } = yield* Locations;

    const objection = (reason: string, { id, name, arguments: args }: ToolCall) =>
      Effect.map(ask({ toolCallId: id, toolName: name, args, reason }), (answer) => {
        if (answer.kind === "unanswered") return "the parent did not answer";
        return answer.kind === "no" ? (answer.reason ?? "no reason given") : undefined;
      });
    const beforeToolCall = (call: ToolCall) =>
      Effect.gen(function* () {
        const blocked = env[questions.policy.variable] ? yield* objection(questions.policy.reason, call) : undefined;
        if (blocked !== undefined || level === "read-only" || !["write", "edit"].includes(call.name)) return blocked;
        const path = realPath(resolveUserPath(`${call.arguments.path}`, { cwd, home }));
        return yield* objection(questions.undo.reason, { ...call, arguments: { path } });
      });
    // Notices are asked for before every request. A parent that cannot afford one ends the subagent instead of answering.
    const request = { toolCallId: "", toolName: "", args: {}, reason: questions.budget.reason };
    // Unlike `ask`, `confirm` first sends the events so far, from which the parent counts the last reply.
    const notices = Effect.as(confirm(request, "--max-turns"), []);
    return { beforeToolCall, ...(env[questions.budget.variable] && { notices }) };
  });
