// Makes strategies on the API into ones that the engine runs: built-in ones in a thread, users' in a process each.

import { resolve } from "node:path";
import { z } from "zod";
import { type Owner, ownerIn, ownerKey, scopeKey, type Session, sessionKey } from "../../memory/owner.ts";
import { cronSchema } from "../../ome/cron.ts";
import { grantsIn, type Table } from "../../ome/overrides.ts";
import { inThisThread, type Runner } from "../../ome/runners.ts";
import { Sandbox } from "../../ome/sandbox.ts";
import type { AnyStrategy, Caller, RemoteFunctions } from "../../ome/strategy.ts";
import { type Stamps, StrategyFile } from "../../ome/strategy_file.ts";
import type { AnyStrategy as Definition } from "../../sdk/api.ts";
import type { Declaration, Target, WorkerCalls } from "../../sdk/protocol.ts";
import { configured, serveStrategies } from "../../sdk/worker.ts";
import { EverkeepError, messageOf } from "../../support/errors.ts";
import { randomHex } from "../../support/hash.ts";
import { log } from "../../support/log.ts";
import { type Labels, triggersOf } from "../../support/triggers.ts";
import { ownerFields, scopeFields, scopeOf, sessionId } from "../fields.ts";
import type { Services } from "../services.ts";
import { executeIn, SERVER_CALLS, stateOf } from "./attempt_server.ts";

const SANDBOX_ENTRY = new URL("../../sdk/sandboxed_worker.ts", import.meta.url);
const LOAD_LIMIT_MS = 120_000;
const PLAN_LIMIT_MS = 5000;

export type StrategyRunner = Runner<WorkerCalls>;

export function runnerInThisThread(definitions: Definition[]): StrategyRunner {
  return inThisThread((channel) => serveStrategies(() => definitions, channel), SERVER_CALLS);
}

/**
 * For code that we trust. Its `when`, `key`, `labels` and `coalesce` are called in the server's thread, inside the
 * transaction of the event, and only `execute` goes to the runner.
 */
export function hosted(definition: Definition, runner: StrategyRunner, settings?: unknown): AnyStrategy<Services> {
  const target = { name: definition.name, settings };
  return {
    ...definition,
    labels: (payload) => erasable((definition.labels ?? labelsIn)(payload), payload),
    triggers: configured(definition, settings).triggers,
    execute: (run, services) => runner.use(run, (worker) => executeIn({ run, services, worker }, target)),
  };
}

export interface LoaderParts {
  root: string;
  builtIn: Definition[];
  /** Of the built-in strategies. */
  runner: StrategyRunner;
  services(): Services;
}

export class StrategyLoader implements Disposable {
  readonly #closing = new AbortController();
  readonly #sandboxes = new Map<string, Sandbox<WorkerCalls>>();

  constructor(private readonly parts: LoaderParts) {}

  /** Those that are in force without a table in ome.toml: all that need no settings. */
  defaults(): AnyStrategy<Services>[] {
    const { builtIn, runner } = this.parts;
    return builtIn.filter(({ settings }) => settings?.safeParse({}).success ?? true).map((one) => hosted(one, runner));
  }

  async make(name: string, table: Table, stamps: Stamps): Promise<AnyStrategy<Services>> {
    const { root, builtIn, runner } = this.parts;
    if (table.file) return await this.#load(name, table, resolve(root, table.file), stamps);
    const definition = builtIn.find((one) => one.name === (table.use ?? name) && !one.awaited);
    if (!definition) throw new Error("there is no such strategy; check its spelling, or give its file");
    return { ...hosted(definition, runner, table.settings), name };
  }

  [Symbol.dispose](): void {
    this.#closing.abort();
  }

