// The strategy API: what a strategy declares, and all that it can do. docs/strategies.md describes it for users.

import type { z } from "zod";
import type { Lessons, PromptOverrides } from "../memory/events.ts";
import type { Kind, LogKind, LogRecord, MemoryRecord, Unsaved } from "../memory/kinds/mod.ts";
import type { BufferedMessage } from "../memory/message.ts";
import type { Owner, Session } from "../memory/owner.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import type { Question } from "../support/chat.ts";
import type { EventType } from "../support/events.ts";
import type { Settings } from "../support/settings/schema.ts";
import type { RunOptions, Trigger } from "../support/triggers.ts";

export interface Strategy<Payload, Own = undefined> extends Omit<RunOptions<Payload, Conditions>, "triggers"> {
  /** Checks `[strategies.<name>.settings]` in ome.toml, and gives `run.settings`. */
  settings?: z.ZodType<Own>;
  triggers: Trigger<Payload>[] | ((settings: Own) => Trigger<Payload>[]);
  execute(run: Run<Payload, Own>, context: Context): Promise<void>;
}

// deno-lint-ignore no-explicit-any
export type AnyStrategy = Strategy<any, any>;

/** Infers the types of the payload and the settings. */
export function defineStrategy<Payload, Own = undefined>(strategy: Strategy<Payload, Own>): Strategy<Payload, Own> {
  return strategy;
}

export type Duration = Partial<Record<"days" | "hours" | "minutes" | "seconds", number>>;

/** One attempt at a run. Each method is a step, whose name is unique in the run. Code between steps runs again. */
export interface Run<Payload, Own = unknown> {
  readonly id: string;
  readonly payload: Payload;
  /** The name of the event that started it, if one did. */
  readonly event: string | null;
  /** When it was queued, in epoch ms. */
  readonly createdAt: number;
  readonly settings: Own;
  /** Aborted on timeout, cancellation and shutdown. Pass it to anything slow. */
  readonly signal: AbortSignal;
  /** How many earlier attempts failed. Crashes and outages do not count. */
  readonly failures: number;
  /** If this attempt fails, the run becomes a dead letter. */
  readonly isLastAttempt: boolean;

  /** Does `work` and saves its JSON result, which later attempts get instead. A crash can repeat unsaved work. */
  step<T>(name: string, work: () => Promise<T> | T): Promise<T>;
  /** Writes to an owner's memory, exactly once. Their other writes wait for `plan`: keep model calls out of it. */
  commit<T>(name: string, owner: Owner, plan: (draft: Draft) => Promise<T> | T): Promise<T>;
  /** Emits one event for each payload, exactly once. */
  emit<Emitted>(name: string, event: EventType<Emitted>, ...payloads: Emitted[]): Promise<void>;
  /** Ends the attempt, and goes on in another once the time has passed. */
  sleep(name: string, duration: Duration): Promise<void>;
  /** Like `sleep`, until an event comes that has the values in `match`. Gives its payload, or null on timeout. */
  waitFor<Awaited>(
    name: string,
    event: EventType<Awaited>,
    options?: { match?: Record<string, unknown>; timeout?: Duration },
  ): Promise<Awaited | null>;
  /** Closes the first `count` messages of an open cell; the rest stay buffered. Does nothing if it has closed. */
  cutCell(name: string, session: Session, cellId: string, count: number): Promise<void>;
  /** Takes a closed cell out of the journal, once its owners have its messages. */
  releaseCell(name: string, cellId: string, owners: Owner[]): Promise<void>;
}

/** What may be null, false or an empty list can be left out, so that a kind can gain such fields. */
export type NewEntry<T extends LogRecord> =
  & Partial<Unsaved<T>>
  & { [Field in keyof Unsaved<T> as IsOptional<Unsaved<T>[Field]> extends true ? never : Field]: Unsaved<T>[Field] };

type IsOptional<Value> = null extends Value ? true : Value extends boolean | unknown[] ? true : false;

