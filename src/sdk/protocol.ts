// The messages between the server and a strategy's worker. All of it is plain data.

import type { Cursor, Page } from "../memory/change_feed.ts";
import type { PromptOverrides } from "../memory/events.ts";
import type { MemoryRecord } from "../memory/kinds/mod.ts";
import type { Owner } from "../memory/owner.ts";
import type { Fault, Question } from "../support/chat.ts";
import type { Emitted } from "../support/events.ts";
import type { Placement, RunOptions, Wait } from "../support/triggers.ts";
import type { Reader, Run, SharedSettings } from "./api.ts";

/** What the server asks of a worker. */
export interface WorkerCalls {
  describe(target: Target): Promise<Declaration>;
  /** Null if the firing does not pass `when`. */
  place(target: Target, server: ServerState, payload: unknown): Promise<Placement | null>;
  merge(target: Target, waiting: unknown, next: unknown): Promise<unknown>;
  /** Checks the payload of a manual trigger, and returns it as the schema gives it. */
  parse(target: Target, payload: unknown): Promise<unknown>;
  /** Resolves when the run is finished, or with the names of its waits when it can go no further. */
  execute(target: Target, server: ServerState, attempt: Attempt): Promise<string[]>;
  callBack(token: string, callback: Callback, argument?: unknown): Promise<unknown>;
  abort(token: string, reason: { name: string; message: string }): void;
  ping(): void;
}

/** What an attempt asks of the server. Each call is sent as `ServerCalls.call`. */
export interface AttemptCalls extends Omit<Reader, "open">, Pick<Run<unknown>, "cutCell" | "releaseCell"> {
  /** Unless the step is saved, `work` is called back for its result. */
  step(name: string, work: Callback): Promise<unknown>;
  /** Unless the step is saved, `plan` is called back for a `Plan`, under the owner's lock. */
  commit(name: string, owner: Owner, plan: Callback): Promise<unknown>;
  /** For a plan: the highest entry number that was issued in one log of its owner. */
  lastNumber(plan: Callback, kind: string, date: string): Promise<number>;
  emit(name: string, event: string, payloads: unknown[]): Promise<void>;
  /** Undefined until the wait is over. */
  wait(wait: Wait): Promise<{ result: unknown } | undefined>;
  /** For a plan, the files are first looked at for edits by hand. */
  changes(owner: Owner, cursor: Cursor | null, plan?: Callback): Promise<Page>;
  /** `fits` is called back with each candidate for the answer. */
  ask(question: SentQuestion, fits: Callback): Promise<Asked>;
  prompt(slot: string, overrides?: PromptOverrides): Promise<string>;
}

export interface ServerCalls {
  /** `within` is the step, if any, that makes the call and is charged for it. */
  call(token: string, within: Callback | undefined, method: keyof AttemptCalls, args: unknown[]): Promise<unknown>;
}

/** Stands for a function in the worker. */
export type Callback = number;

export interface Target {
  /** As the strategy's code has it. */
  name: string;
  /** As ome.toml has them. */
  settings?: unknown;
}

export interface ServerState {
  settings: SharedSettings;
  hasChat: boolean;
  now: number;
}

export interface Attempt
  extends Pick<Run<unknown>, "id" | "payload" | "event" | "createdAt" | "failures" | "isLastAttempt"> {
  /** Known only to this attempt, and good only while it lasts. */
  token: string;
}

/** A strategy without its functions. */
export interface Declaration
  extends Omit<RunOptions<unknown, never>, "when" | "key" | "labels" | "coalesce" | "awaited"> {
  /** Whether it has any of `when`, `key` and `labels`. */
  places: boolean;
  coalesce?: true | "merge";
  /** Whether its manual trigger has a schema. */
  parses: boolean;
}

export interface Plan {
  /** In order. `record` is null for a removal. */
  changes: { kind: string; id: string; record: MemoryRecord | null; isNew?: true }[];
  events: Emitted[];
  result: unknown;
}

export interface SentQuestion extends Omit<Question<unknown>, "schema" | "signal"> {
  /** JSON Schema. */
  schema: Record<string, unknown>;
}

export type Asked = { answer: unknown } | { fault: Fault; reason: string; retryAfterMs?: number };
