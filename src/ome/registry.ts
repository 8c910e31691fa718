import type { AnyStrategy } from "./strategy.ts";

/** The strategies in force, with their overrides applied. */
export class Registry<Services> {
  #byName = new Map<string, AnyStrategy<Services>>();

  constructor(strategies: AnyStrategy<Services>[]) {
    this.replace(strategies);
  }

  /** Attempts under way keep the strategy that they began with. */
  replace(strategies: AnyStrategy<Services>[]): void {
    this.#byName = new Map(strategies.map((strategy) => [strategy.name, strategy]));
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
