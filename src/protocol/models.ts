export const thinkingLevels = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type ThinkingLevel = (typeof thinkingLevels)[number];

/** USD per million tokens. */
export interface ModelPrice {
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
}

/** What may be shown about a model: no URLs, headers or keys. */
export interface ModelDescriptor {
  readonly provider: string;
  readonly id: string;
  readonly contextWindow: number;
  readonly maxTokens: number;
  readonly input: ReadonlyArray<"text" | "image">;
  /** In rising order, and never empty. */
  readonly thinkingLevels: ReadonlyArray<ThinkingLevel>;
  readonly cost: ModelPrice | null;
}

export const modelReference = (model: Pick<ModelDescriptor, "provider" | "id">): string =>
  `${model.provider}/${model.id}`;

/** The model's highest level that is not above the wanted one, else its lowest. Wanting some thinking never gives none. */
export const clampThinking = (wanted: ThinkingLevel, model: ModelDescriptor): ThinkingLevel => {
  const usable = model.thinkingLevels.filter((level) => level !== "off" || wanted === "off");
  const limit = thinkingLevels.indexOf(wanted);
  return usable.findLast((level) => thinkingLevels.indexOf(level) <= limit) ?? usable[0] ?? "off";
};

/** The rule of thumb for text that no provider has counted. */
export const bytesPerToken = 4;
