import * as Context from "effect/Context";
import * as Effect from "effect/Effect";
import * as Layer from "effect/Layer";
import type * as Scope from "effect/Scope";
import { parentsCheckpoints } from "../integrations/subagents/ask-parent.ts";
import { addLayer } from "../platform/layers.ts";
import { load } from "../platform/lazy.ts";
import type { ZiError } from "../protocol/errors.ts";
import type { AgentOptions } from "../protocol/options.ts";
import type { Access, Approvals, Confirmations } from "../protocol/services/access.ts";
import type { Children } from "../protocol/services/children.ts";
import { Journal } from "../protocol/services/journal.ts";
import { Locations } from "../protocol/services/locations.ts";
import type { Host } from "../protocol/services/process.ts";
import { Models, Secrets } from "../protocol/services/providers.ts";
import type { Resources, Trust } from "../protocol/services/resources.ts";
import type { Settings } from "../protocol/services/settings.ts";
import type { Shell } from "../protocol/services/shell.ts";
import type { Checkpoints, Jobs, Sandbox } from "../protocol/services/workspace.ts";
import { Credentials, makeCredentials } from "../providers/credentials.ts";
import { makeModels } from "../providers/models.ts";
import { registryLayer } from "../providers/registry.ts";
import { makeSecrets } from "../providers/secrets.ts";
import { resourcesLayer } from "../resources/resources.ts";
import { settingsLayer } from "../resources/settings.ts";
import { trustLayer } from "../resources/trust.ts";
import { accessLayer } from "../tools/access.ts";
import { confirmationsLayer, type Ledger } from "../tools/confirmations.ts";
import { checkpointsLayer } from "../workspace/checkpoints/layer.ts";
import type { Conversation } from "./conversation.ts";

type ProjectServices = Locations | Journal | Trust | Settings | Resources | Secrets | Models | Access;
type WorkspaceServices = Children | Sandbox | Shell | Jobs | Checkpoints | Confirmations | Ledger;
export type SessionServices = ProjectServices | WorkspaceServices;

const staging = Layer.unwrapEffect(
  Effect.map(
    load(() => import("../workspace/plans/layer.ts")),
    (plans) => plans.stagingLayer,
  ),
);

const checkpoints = ({
  subagent,
}: AgentOptions): Layer.Layer<Checkpoints, never, Approvals | Layer.Layer.Context<typeof checkpointsLayer>> =>
  subagent ? parentsCheckpoints : checkpointsLayer;

/** Every service of one session, each building on those before it. */
export const buildServices = (
  { locations, journal, processes }: Conversation,
  options: AgentOptions,
): Effect.Effect<Context.Context<SessionServices>, ZiError, Host | Approvals | Scope.Scope> =>
  Effect.succeed(processes.services.pipe(Context.add(Locations, locations), Context.add(Journal, journal))).pipe(
    addLayer(trustLayer(options.trust)),
    addLayer(settingsLayer),
    addLayer(resourcesLayer(options)),
    addLayer(registryLayer),
    addLayer(Layer.effect(Credentials, makeCredentials)),
    addLayer(Layer.effect(Secrets, makeSecrets(options.apiKey))),
    addLayer(Layer.effect(Models, makeModels(options.apiKey))),
    addLayer(accessLayer(options)),
    addLayer(confirmationsLayer),
    addLayer(options.plan ? staging : Layer.empty),
    addLayer(checkpoints(options)),
    addLayer(processes.shell),
  );
