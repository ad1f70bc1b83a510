// Every child leads a session of its own. Its process group is not enough to find all that it started, because
// `timeout` and shells with job control make further groups inside the session.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { kill } from "node:process";

const termGraceMs = 1000;
const killGraceMs = 500;

/** False when the group has no process that may be signalled. */
export const signalGroup = (group: number, signal: NodeJS.Signals | 0): boolean => {
  try {
    return kill(-group, signal);
  } catch {
    return false;
  }
};

/** The fields of `/proc/PID/stat` from the third, the state, on. None when the process is gone. */
export const processStatus = (pid: number | string): ReadonlyArray<string> => {
  try {
    const line = readFileSync(`/proc/${pid}/stat`, "utf8");
    return line.slice(line.lastIndexOf(")") + 2).split(" ");
  } catch {
    return [];
  }
};

/** The live process groups of these sessions, each with its session. Without `/proc` only the leaders' are known. */
export const liveGroups = (sessions: ReadonlySet<number>): ReadonlyMap<number, number> => {
  const groups = new Map<number, number>();
  if (sessions.size === 0) return groups;
  if (!existsSync("/proc/self/stat")) {
    for (const session of sessions) if (signalGroup(session, 0)) groups.set(session, session);
    return groups;
  }
  for (const name of readdirSync("/proc")) {
    if (!/^\d/.test(name)) continue;
    const fields = processStatus(name);
    // A process whose first thread has ended shows as a zombie while its other threads run.
    const isDead = fields[0] === "Z" && Number(fields[17]) <= 1;
    if (!isDead && sessions.has(Number(fields[3]))) groups.set(Number(fields[2]), Number(fields[3]));
  }
  return groups;
};

/** Sends TERM, then KILL, and returns as soon as the sessions are empty, or by a deadline even if they are not. */
export const endSessions = async (sessions: ReadonlySet<number>): Promise<void> => {
  const started = performance.now();
  const asked = new Set<number>();
  for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 2, 50)) {
    const groups = liveGroups(sessions);
    const elapsedMs = performance.now() - started;
    if (groups.size === 0) return;
    for (const group of groups.keys()) {
      if (elapsedMs >= termGraceMs) signalGroup(group, "SIGKILL");
      else if (!asked.has(group)) {
        asked.add(group);
        signalGroup(group, "SIGTERM");
        // A stopped process acts on TERM only once it runs again.
        signalGroup(group, "SIGCONT");
      }
    }
    if (elapsedMs >= termGraceMs + killGraceMs) return;
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
};

/** The sessions that may still have processes. Empty ones are forgotten soon, since their ids can be given out again. */
export class SessionRegistry {
  readonly #sessions = new Set<number>();
  readonly #waiting = new Map<number, () => void>();
  #sweep: NodeJS.Timeout | undefined;

  add(session: number): void {
    this.#sessions.add(session);
    this.#sweep ??= setInterval(() => this.#forgetEmpty(), 500);
  }

  emptied(session: number): Promise<void> {
    this.#forgetEmpty();
    return new Promise((resolve) => (this.#sessions.has(session) ? this.#waiting.set(session, resolve) : resolve()));
  }

  endAll(): Promise<void> {
    return endSessions(this.#sessions);
  }

  #forgetEmpty(): void {
    const empty = new Set([...this.#sessions].filter((session) => processStatus(session).length === 0));
    for (const session of liveGroups(empty).values()) empty.delete(session);
    for (const session of empty) {
      this.#sessions.delete(session);
      this.#waiting.get(session)?.();
      this.#waiting.delete(session);
    }
  }
}
