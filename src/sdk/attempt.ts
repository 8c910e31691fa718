import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate } from "node:timers/promises";
import type { Owner } from "../memory/owner.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import { ChatError, type Question, strictSchemaOf } from "../support/chat.ts";
import { asJson } from "../support/json.ts";
import { untilAborted } from "../support/pacing.ts";
import type { Wait } from "../support/triggers.ts";
import type { AnyStrategy, Context, Draft, Duration, Run } from "./api.ts";
import { WorkerDraft } from "./draft.ts";
import type { MemoryCopies } from "./memory_copies.ts";
import type { Attempt, AttemptCalls, Callback, Plan, ServerCalls, ServerState } from "./protocol.ts";

const UNIT_MS: Required<Duration> = { days: 86_400_000, hours: 3_600_000, minutes: 60_000, seconds: 1000 };
const LONGEST_WAIT_MS = 100 * 365 * UNIT_MS.days;

/** The step or plan that the current code belongs to. */
const within = new AsyncLocalStorage<Callback>();

/** One attempt in a worker. It turns what a strategy does with its `run` and its context into messages. */
export class WorkerAttempt {
  readonly abort = new AbortController();
  readonly #callbacks = new Map<Callback, (argument: unknown) => unknown>();
  #lastCallback = 0;
  #callsUnderWay = 0;
  /** The waits that have begun and are not over. */
  readonly #waits: string[] = [];
  /** Resolves when the waits begun so far are in the journal. */
  #waitsBegun: Promise<unknown> | undefined;
  readonly #suspended = Promise.withResolvers<string[]>();

  constructor(
    private readonly attempt: Attempt,
    private readonly server: ServerCalls,
    private readonly copies: MemoryCopies,
  ) {}

