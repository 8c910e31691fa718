import { dirname, resolve } from "node:path";
import { readToml } from "../support/settings/load.ts";
import type { Clock } from "../support/clock.ts";
import { messageOf } from "../support/errors.ts";
import { stampAt } from "../support/files.ts";
import { log } from "../support/log.ts";
import { Routine } from "../support/routine.ts";
import { omeFileSchema, overridden, type Override } from "./overrides.ts";
import type { Registry } from "./registry.ts";
import { type AnyStrategy, isEssential } from "./strategy.ts";
import { importStrategy } from "./strategy_file.ts";

const POLL_MS = 300;

export interface OmeFileParts<Services> {
  path: string;
  clock: Clock;
  /** It starts with the built-in strategies. */
  registry: Registry<Services>;
  /** What users' strategies import. */
  api: object;
}

/** Keeps the registry in step with `ome.toml` and the strategy files that it names. */
export class OmeFile<Services> {
  /** What is wrong with the files as they are now. */
  problems: string[] = [];
  readonly routine: Routine;
  readonly #builtIn: Map<string, AnyStrategy<Services>>;
  /** The last version of each user's strategy that could be imported. */
  readonly #imported = new Map<string, AnyStrategy<Services>>();
  /** Each file that the last load read, with its stamp then. */
  #loaded = new Map<string, string | null>();
  #lastSeen = "";

  constructor(private readonly parts: OmeFileParts<Services>) {
    this.#builtIn = new Map(parts.registry.all().map((strategy) => [strategy.name, strategy]));
    this.routine = new Routine("Reloading ome.toml", parts.clock, POLL_MS, () => this.#reloadIfChanged());
  }

  /** Never throws: a bad file is reported and changes nothing. */
  async load(): Promise<void> {
    const problems: string[] = [];
    this.#loaded = new Map();
    try {
      const strategies = new Map(this.#builtIn);
      for (const [name, override] of Object.entries(await this.#read())) {
        const report = (problem: string): void => void problems.push(`ome.toml, [strategies.${name}]: ${problem}`);
        const strategy = await this.#strategyFor(name, override, report);
        if (strategy) strategies.set(name, strategy);
      }
      this.parts.registry.replace([...strategies.values()]);
    } catch (error) {
      problems.push(`${messageOf(error)}; nothing was changed`);
    }
    this.problems = problems;
    for (const problem of problems) log.warn`${problem}`;
  }

  /** Stamps see every way of saving. A change has to stand for two looks, so a half-written file is not applied. */
  async #reloadIfChanged(): Promise<void> {
    const seen = [...this.#loaded.keys()].map((path) => stampAt(path)).join();
    const isSettled = seen === this.#lastSeen;
    this.#lastSeen = seen;
    if (!isSettled || seen === [...this.#loaded.values()].join()) return;
    await this.load();
    if (this.problems.length === 0) log.info`Reloaded ome.toml`;
  }

  async #read(): Promise<Record<string, Override>> {
    const { path } = this.parts;
    this.#watch(path);
    const { data, error } = omeFileSchema.safeParse(await readToml(path));
    if (data) return data.strategies;
    const [{ path: key, message }] = error.issues;
    throw new Error(`Cannot use ${path}: ${message}${key.length > 0 ? ` (at ${key.join(".")})` : ""}`);
  }

  async #strategyFor(
    name: string,
    override: Override,
    report: (problem: string) => void,
  ): Promise<AnyStrategy<Services> | undefined> {
    const builtIn = this.#builtIn.get(name);
    if (override.file && builtIn && isEssential(builtIn)) report("callers rely on it, so it cannot be replaced");
    else if (override.file) await this.#import(name, override.file).catch((error) => report(messageOf(error)));
    else if (!builtIn) report("there is no such strategy; check its spelling, or give its file");
    const declared = (override.file ? this.#imported.get(name) : undefined) ?? builtIn;
    if (!declared) return;
    const { strategy, problem } = overridden(declared, override);
    if (problem) report(problem);
    return strategy;
  }

  async #import(name: string, file: string): Promise<void> {
    const path = resolve(dirname(this.parts.path), file);
    const stamp = this.#watch(path);
    if (stamp === null) throw new Error(`there is no file ${path}`);
    try {
      this.#imported.set(name, await importStrategy(name, path, stamp, this.parts.api));
    } catch (cause) {
      throw new Error(`cannot load ${path}: ${messageOf(cause).split("\n")[0]}`, { cause });
    }
  }

  #watch(path: string): string | null {
    const stamp = stampAt(path);
    this.#loaded.set(path, stamp);
    return stamp;
  }
}
