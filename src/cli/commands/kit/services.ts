import * as Layer from "effect/Layer";
import type { ZiError } from "../../../protocol/errors.ts";
import type { Locations } from "../../../protocol/services/locations.ts";
import type { Host } from "../../../protocol/services/process.ts";
import type { Trust } from "../../../protocol/services/resources.ts";
import type { Settings } from "../../../protocol/services/settings.ts";
import { settingsLayer } from "../../../resources/settings.ts";
import { trustLayer } from "../../../resources/trust.ts";

/** The settings that a run here would have, under the stored trust decision. */
export const configuration: Layer.Layer<Settings | Trust, ZiError, Host | Locations> = Layer.provideMerge(
  settingsLayer,
  trustLayer(undefined),
);
