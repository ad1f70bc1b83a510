import * as Effect from "effect/Effect";
import type { ZiError } from "../../protocol/errors.ts";
import type { Budget } from "../../protocol/services/budget.ts";

/** Admits subagents' model requests. It counts those in flight, so that eight cannot all take the last turn. */
export class Turnstile {
  readonly #budget: Budget;
  readonly #inFlight = new Set<string>();
  readonly #waiting: Array<() => void> = [];

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  /** Waits for a turn, and fails once the budget is spent. */
  enter(name: string): Effect.Effect<void, ZiError> {
    const tryToEnter = Effect.map(this.#budget.remaining, ({ maxTurns = Infinity }) => {
      if (maxTurns > this.#inFlight.size) this.#inFlight.add(name);
      return this.#inFlight.has(name);
    });
    return this.#until(Effect.zipRight(this.#budget.check, tryToEnter));
  }

  /** Call it once the request is counted in the budget, or is given up. */
  leave(name: string): void {
    this.#inFlight.delete(name);
    for (const wake of this.#waiting.splice(0)) wake();
  }

  awaitLeave(name: string): Effect.Effect<void> {
    return this.#until(Effect.sync(() => !this.#inFlight.has(name)));
  }

  #until<E>(condition: Effect.Effect<boolean, E>): Effect.Effect<void, E> {
    return Effect.suspend(() => {
      const left = new Promise<void>((wake) => this.#waiting.push(wake));
      const again = Effect.flatMap(
        Effect.promise(() => left),
        () => this.#until(condition),
      );
      return Effect.flatMap(condition, (holds) => (holds ? Effect.void : again));
    });
  }
}
