import type { Clock } from "../support/clock.ts";
import { EverkeepError, messageOf } from "../support/errors.ts";
import { stampAt } from "../support/files.ts";
import { log } from "../support/log.ts";
import { endsWithin } from "../support/pacing.ts";
import { Routine } from "../support/routine.ts";
import { readToml } from "../support/settings/load.ts";
import { onManual } from "../support/triggers.ts";
import { omeFileSchema, overridden, type Table } from "./overrides.ts";
import { type AnyStrategy, isEssential, type Registry } from "./strategy.ts";
import type { Stamps } from "./strategy_file.ts";

const POLL_MS = 300;
/** A strategy that takes longer to load, as when it fetches packages, comes into force later and holds nothing up. */
const LOAD_PATIENCE_MS = 10_000;

export interface OmeFileParts<Services> {
  path: string;
  clock: Clock;
  /** It starts with the built-in strategies. */
  registry: Registry<Services>;
  /** Makes the strategy of a table that gives a file or settings. It notes in `stamps` the files that it reads. */
  make(name: string, table: Table, stamps: Stamps): Promise<AnyStrategy<Services>>;
}

/** One try at making a strategy. It stands until its table or one of its files changes. */
interface Making {
  table: string;
  stamps: Stamps;
  done: Promise<void>;
  /** Undefined until it is done. */
  problem?: string | null;
}

/** Keeps the registry in step with `ome.toml` and the strategy files that it names. */
export class OmeFile<Services> {
  /** What is wrong with the files as they are now. */
  problems: string[] = [];
  readonly routine: Routine;
  readonly #builtIn: Map<string, AnyStrategy<Services>>;
  readonly #makings = new Map<string, Making>();
  /** The last version of each that could be made. */
  readonly #made = new Map<string, AnyStrategy<Services>>();
  /** The files that the last load read. */
  #loaded: Stamps = new Map();
  #lastSeen = "";
  #hasLateStrategy = false;

  constructor(private readonly parts: OmeFileParts<Services>) {
    this.#builtIn = new Map(parts.registry.all().map((strategy) => [strategy.name, strategy]));
    this.routine = new Routine("Reloading ome.toml", parts.clock, POLL_MS, () => this.#reloadIfChanged());
  }

  /** Never throws: a bad file is reported and changes nothing. */
  async load(): Promise<void> {
    const { path, registry } = this.parts;
    const problems: string[] = [];
    this.#loaded = new Map([[path, stampAt(path)]]);
    this.#hasLateStrategy = false;
    try {
      const tables = await this.#read();
      const results = await Promise.all(Object.entries(tables).map(([name, table]) => this.#strategyFor(name, table)));
      for (const [at, name] of Object.keys(tables).entries()) {
        problems.push(...results[at].problems.map((problem) => `ome.toml, [strategies.${name}]: ${problem}`));
      }
      registry.replace([...this.#builtIn.values(), ...results.flatMap(({ strategy }) => strategy ?? [])]);
    } catch (error) {
      problems.push(`${messageOf(error)}; nothing was changed`);
    }
    this.problems = problems;
    for (const problem of problems) log.warn`${problem}`;
  }

  /** Stamps see every way of saving. A change has to stand for two looks, so a half-written file is not applied. */
  async #reloadIfChanged(): Promise<void> {
    const seen = [...this.#loaded.keys()].map((path) => stampAt(path)).join();
    const hasChanged = seen === this.#lastSeen && seen !== [...this.#loaded.values()].join();
    this.#lastSeen = seen;
    if (!hasChanged && !this.#hasLateStrategy) return;
    await this.load();
    if (this.problems.length === 0) log.info`Reloaded ome.toml`;
  }

  async #read(): Promise<Record<string, Table>> {
    const { path } = this.parts;
    const { data, error } = omeFileSchema.safeParse(await readToml(path));
    if (data) return data.strategies;
    const [{ path: key, message }] = error.issues;
    throw new Error(`Cannot use ${path}: ${message}${key.length > 0 ? ` (at ${key.join(".")})` : ""}`);
  }

  async #strategyFor(name: string, table: Table): Promise<{ strategy?: AnyStrategy<Services>; problems: string[] }> {
    let declared = this.#builtIn.get(name);
    const problems: string[] = [];
    if (!declared || (!isEssential(declared) && (table.file ?? table.use ?? table.settings))) {
      const { problem } = await this.#make(name, table);
      if (problem !== null) problems.push(problem ?? "it is still loading");
      declared = this.#made.get(name) ?? declared ?? (table.file ? standIn(name, problem) : undefined);
    }
    if (!declared) return { problems };
    const { strategy, problem } = overridden(declared, table);
    return { strategy, problems: problems.concat(problem ?? []) };
  }

  async #make(name: string, table: Table): Promise<Making> {
    let making = this.#makings.get(name);
    const isStale = making?.stamps.entries().some(([path, stamp]) => stampAt(path) !== stamp);
    if (isStale || making?.table !== JSON.stringify(table)) {
      this.#makings.set(name, making = this.#startMaking(name, table));
      const { done } = making;
      if (!await endsWithin(LOAD_PATIENCE_MS, done)) void done.then(() => this.#hasLateStrategy = true);
    }
    for (const [path, stamp] of making.stamps) this.#loaded.set(path, stamp);
    return making;
  }

  #startMaking(name: string, table: Table): Making {
    const stamps: Stamps = new Map();
    const making: Making = {
      table: JSON.stringify(table),
      stamps,
      done: this.parts.make(name, table, stamps).then((strategy) => {
        making.problem = null;
        if (this.#makings.get(name) === making) this.#made.set(name, strategy);
      }, (error) => void (making.problem = messageOf(error))),
    };
    return making;
  }
}

/** For a file that has never loaded. Its runs wait while it is loading, and else become dead letters that say why. */
function standIn<Services>(name: string, problem: Making["problem"]): AnyStrategy<Services> {
  const error = problem
    ? new Error(problem)
    : new EverkeepError("CAPABILITY_UNAVAILABLE", "The strategy is still loading", { retryAfterMs: 1000 });
  return { name, triggers: [onManual()], execute: () => Promise.reject(error) };
}
