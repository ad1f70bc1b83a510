import * as Effect from "effect/Effect";
import { tryFile } from "../../platform/files.ts";
import { withLock } from "../../platform/lock.ts";
import { ZiError } from "../../protocol/errors.ts";
import type { Children } from "../../protocol/services/children.ts";
import type { Host } from "../../protocol/services/process.ts";
import { byPath, type FileState, isRestorable, makeStateReader, readState, sameState } from "./file-state.ts";
import { historyFile, historyLock, readHistory, type StepSummary, withStep } from "./history.ts";
import type { Pack } from "./pack.ts";
import { scan } from "./scan.ts";
import { compareSnapshots, type Snapshot } from "./snapshot.ts";
import { type Step, type StepChange, writeStep } from "./steps.ts";
import { type Store, writeRecord } from "./store.ts";

export interface Tree {
  readonly root: string;
  readonly snapshot: Snapshot;
  /** Holds the snapshot's contents, when the checkpoint is stored. */
  readonly pack?: Pack;
}

/** A path that `write` or `edit` was about to change, or a folder that it was about to create. */
export interface Touch {
  readonly path: string;
  /** A tree has its earlier state. Otherwise `before` is that state, absent when nothing was there. */
  readonly inTree?: boolean;
  readonly before?: FileState;
}

/** How things stood before a prompt changed them. */
export interface Checkpoint {
  readonly trees: ReadonlyArray<Tree>;
  readonly excluded: ReadonlyArray<string>;
  readonly touches: ReadonlyMap<string, Touch>;
  /** Holds the touches' contents. */
  readonly pack?: Pack;
}

export interface FoundChange extends StepChange {
  /** Holds the content of `before`. */
  readonly source?: Pack;
}

const timeLimitSeconds = 10;

export const withinTimeLimit = <A, R>(effect: Effect.Effect<A, ZiError, R>): Effect.Effect<A, ZiError, R> =>
  Effect.timeoutFail(Effect.interruptible(effect), {
    duration: timeLimitSeconds * 1000,
    onTimeout: () =>
      new ZiError({
        code: "checkpoint_failed",
        message: `Reading the workspace took over ${timeLimitSeconds} s. List large generated folders in .gitignore.`,
      }),
  });

/** What differs from the checkpoint now, sorted by path. */
export const changesSince = (
  checkpoint: Checkpoint,
): Effect.Effect<ReadonlyArray<FoundChange>, ZiError, Host | Children> =>
  Effect.gen(function* () {
    const { excluded, touches } = checkpoint;
    const found = new Map<string, FoundChange>();
    for (const { root, snapshot, pack } of checkpoint.trees) {
      const now = yield* scan({ root, excluded, known: snapshot, keepCoverage: true });
      for (const change of compareSnapshots(root, snapshot, now)) {
        found.set(change.path, { ...change, source: pack, ...(touches.has(change.path) && { byTool: true }) });
      }
    }
    const stateAt = makeStateReader();
    for (const { path, inTree, before } of touches.values()) {
      if (inTree || found.has(path)) continue;
      const after = yield* tryFile(`read ${path}`, () => stateAt(path));
      if (!sameState(before, after)) found.set(path, { path, before, after, source: checkpoint.pack, byTool: true });
    }
    return [...found.values()].sort(byPath);
  });

const copyChanges = (found: ReadonlyArray<FoundChange>, pack: Pack): Step => {
  const changes: Array<StepChange> = [];
  const uncovered: Array<{ readonly path: string }> = [];
  for (const { source, ...change } of found) {
    const restorable = isRestorable(change.before) && isRestorable(change.after);
    const before = restorable && change.before && source ? pack.copy(change.before, source) : change.before;
    const after = restorable && change.after ? readState(change.path, pack, before) : change.after;
    if (isRestorable(before) && isRestorable(after)) changes.push({ ...change, before, after });
    else uncovered.push({ path: change.path });
  }
  return { changes, uncovered };
};

/** Adds the changes to the session's history, as its latest step. */
export const saveChanges = (
  store: Store,
  sessionId: string,
  summary: StepSummary,
  found: ReadonlyArray<FoundChange>,
): Effect.Effect<Step, ZiError> => {
  const file = historyFile(store, sessionId);
  const save = writeStep(store, sessionId, summary.id, (pack) => copyChanges(found, pack)).pipe(
    Effect.tap(() =>
      tryFile(`write ${file}`, () => writeRecord(file, withStep(readHistory(store, sessionId), summary))),
    ),
  );
  return withLock(historyLock(store), save);
};
