// The worker's end of the strategy API. Built-in strategies and users' are served by this same code.

import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import { EverkeepError } from "../support/errors.ts";
import { asJson } from "../support/json.ts";
import { type Channel, channelOf, connect } from "../support/rpc.ts";
import { type Placement, type Trigger, triggersOf } from "../support/triggers.ts";
import { parsed } from "../support/validation.ts";
import type { AnyStrategy } from "./api.ts";
import { WorkerAttempt } from "./attempt.ts";
import { MemoryCopies } from "./memory_copies.ts";
import type { Attempt, Callback, Declaration, ServerCalls, ServerState, Target, WorkerCalls } from "./protocol.ts";

const FLAG_ADVICE = /, run again with the --allow-(net|read|write) flag/;

/** Gives what a module exports, among which are its strategies. */
export type Exports = () => Promise<unknown[]> | unknown[];

/** Answers the server's calls on `channel`, for any number of runs at once. */
export function serveStrategies(exports: Exports, channel: Channel = channelOf()): void {
  new StrategyWorker(exports, channel);
}

/** Checks a strategy's settings, and gives them with the triggers that follow from them. */
export function configured(strategy: AnyStrategy, table: unknown): { settings: unknown; triggers: Trigger<unknown>[] } {
  if (!strategy.settings && table !== undefined) throw new Error("it has no settings");
  const settings = strategy.settings && parsed(strategy.settings.safeParse(table ?? {}), "settings");
  const { triggers } = strategy;
  return { settings, triggers: typeof triggers === "function" ? triggers(settings) : triggers };
}

const event = z.object({ name: z.string() }, "expected an event, such as episodeWritten");
const amount = z.number().nonnegative().or(z.literal(Infinity)).optional();

/** A file is run without a check of its types, and what the engine reads inside a transaction has to be sound. */
const declarationSchema = z.object({
  name: z.string(),
  description: z.string().optional(),
  triggers: z.array(z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("event"), event }),
    z.object({ kind: z.literal("idle"), event, seconds: z.number().positive(), field: z.string() }),
    z.object({ kind: z.literal("cron"), pattern: z.string() }),
    z.object({ kind: z.literal("manual") }),
  ])),
  enabled: z.boolean().optional(),
  gate: z.object({ threshold: z.int().positive(), cooldownSeconds: amount, eventField: z.string().optional() })
    .optional(),
  pool: z.string().min(1).optional(),
  maxRetries: amount,
  maxBackoffMs: z.number().nonnegative().optional(),
  timeoutMs: amount,
  delayMs: z.number().nonnegative().optional(),
  execute: z.function(),
});

const placementSchema = z.object({
  key: z.string().nullish().transform((key) => key ?? undefined),
  labels: z.record(z.string(), z.string().nullish().transform((label) => label ?? undefined)).optional(),
});

class StrategyWorker implements WorkerCalls {
  readonly #server: ServerCalls;
  readonly #attempts = new Map<string, WorkerAttempt>();
  readonly #copies = new MemoryCopies();

  constructor(private readonly exports: Exports, channel: Channel) {
    this.#server = connect<ServerCalls>(this, channel) as ServerCalls;
  }

  async describe(target: Target): Promise<Declaration> {
    const strategy = await this.#find(target);
    const { triggers } = configured(strategy, target.settings);
    const { execute: _, ...declared } = parsed(declarationSchema.safeParse({ ...strategy, triggers }), "strategy");
    const { when, key, labels, coalesce } = strategy;
    return {
      ...declared,
      places: Boolean(when ?? key ?? labels),
      coalesce: typeof coalesce === "function" ? "merge" : coalesce || undefined,
      parses: triggersOf({ triggers }, "manual")[0]?.schema !== undefined,
    };
  }

  async place(target: Target, { settings, hasChat }: ServerState, payload: unknown): Promise<Placement | null> {
    const strategy = await this.#find(target);
    return ownFault(() => {
      if (strategy.when && !strategy.when(payload, { settings, chat: hasChat ? {} : null })) return null;
      return parsed(
        placementSchema.safeParse({ key: strategy.key?.(payload), labels: strategy.labels?.(payload) }),
        "firing",
      );
    });
  }

  async merge(target: Target, waiting: unknown, next: unknown): Promise<unknown> {
    const { coalesce } = await this.#find(target);
    return ownFault(() => typeof coalesce === "function" ? asJson(coalesce(waiting, next)) : next);
  }

  async parse(target: Target, payload: unknown): Promise<unknown> {
    const [{ schema }] = triggersOf(configured(await this.#find(target), target.settings), "manual");
    return asJson(parsed(schema!.safeParse(payload), "payload"));
  }

  async execute(target: Target, state: ServerState, about: Attempt): Promise<string[]> {
    const attempt = new WorkerAttempt(about, this.#server, this.#copies);
    this.#attempts.set(about.token, attempt);
    try {
      const strategy = await this.#find(target);
      const waits = await attempt.execute(strategy, configured(strategy, target.settings).settings, state);
      // A rejection that it has leaked is reported now, before the run counts as a success.
      await setImmediate();
      return waits;
    } catch (error) {
      throw explained(error);
    } finally {
      this.#attempts.delete(about.token);
    }
  }

  callBack(token: string, callback: Callback, argument?: unknown): Promise<unknown> {
    return this.#attempts.get(token)?.callBack(callback, argument) ?? Promise.reject(new Error("The attempt is over"));
  }

  abort(token: string, { name, message }: { name: string; message: string }): void {
    this.#attempts.get(token)?.abort.abort(new DOMException(message, name));
  }

  ping(): void {}

  async #find({ name }: Target): Promise<AnyStrategy> {
    const exports = await Promise.try(this.exports).catch((error) => Promise.reject(explained(error)));
    const strategy = exports.find((value) => typeof value === "object" && Object(value).name === name);
    if (!strategy) throw new Error(`it exports no strategy named ${name}`);
    return strategy as AnyStrategy;
  }
}

/** Tells an error that another try would repeat from one of the worker or its process. */
function ownFault<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw new EverkeepError("INVALID_INPUT", String(error));
  }
}

/** Deno names the flag that a permission needs, where a user has to know the key in ome.toml. */
function explained(thrown: unknown): Error {
  if (!(thrown instanceof Error)) return new Error(String(thrown));
  const message = thrown.message.replace(FLAG_ADVICE, "; grant it with allow_$1 in ome.toml");
  return message === thrown.message ? thrown : new Deno.errors.NotCapable(message);
}