  async #load(name: string, table: Table, path: string, stamps: Stamps): Promise<AnyStrategy<Services>> {
    const closing = this.#closing.signal;
    const limit = AbortSignal.timeout(LOAD_LIMIT_MS);
    const signal = AbortSignal.any([closing, limit]);
    const [target, grants] = [{ name: table.use ?? name, settings: table.settings }, grantsIn(table)];
    let sandbox: Sandbox<WorkerCalls> | undefined;
    try {
      const file = await StrategyFile.read(path, stamps, signal);
      const launch = (): ReturnType<StrategyFile["launch"]> => file.launch(SANDBOX_ENTRY, grants, this.parts.root);
      sandbox = new Sandbox({ name, launch, server: SERVER_CALLS, closing });
      const declaration = await sandbox.use({ id: randomHex(), signal }, (worker) => worker.describe(target));
      for (const { pattern } of triggersOf(declaration, "cron")) {
        const { error } = cronSchema.safeParse(pattern);
        if (error) throw new Error(error.issues[0].message);
      }
      this.#sandboxes.get(name)?.retire();
      this.#sandboxes.set(name, sandbox);
      return this.#sandboxed({ ...declaration, name }, target, sandbox);
    } catch (cause) {
      sandbox?.retire();
      const reason = limit.aborted ? `it takes over ${LOAD_LIMIT_MS / 1000} s` : messageOf(cause).split("\n")[0];
      throw new Error(`cannot load ${path}: ${reason}`, { cause });
    }
  }

  /** None of its code runs in the server. It has a pool of its own, so that it can hold up no other strategy. */
  #sandboxed(declaration: Declaration, target: Target, sandbox: StrategyRunner): AnyStrategy<Services> {
    const { places, coalesce, parses, triggers, ...options } = declaration;
    const unlessOwnFault = <T>(outcome: string, instead: T) => (error: unknown): T => {
      if (!(error instanceof EverkeepError && error.code === "INVALID_INPUT")) throw error;
      log.error`A firing of ${options.name} was ${outcome}: ${error.message}`;
      return instead;
    };
    const place: RemoteFunctions["place"] = (payload, caller) =>
      sandbox.use(caller, (worker) => worker.place(target, stateOf(this.parts.services()), payload))
        .then((placement) =>
          placement?.labels ? { ...placement, labels: erasable(placement.labels, payload) } : placement
        )
        .catch(unlessOwnFault("dropped, since its when, key or labels failed", null));
    const merge: RemoteFunctions["merge"] = (waiting, next, caller) =>
      sandbox.use(caller, (worker) => worker.merge(target, waiting, next)).catch(
        unlessOwnFault("not coalesced", undefined),
      );
    const schema = z.unknown().transform((payload) => {
      const caller: Caller = { id: randomHex(), signal: AbortSignal.timeout(LOAD_LIMIT_MS) };
      return sandbox.use(caller, (worker) => worker.parse(target, payload));
    });
    return {
      ...options,
      pool: options.pool ?? `strategy ${options.name}`,
      triggers: triggers.map((trigger) => trigger.kind === "manual" && parses ? { ...trigger, schema } : trigger),
      labels: labelsIn,
      coalesce: coalesce === true || undefined,
      remote: places ? { place, merge: coalesce === "merge" ? merge : undefined } : undefined,
      endsOnAbort: true,
      execute: (run, services) =>
        sandbox.use(run, (worker) => executeIn({ run, services, worker, planLimitMs: PLAN_LIMIT_MS }, target)),
    };
  }
}

/** How many parts `scopeKey`, `ownerKey` and `sessionKey` give at least. */
const PARTS_OF_LABEL = { scope: 2, owner: 4, session: 3 };

/** No erasure would find a run under a plain id, so such a label gives way to the payload's. Throws if that has none. */
function erasable(given: Labels, payload: unknown): Labels {
  const labels = { ...given };
  for (const [name, parts] of Object.entries(PARTS_OF_LABEL) as [keyof Labels, number][]) {
    if (!given[name] || given[name].split("/").length >= parts) continue;
    labels[name] = labelsIn(payload)[name];
    if (!labels[name]) throw new EverkeepError("INVALID_INPUT", `Make its ${name} label with ${name}Key`);
  }
  return labels;
}

const scopeShape = { appId: z.string(), projectId: z.string(), id: z.string() };
const namesSchema = z.object({
  owner: z.looseObject({ ...scopeShape, track: z.string() }).optional().catch(undefined),
  session: z.looseObject(scopeShape).optional().catch(undefined),
}).catch({});

/** An app's own event names them as the HTTP API does. */
const apiNamesSchema = z.object({ ...scopeFields, ...ownerFields, session_id: sessionId.nullish().catch(null) })
  .transform(({ user_id, agent_id, session_id, ...input }): Names => {
    const [scope, id] = [scopeOf(input), user_id ?? agent_id];
    return {
      owner: id ? ownerIn(scope, user_id ? "user" : "agent", id) : undefined,
      session: session_id ? { ...scope, id: session_id, userId: user_id ?? undefined } : undefined,
    };
  }).catch({});

interface Names {
  owner?: Owner;
  session?: Session;
}

/** For an event, or a strategy that gives none. With these, erasing an owner or a session reaches what runs have saved. */
export function labelsIn(payload: unknown): Labels {
  const { owner, session } = { ...apiNamesSchema.parse(payload), ...namesSchema.parse(payload) as Names };
  const scope = owner ?? session;
  return { scope: scope && scopeKey(scope), owner: owner && ownerKey(owner), session: session && sessionKey(session) };
}
