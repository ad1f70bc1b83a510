import * as Effect from "effect/Effect";
import type * as Scope from "effect/Scope";
import type { ZiError } from "../protocol/errors.ts";
import type { ThinkingLevel } from "../protocol/models.ts";
import type { AgentOptions } from "../protocol/options.ts";
import type { Integration } from "../protocol/services/integration.ts";
import type { CellServices } from "./code/cells.ts";
import { codeTool } from "./code/tool.ts";

export const startIntegrations = (
  _options: AgentOptions,
  _current: () => { readonly model: string | undefined; readonly thinking: ThinkingLevel },
): Effect.Effect<ReadonlyArray<Integration>, ZiError, CellServices | Scope.Scope> =>
  Effect.map(codeTool, (tool) => [{ tools: [tool] }]);
