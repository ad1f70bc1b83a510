import * as Context from "effect/Context";
import * as Effect from "effect/Effect";
import * as Layer from "effect/Layer";
import { ZiError } from "../protocol/errors.ts";
import type { DeniedCall } from "../protocol/result.ts";
import { Access, type ApprovalRequest, Approvals, Confirmations } from "../protocol/services/access.ts";
import { Locations } from "../protocol/services/locations.ts";
import { rememberAllowRule } from "../resources/settings.ts";

export interface Refusals {
  readonly denied: ReadonlyArray<DeniedCall>;
  /** Set when a question found nobody to answer it. */
  readonly error: ZiError | undefined;
}

/** The gate's memory: what is allowed in advance, and what it has refused. */
export interface Ledger {
  readonly rules: ReadonlySet<string>;
  readonly recordRefusal: (call: DeniedCall) => void;
  /** The refusals since the last time. */
  readonly takeRefusals: () => Refusals;
}
export const Ledger: Context.Tag<Ledger, Ledger> = Context.GenericTag("zi/Ledger");

const confirmationRequired = ({ toolName, reason, allowWith }: DeniedCall) =>
  new ZiError({
    code: "confirmation_required",
    message: `A ${toolName} call needed confirmation because ${reason}, and there was nobody to ask. Allow it with ${allowWith}.`,
  });

export const confirmationsLayer: Layer.Layer<Confirmations | Ledger, never, Access | Approvals | Locations> =
  Layer.effectContext(
    Effect.gen(function* () {
      const approvals = yield* Approvals;
      const { agentDir } = yield* Locations;
      const rules = new Set((yield* Access).allow);
      const oneQuestionAtATime = (yield* Effect.makeSemaphore(1)).withPermits(1);
      let denied: Array<DeniedCall> = [];
      let error: ZiError | undefined;

      const confirm = (request: ApprovalRequest, allowWith: string) =>
        Effect.gen(function* () {
          const { toolName, args, reason, rule } = request;
          // An answer that was given while this question waited its turn may cover it.
          if (rule && rules.has(rule)) return undefined;
          const answer = yield* approvals.ask(request);
          if (answer.kind === "no" || answer.kind === "unanswered") {
            const call = { toolName, args, reason, allowWith };
            denied.push(call);
            if (answer.kind === "no") return `The user refused this call${answer.reason ? `: ${answer.reason}` : "."}`;
            error ??= confirmationRequired(call);
            return `Refused: ${reason}, and nobody is here to confirm. Do not try to get around this. Do what you can without it and say what is left.`;
          }
          if (rule && answer.kind !== "once") rules.add(rule);
          if (rule && answer.kind === "always") {
            yield* Effect.catchAll(rememberAllowRule(agentDir, rule), ({ message }) => Effect.logWarning(message));
          }
          return undefined;
        }).pipe(oneQuestionAtATime);

      return Context.make(Confirmations, { confirm }).pipe(
        Context.add(Ledger, {
          rules,
          recordRefusal: (call) => void denied.push(call),
          takeRefusals: () => {
            const refusals = { denied, error };
            denied = [];
            error = undefined;
            return refusals;
          },
        }),
      );
    }),
  );
