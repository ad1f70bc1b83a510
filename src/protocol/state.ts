import type { QueuedInput } from "./events.ts";
import type { ModelDescriptor, ThinkingLevel } from "./models.ts";

export type Delivery = "direct" | "steer" | "follow_up" | "continue";

export interface SessionState {
  readonly sessionId: string;
  readonly activity: { readonly type: "idle" | "working" | "compacting" };
  readonly model: ModelDescriptor | null;
  readonly thinkingLevel: ThinkingLevel;
  readonly queuedInputs: ReadonlyArray<QueuedInput>;
  readonly messageCount: number;
  readonly contextUsage: { readonly tokens: number; readonly contextWindow: number };
}
