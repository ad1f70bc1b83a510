import * as Effect from "effect/Effect";
import * as Layer from "effect/Layer";
import { childrenLayer } from "../platform/children/layer.ts";
import { load } from "../platform/lazy.ts";
import type { ZiError } from "../protocol/errors.ts";
import type { AgentOptions } from "../protocol/options.ts";
import type { Access, Approvals, Confirmations } from "../protocol/services/access.ts";
import type { Children } from "../protocol/services/children.ts";
import { Journal } from "../protocol/services/journal.ts";
import { Locations } from "../protocol/services/locations.ts";
import type { Host } from "../protocol/services/process.ts";
import type { Models, Secrets } from "../protocol/services/providers.ts";
import type { Resources, Trust } from "../protocol/services/resources.ts";
import type { Settings } from "../protocol/services/settings.ts";
import type { Shell } from "../protocol/services/shell.ts";
import { Checkpoints, type Jobs, type Sandbox } from "../protocol/services/workspace.ts";
import { modelsLayer } from "../providers/models.ts";
import { secretsLayer } from "../providers/secrets.ts";
import { resourcesLayer } from "../resources/resources.ts";
import { settingsLayer } from "../resources/settings.ts";
import { trustLayer } from "../resources/trust.ts";
import { accessLayer } from "../tools/access.ts";
import { confirmationsLayer, type Ledger } from "../tools/confirmations.ts";
import { checkpointsLayer } from "../workspace/checkpoints/layer.ts";
import { sandboxLayer } from "../workspace/sandbox/layer.ts";
import { shellLayer } from "../workspace/shell/layer.ts";
import type { Conversation } from "./conversation.ts";

type ProjectServices = Locations | Journal | Trust | Settings | Resources | Secrets | Models | Access;
type WorkspaceServices = Children | Sandbox | Shell | Jobs | Checkpoints | Confirmations | Ledger;
export type SessionServices = ProjectServices | WorkspaceServices;

/** A subagent's changes fall between its parent's checkpoints. */
const parentsCheckpoints = Layer.succeed(Checkpoints, {
  beforeChange: () => Effect.void,
  settle: () => Effect.succeed({ changes: [], undoable: false }),
  notices: Effect.succeed([]),
});

const staging = Layer.unwrapEffect(
  Effect.map(
    load(() => import("../workspace/plans/layer.ts")),
    (plans) => plans.stagingLayer,
  ),
);

/** Every service of one session. Each layer builds on those after it, so read from the bottom up. */
export const sessionLayer = (
  { locations, journal }: Conversation,
  options: AgentOptions,
): Layer.Layer<SessionServices, ZiError, Host | Approvals> =>
  shellLayer.pipe(
    Layer.provideMerge(options.subagent ? parentsCheckpoints : checkpointsLayer),
    Layer.provideMerge(options.plan ? staging : Layer.empty),
    Layer.provideMerge(confirmationsLayer),
    Layer.provideMerge(sandboxLayer),
    Layer.provideMerge(childrenLayer),
    Layer.provideMerge(accessLayer(options)),
    Layer.provideMerge(modelsLayer(options.apiKey)),
    Layer.provideMerge(secretsLayer(options.apiKey)),
    Layer.provideMerge(resourcesLayer(options)),
    Layer.provideMerge(settingsLayer),
    Layer.provideMerge(trustLayer(options.trust)),
    Layer.provideMerge(Layer.succeed(Journal, journal)),
    Layer.provideMerge(Layer.succeed(Locations, locations)),
  );
