import * as Effect from "effect/Effect";

/** A cell's own time. It stands still while a call is open, since builds and people have limits of their own. */
export class Stopwatch {
  #countedMs = 0;
  #since = performance.now();
  #openCalls = 0;

  async pausedFor<A>(call: Promise<A>): Promise<A> {
    this.#countedMs = this.#elapsedMs();
    this.#openCalls++;
    try {
      return await call;
    } finally {
      this.#openCalls--;
      this.#since = performance.now();
    }
  }

  /** Ends once the cell has had this much time. */
  reaches(limitMs: number): Effect.Effect<void> {
    return Effect.whileLoop({
      while: () => this.#elapsedMs() < limitMs,
      body: () => Effect.sleep(Math.max(limitMs - this.#elapsedMs(), 100)),
      step: () => {},
    });
  }

  #elapsedMs(): number {
    return this.#countedMs + (this.#openCalls > 0 ? 0 : performance.now() - this.#since);
  }
}
