import { type ChildProcess, spawn } from "node:child_process";
import { type Json, parseOrUndefined } from "./json.ts";
import { waitFor } from "./wait.ts";

export interface SpawnOptions {
  /** Written to stdin, which is then closed. Without it stdin is /dev/null. */
  readonly stdin?: string | Uint8Array;
  /** Keeps stdin open, for `write`, `send` and `closeStdin`. */
  readonly openStdin?: boolean;
  /** Added to the clean environment; `undefined` removes a variable. */
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
}

export class Outcome {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  readonly stdout: string;
  readonly stderr: string;

  constructor(code: number | null, signal: NodeJS.Signals | null, stdout: string, stderr: string) {
    this.code = code;
    this.signal = signal;
    this.stdout = stdout;
    this.stderr = stderr;
  }

  /** Each line of stdout, parsed. Throws unless all of it is LF-terminated JSON. */
  get events(): Json[] {
    const lines = this.stdout.split("\n");
    if (lines.pop() !== "") throw this.#unexpected("a final newline");
    return lines.map((line) => JSON.parse(line));
  }

  eventsOfType(type: string): Json[] {
    return this.events.filter((event) => event.type === type);
  }

  /** The `result` event that ends JSON mode. */
  get result(): Json {
    const last = this.events.at(-1);
    if (last?.type !== "result") throw this.#unexpected("a result event");
    return last;
  }

  /** All of stdout as one document, for commands run with `-o json`. */
  get json(): Json {
    const document = parseOrUndefined(this.stdout);
    if (document === undefined) throw this.#unexpected("a single JSON document");
    return document;
  }

  #unexpected(wanted: string): Error {
    const { code, signal, stdout, stderr } = this;
    return new Error(`Stdout lacks ${wanted} (exit ${signal ?? code}).\n${stdout.slice(-2000)}\nStderr:\n${stderr}`);
  }
}

/** A running program. It leads a process group of its own, so that `kill` takes a whole pipeline. */
export class Child {
  readonly process: ChildProcess;
  readonly pid: number;
  /** Settles when the program has exited and its output has ended. */
  readonly exited: Promise<Outcome>;
  stdout = "";
  stderr = "";
  #closed = false;
  #consumed = 0;

  constructor(command: string, args: readonly string[], { stdin, openStdin, env, cwd }: SpawnOptions) {
    const input = stdin === undefined && !openStdin ? "ignore" : "pipe";
    this.process = spawn(command, args, { cwd, env, detached: true, stdio: [input, "pipe", "pipe"] });
    this.pid = this.process.pid ?? Number.NaN;
    for (const stream of ["stdout", "stderr"] as const) {
      this.process[stream]?.setEncoding("utf8").on("data", (text) => {
        this[stream] += text;
      });
    }
    // A program may rightly exit without reading its input.
    this.process.stdin?.on("error", () => {});
    if (stdin !== undefined) this.write(stdin);
    if (!openStdin) this.closeStdin();
    this.exited = new Promise<Outcome>((resolve, reject) => {
      this.process.once("error", reject).once("close", (code, signal) => {
        this.#closed = true;
        resolve(new Outcome(code, signal, this.stdout, this.stderr));
      });
    });
  }

  write(data: string | Uint8Array): void {
    if (!this.process.stdin) throw new Error("Stdin is not open: spawn with { openStdin: true }.");
    this.process.stdin.write(data);
  }

  /** Writes one line of JSON. */
  send(value: unknown): void {
    this.write(`${JSON.stringify(value)}\n`);
  }

  closeStdin(): void {
    this.process.stdin?.end();
  }

  /** The next line of stdout that matches. Each wait starts after the line that the last one returned. */
  waitForLine(match: string | RegExp | ((line: string) => unknown)): Promise<string> {
    const matches = typeof match === "function" ? match : (line: string) => contains(line, match);
    return this.#until(`a line that matches ${match}`, () => {
      for (let end = this.stdout.indexOf("\n", this.#consumed); end >= 0; end = this.stdout.indexOf("\n", end + 1)) {
        const line = this.stdout.slice(this.#consumed, end);
        this.#consumed = end + 1;
        if (matches(line)) return { line };
      }
      return undefined;
    }).then(({ line }) => line);
  }

  /** Like `waitForLine`, for the next JSON line that has this `type` or passes this test. */
  async waitForEvent(match: string | ((event: Json) => unknown)): Promise<Json> {
    const matches = typeof match === "string" ? (event: Json) => event.type === match : match;
    const onLine = Object.assign((line: string) => matches(JSON.parse(line)), { toString: () => String(match) });
    return JSON.parse(await this.waitForLine(onLine));
  }

  async waitForStderr(match: string | RegExp): Promise<void> {
    await this.#until(`${match} on stderr`, () => contains(this.stderr, match));
  }

  /** Signals the program alone. */
  signal(signal: NodeJS.Signals): void {
    this.process.kill(signal);
  }

  /** Kills the program's process group, if the program is still running. */
  async kill(): Promise<void> {
    const { exitCode, signalCode, pid, stdout, stderr } = this.process;
    if (pid !== undefined && exitCode === null && signalCode === null) process.kill(-pid, "SIGKILL");
    stdout?.destroy();
    stderr?.destroy();
    await this.exited.catch(() => {});
  }

  async #until<T>(wanted: string, find: () => T): Promise<NonNullable<T>> {
    try {
      return await waitFor(() => {
        const found = find();
        if (!found && this.#closed) throw new Error("The program exited.");
        return found;
      });
    } catch (cause) {
      throw new Error(`Never saw ${wanted}.\n${this.stdout.slice(-2000)}\nStderr:\n${this.stderr}`, { cause });
    }
  }
}

const contains = (text: string, match: string | RegExp) =>
  typeof match === "string" ? text.includes(match) : match.test(text);