/** The changes of one commit. Nothing is written until its plan returns. */
export interface Draft {
  readonly owner: Owner;
  /** The owner's memory as it is now, hand edits included, and without this draft's changes. */
  memory(): Promise<OwnerMemory>;
  /** Whether each record is still as it was read. If not, write nothing, or late work would undo a correction. */
  unchanged<T extends MemoryRecord>(kind: Kind<T>, ...inputs: T[]): Promise<boolean>;
  /** Adds an entry to the log of its UTC day, and returns it with its id. */
  add<T extends LogRecord>(kind: LogKind<T>, entry: NewEntry<T>): Promise<T>;
  /** Writes a record under its own id, replacing any that has it. */
  put<T extends MemoryRecord>(kind: Kind<T>, record: T): Promise<void>;
  /** Returns whether there was such a record. */
  remove(kind: Kind, id: string): Promise<boolean>;
  /** The event is committed with the changes, or not at all. */
  emit<Payload>(event: EventType<Payload>, payload: Payload): void;
}

/** The sections of everos.toml that shape memory. Keys and addresses are not among them. */
export const SHARED_SECTIONS = [
  "memory",
  "memorize",
  "boundary_detection",
  "agent_memory",
  "reflection",
  "clustering",
] as const;

export interface SharedSettings extends Pick<Settings, typeof SHARED_SECTIONS[number]> {
  llm: Pick<Settings["llm"], "model" | "timeout_seconds" | "max_input_tokens">;
}

/** What `when` can see. */
export interface Conditions {
  settings: SharedSettings;
  /** Null when no chat model is configured. */
  chat: object | null;
}

export interface Context extends Conditions {
  clock: { now(): number };
  chat: { ask<Answer>(question: Question<Answer>): Promise<Answer> } | null;
  /** A prompt template: the call's own, else the root's, else the built-in one. */
  prompts: { get(slot: string, overrides?: PromptOverrides): Promise<string> };
  reader: Reader;
}

export interface Reader {
  /** A copy of the owner's memory, with every commit so far. Opening it again copies only what has changed. */
  open(owner: Owner): Promise<OwnerMemory>;
  /** Every user, in all scopes. */
  users(): Promise<Owner[]>;
  /** Best first. */
  search(owner: Owner, query: Query): Promise<Found[]>;
  /** By id. Those that the embedder cannot give now are left out. */
  vectors(owner: Owner, wanted: WantedVectors): Promise<Map<string, Float32Array>>;
  /** A session's open cell, with the owners who hold it and the agents who speak in it. */
  openCell(session: Session): Promise<{ id: string; participants: Owner[]; messages: BufferedMessage[] } | null>;
  /** The messages of a cell that is still in the journal. None if an erasure has taken it from `holder`. */
  cellMessages(cellId: string, holder?: Owner): Promise<BufferedMessage[]>;
  /** Whether an agent was erased since these were said, and so must not learn from them. */
  isBarred(agent: Owner, sessionId: string | null, lessons: Lessons): Promise<boolean>;
  /** The names of the files beside a skill, its own included. */
  skillFiles(agent: Owner, skillId: string): Promise<string[]>;
}

type PassageKind = "message" | "fact" | "episode" | "agent_case" | "agent_skill" | "knowledge";

export interface Query {
  text: string;
  /** Default `hybrid`. */
  method?: "hybrid" | "keyword" | "vector";
  /** Default 10. */
  limit?: number;
  kinds?: PassageKind[];
  /** The ids of records or messages to leave out. */
  except?: ReadonlySet<string>;
}

export interface Found {
  kind: PassageKind;
  id: string;
  text: string;
  score: number;
}

/** Those of a cell's messages, or of records. It waits for those in `awaited` to be embedded. */
export type WantedVectors =
  | { cellId: string }
  | { kind: "episode" | "agent_case"; awaited: readonly string[]; others: readonly string[] };
