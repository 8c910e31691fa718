import { POOLS } from "./run_queue.ts";
import type { AnyStrategy } from "./strategy.ts";

/** The strategies in force, with their overrides applied. */
export class Registry<Services> {
  #byName = new Map<string, AnyStrategy<Services>>();
  #pools: string[] = [];

  constructor(strategies: AnyStrategy<Services>[]) {
    this.replace(strategies);
  }

  get pools(): readonly string[] {
    return this.#pools;
  }

  /** Attempts under way keep the strategy that they began with. */
  replace(strategies: AnyStrategy<Services>[]): void {
    this.#byName = new Map(strategies.map((strategy) => [strategy.name, strategy]));
    this.#pools = [...new Set([...Object.values(POOLS), ...strategies.flatMap(({ pool }) => pool ?? [])])];
  }

  find(name: string): AnyStrategy<Services> | undefined {
    return this.#byName.get(name);
  }

  all(): AnyStrategy<Services>[] {
    return [...this.#byName.values()];
  }

  enabled(): AnyStrategy<Services>[] {
    return this.all().filter(({ enabled }) => enabled !== false);
  }
}