  /** Resolves when the run is finished, or with the names of its waits when nothing else is left to do. */
  async execute(strategy: AnyStrategy, settings: unknown, state: ServerState): Promise<string[]> {
    const finish = async (): Promise<string[]> => {
      await strategy.execute(this.#run(settings), this.#context(state));
      return [];
    };
    return await Promise.race([finish(), this.#suspended.promise]);
  }

  async callBack(callback: Callback, argument: unknown): Promise<unknown> {
    return await within.run(callback, this.#callbacks.get(callback)!, argument);
  }

  #run(settings: unknown): Run<unknown> {
    const { token: _, ...facts } = this.attempt;
    return {
      ...facts,
      settings,
      signal: this.abort.signal,
      step: (name, work) => this.#step(name, work),
      commit: (name, owner, plan) => this.#commit(name, owner, plan),
      emit: (name, event, ...payloads) => this.#call("emit", name, event.name, asJson(payloads)),
      sleep: (name, duration) => awaitedLater(async () => void await this.#wait({ name, ms: msOf(duration) })),
      waitFor: (name, event, { match = {}, timeout } = {}) =>
        awaitedLater(async () => {
          if (typeof event?.name !== "string") throw new TypeError("waitFor takes a step's name, then an event");
          const ms = timeout === undefined ? undefined : msOf(timeout);
          return await this.#wait({ name, event: event.name, match: fieldsOf(match), ms }) as never;
        }),
      cutCell: (...args) => this.#call("cutCell", ...args),
      releaseCell: (...args) => this.#call("releaseCell", ...args),
    };
  }

  #context({ settings, hasChat, now }: ServerState): Context {
    // The server's clock may be a test's.
    const offset = now - Date.now();
    return {
      settings,
      clock: { now: () => Date.now() + offset },
      chat: hasChat ? { ask: (question) => this.#ask(question) } : null,
      prompts: { get: (...args) => this.#call("prompt", ...args) },
      reader: {
        open: (owner) => this.#open(owner),
        users: () => this.#call("users"),
        search: (...args) => this.#call("search", ...args),
        vectors: (...args) => this.#call("vectors", ...args),
        openCell: (...args) => this.#call("openCell", ...args),
        cellMessages: (...args) => this.#call("cellMessages", ...args),
        isBarred: (...args) => this.#call("isBarred", ...args),
        skillFiles: (...args) => this.#call("skillFiles", ...args),
      },
    };
  }

  async #step<T>(name: string, work: () => Promise<T> | T): Promise<T> {
    let done: { result: T } | undefined;
    const saved = await this.#offering(
      async () => asJson((done = { result: await work() }).result),
      (callback) => this.#call("step", name, callback),
    );
    return done ? done.result : saved as T;
  }

  #commit<T>(name: string, owner: Owner, plan: (draft: Draft) => Promise<T> | T): Promise<T> {
    const fill = async (): Promise<Plan> => {
      const callback = within.getStore()!;
      const draft = new WorkerDraft(owner, {
        memory: () => this.#open(owner, callback),
        lastNumber: (kind, date) => this.#call("lastNumber", callback, kind, date),
      });
      const result = await plan(draft);
      return asJson({ changes: draft.changes, events: draft.events, result });
    };
    return this.#offering(fill, (callback) => this.#call("commit", name, owner, callback)) as Promise<T>;
  }

  #open(owner: Owner, plan?: Callback): Promise<OwnerMemory> {
    return this.#counted(this.copies.open(owner, (cursor) => this.#call("changes", owner, cursor, plan)));
  }

  async #ask<Answer>({ schema, signal, ...question }: Question<Answer>): Promise<Answer> {
    signal?.throwIfAborted();
    const asking = this.#offering(
      (value) => schema.safeParse(value).success,
      (fits) => this.#call("ask", { ...question, schema: strictSchemaOf(schema) }, fits),
    );
    const asked = await (signal ? untilAborted(signal, asking) : asking);
    if ("fault" in asked) throw new ChatError(asked.fault, asked.reason, asked.retryAfterMs);
    return schema.parse(asked.answer);
  }

  /** A wait that is not over never resolves, where throwing would let a `catch` in the strategy skip it. */
  async #wait(wait: Wait): Promise<unknown> {
    if (within.getStore() !== undefined) throw new Error(`Cannot wait for "${wait.name}" inside another step`);
    const checking = this.#call("wait", wait).then((over) => over ?? void this.#waits.push(wait.name));
    this.#waitsBegun = checking.catch(() => {});
    const over = await this.#counted(checking);
    return over ? over.result : await new Promise(() => {});
  }

  /** Lets the server call `local` back during a call. What `local` throws comes back as itself, not as a copy. */
  async #offering<T>(local: (argument: unknown) => unknown, call: (callback: Callback) => Promise<T>): Promise<T> {
    const callback = ++this.#lastCallback;
    let failure: { error: unknown } | undefined;
    this.#callbacks.set(callback, async (argument) => {
      try {
        return await local(argument);
      } catch (error) {
        failure = { error };
        throw new Error("The strategy's own code failed");
      }
    });
    try {
      return await call(callback);
    } catch (error) {
      throw failure ? failure.error : error;
    } finally {
      this.#callbacks.delete(callback);
    }
  }

  /** It goes after the waits that were begun before it, so that a step cannot cause an event which they would miss. */
  #call<Method extends keyof AttemptCalls>(
    method: Method,
    ...args: Parameters<AttemptCalls[Method]>
  ): ReturnType<AttemptCalls[Method]> {
    const send = (): Promise<unknown> => this.server.call(this.attempt.token, within.getStore(), method, args);
    return this.#counted(this.#waitsBegun?.then(send) ?? send()) as ReturnType<AttemptCalls[Method]>;
  }

  /** The attempt is suspended once it has a wait, and its other branches have all come to an end or to waits too. */
  async #counted<T>(call: Promise<T>): Promise<T> {
    this.#callsUnderWay++;
    try {
      return await call;
    } finally {
      if (--this.#callsUnderWay === 0 && this.#waits.length > 0) {
        void setImmediate().then(() => this.#callsUnderWay === 0 && this.#suspended.resolve(this.#waits));
      }
    }
  }
}

/** A wait may be begun before a step and awaited after it. If it fails in between, that is no leaked rejection. */
function awaitedLater<T>(begin: () => Promise<T>): Promise<T> {
  const waiting = begin();
  waiting.catch(() => {});
  return waiting;
}

function msOf(duration: Duration): number {
  const parts = Object.entries(duration ?? {}).map(([unit, count]) => UNIT_MS[unit as keyof Duration] * (count ?? 0));
  const ms = parts.reduce((sum, part) => sum + part, 0);
  if (parts.length > 0 && ms <= LONGEST_WAIT_MS) return Math.max(ms, 0);
  throw new TypeError(`${JSON.stringify(duration)} is no duration: give { days, hours, minutes, seconds }`);
}

/** `{ owner: { id: "ann" } }` as `{ "owner.id": "ann" }`. */
function fieldsOf(match: object, prefix = ""): Record<string, unknown> {
  if (typeof match !== "object") {
    throw new TypeError("match has to be an object of the values that the event must have");
  }
  return Object.fromEntries(
    Object.entries(match).flatMap(([name, value]) => {
      const field = prefix + name;
      if (value === undefined || typeof value === "function") throw new TypeError(`match has no value for ${field}`);
      return value?.constructor === Object ? Object.entries(fieldsOf(value, `${field}.`)) : [[field, asJson(value)]];
    }),
  );
}
