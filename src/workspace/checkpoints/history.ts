import { join } from "node:path";
import type { Notice } from "../../protocol/messages.ts";
import { readRecord, type Store, sessionFolder } from "./store.ts";

export type Direction = "undo" | "redo";

/** A prompt, or an applied plan, that changed something. */
export interface StepSummary {
  readonly id: string;
  readonly prompt: string;
  /** When its changes were last made, in milliseconds. Undo goes back in this order. */
  readonly time: number;
  readonly planId?: string;
  /** The plan's session has no journal, so deleting sessions would never free this step. */
  readonly sessionless?: boolean;
  /** zi ended before the prompt settled, so its outcome was read later. */
  readonly interrupted?: boolean;
}

export interface Undo {
  readonly step: string;
  readonly time: number;
  /** Positions in the step's changes. */
  readonly changes: ReadonlyArray<number>;
}

export interface History {
  readonly root: string;
  readonly steps: ReadonlyArray<StepSummary>;
  /** What is undone at present, and so can be redone. */
  readonly undos: ReadonlyArray<Undo>;
  readonly notices: ReadonlyArray<Notice>;
}

export const historyFile = (store: Store, sessionId: string): string =>
  join(sessionFolder(store, sessionId), "history.json");

/** Whoever changes a history or restores files holds this, one at a time in a workspace. */
export const historyLock = (store: Store): string => join(store.folder, "history");

/** Exists while an undo, redo or apply is unfinished. */
export const transactionFile = (store: Store): string => join(store.folder, "transaction.json");

export const readHistory = (store: Store, sessionId: string): History =>
  readRecord<History>(historyFile(store, sessionId)) ?? { root: store.root, steps: [], undos: [], notices: [] };

export const withStep = (history: History, step: StepSummary): History => ({
  ...history,
  steps: [...history.steps.filter(({ id }) => id !== step.id), step],
});

/** The history once those changes of the step are undone or redone. Doing it twice changes nothing more. */
export const withOutcome = (
  history: History,
  step: StepSummary,
  direction: Direction,
  changes: ReadonlyArray<number>,
  time: number,
): History => {
  const moved = new Set(changes);
  const undos = history.undos
    .map((undo) => (undo.step === step.id ? { ...undo, changes: undo.changes.filter((at) => !moved.has(at)) } : undo))
    .filter((undo) => undo.changes.length > 0);
  return direction === "undo"
    ? { ...withStep(history, step), undos: [...undos, { step: step.id, time, changes }] }
    : { ...withStep(history, { ...step, time }), undos };
};
