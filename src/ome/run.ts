import { AsyncLocalStorage } from "node:async_hooks";
import { type Claimed, holdsLease, type Usage } from "../store/runs/claims.ts";
import { type FinishedStep, savedStep, saveStep } from "../store/runs/steps.ts";
import { checkWait } from "../store/runs/waits.ts";
import type { Database, Transaction } from "../store/sql/database.ts";
import type { CommitStep } from "../store/writer.ts";
import type { Clock } from "../support/clock.ts";
import type { EventType } from "../support/events.ts";
import { onModelCall } from "../support/model_calls.ts";
import type { Probe } from "../support/probe.ts";
import type { Wait } from "../support/triggers.ts";

/** Thrown by `execute` to end its attempt until one of these waits is over. */
export class Suspension {
  constructor(readonly waits: readonly string[]) {}
}

class LeaseLostError extends Error {
  override readonly name = "LeaseLostError";

  constructor(runId: string) {
    super(`Run ${runId} was cancelled or has passed to another attempt`);
  }
}

export interface RunParts {
  database: Database;
  clock: Clock;
  emit<Payload>(tx: Transaction, type: EventType<Payload>, payload: Payload): Promise<unknown>;
  probe?: Probe;
}

export interface Lease {
  claimed: Claimed;
  signal: AbortSignal;
  maxRetries: number;
  usage: Usage;
}

/** One attempt at a run, as its strategy sees it. `sdk/api.ts` describes its fields. Code between steps runs again. */
export class Run<Payload> {
  readonly id: string;
  readonly payload: Payload;
  readonly event: string | null;
  readonly createdAt: number;
  readonly signal: AbortSignal;
  readonly failures: number;
  readonly isLastAttempt: boolean;
  readonly #lease: Lease;
  readonly #parts: RunParts;
  readonly #names = new Set<string>();

  constructor(lease: Lease, parts: RunParts) {
    const { id, event, payload, created_at, failures } = lease.claimed;
    this.id = id;
    this.event = event;
    this.createdAt = created_at;
    this.payload = JSON.parse(payload);
    this.signal = lease.signal;
    this.failures = failures;
    this.isLastAttempt = failures >= lease.maxRetries;
    this.#lease = lease;
    this.#parts = parts;
  }

  /** Does `work` and saves its JSON result, which later attempts get instead. A crash can repeat unsaved work. */
  step<T>(name: string, work: () => Promise<T> | T): Promise<T> {
    return this.#unlessSaved(name, async (startedAt) => {
      const usage = noUsage();
      const result = await chargedTo([this.#lease.usage, usage], work);
      return await this.#checkpoint({ name, startedAt, usage, isEffect: false }, () => Promise.resolve(result));
    });
  }

  /** A step made of queries. They are committed with its result, so they happen exactly once. */
  transaction<T>(name: string, work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.#unlessSaved(name, (startedAt) => this.#checkpoint({ name, startedAt, isEffect: true }, work));
  }

  /** A step that emits one event for each payload, exactly once. */
  emit<Emitted>(name: string, type: EventType<Emitted>, ...payloads: Emitted[]): Promise<void> {
    return this.transaction(name, async (tx) => {
      for (const payload of payloads) await this.#parts.emit(tx, type, payload);
    });
  }

  /** Begins a wait, or looks in on it. Undefined until it is over: the strategy then has to throw a `Suspension`. */
  async wait(wait: Wait): Promise<{ result: unknown } | undefined> {
    const { database, clock } = this.#parts;
    this.#reserve(wait.name);
    return await this.#saved(wait.name) ?? await database.write(async (tx) => {
      await this.#checkLease(tx);
      return await checkWait(tx.sql, this.id, wait, clock.now());
    });
  }

  /** Makes a commit that has a journal of its own one step of this run. */
  once(name: string): CommitStep {
    this.#reserve(name);
    return {
      runId: this.id,
      name,
      startedAt: this.#parts.clock.now(),
      saved: () => this.#saved(name),
      checkLease: (tx) => this.#checkLease(tx),
    };
  }

  async #unlessSaved<T>(name: string, perform: (startedAt: number) => Promise<T>): Promise<T> {
    this.#reserve(name);
    try {
      const saved = await this.#saved(name);
      return saved ? saved.result as T : await perform(this.#parts.clock.now());
    } catch (error) {
      this.#names.delete(name);
      throw error;
    }
  }

  /** A second step of one name would be skipped after a crash, so it is refused every time. */
  #reserve(name: string): void {
    if (this.#names.has(name)) throw new Error(`Two steps are named "${name}"; give each a name of its own`);
    this.#names.add(name);
  }

  async #saved(name: string): Promise<{ result: unknown } | undefined> {
    this.signal.throwIfAborted();
    return this.#lease.claimed.attempt === 1 ? undefined : await savedStep(this.#parts.database.sql, this.id, name);
  }

  async #checkpoint<T>(
    step: Omit<FinishedStep, "runId" | "result">,
    work: (tx: Transaction) => Promise<T>,
  ): Promise<T> {
    const { database, clock, probe } = this.#parts;
    await probe?.("step.before_checkpoint");
    return await database.write(async (tx) => {
      await this.#checkLease(tx);
      const result = await work(tx);
      await saveStep(tx.sql, { ...step, runId: this.id, result }, clock.now());
      return result;
    });
  }

  async #checkLease(tx: Transaction): Promise<void> {
    if (!await holdsLease(tx.sql, this.#lease.claimed)) throw new LeaseLostError(this.id);
  }
}

/** The attempt, and any steps within it, on whose behalf the current code runs. */
const accounts = new AsyncLocalStorage<Usage[]>();

onModelCall(({ kind, inputTokens, outputTokens }) => {
  // Embedding is shared work that a run may merely have woken.
  if (kind !== "chat") return;
  for (const usage of accounts.getStore() ?? []) {
    usage.calls++;
    usage.inputTokens += inputTokens;
    usage.outputTokens += outputTokens;
  }
});

export function noUsage(): Usage {
  return { calls: 0, inputTokens: 0, outputTokens: 0 };
}

/** Adds the chat calls that `work` makes to each of these. */
export function chargedTo<T>(usages: Usage[], work: () => T): T {
  return accounts.run(usages, work);
}
