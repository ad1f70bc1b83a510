import type { ModelPrice, ThinkingLevel } from "../../protocol/models.ts";
import { inputKinds, type ModelFacts, type Trait } from "../facts.ts";
import catalogue from "./models.json";

type PriceRow = readonly [input: number, output: number, cacheRead: number, cacheWrite: number];

/** One model in models.json, which scripts/catalogue.ts writes. Lists are words with spaces between. */
export type Row = readonly [
  contextWindow: number,
  maxTokens: number,
  thinkingLevels: string,
  traits: string,
  price?: PriceRow,
  longInputAbove?: number,
  longPrice?: PriceRow,
];

const providers = new Map(Object.entries(catalogue.providers as unknown as Record<string, Record<string, Row>>));

const toPrice = ([input, output, cacheRead, cacheWrite]: PriceRow): ModelPrice => ({
  input,
  output,
  cacheRead,
  cacheWrite,
});

export const cataloguedIds = (provider: string): ReadonlyArray<string> => Object.keys(providers.get(provider) ?? {});

export const cataloguedFacts = (provider: string, id: string): ModelFacts | undefined => {
  const rows = providers.get(provider);
  if (!rows || !Object.hasOwn(rows, id)) return undefined;
  const [contextWindow, maxTokens, levels, traits, price, above = 0, longPrice] = rows[id] as Row;
  const words = traits.split(" ");
  return {
    contextWindow,
    maxTokens,
    input: inputKinds(words.includes("image")),
    thinkingLevels: levels.split(" ") as Array<ThinkingLevel>,
    cost: price && toPrice(price),
    longCost: longPrice && { ...toPrice(longPrice), above },
    traits: words.filter((word) => word !== "" && word !== "image") as Array<Trait>,
  };
};
