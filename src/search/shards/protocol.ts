// What the request thread and a shard say to each other.

import type { Embedder } from "../../providers/models/embedder.ts";
import type { Encoding } from "../../providers/models/encoding.ts";
import type { ChangeFeed } from "../../store/changes.ts";
import type { SharedBudget } from "../../store/memory_budget.ts";
import type { Logging } from "../../support/log.ts";
import type { Settings } from "../../support/settings/schema.ts";
import type { QueryEmbedder } from "../retrieve.ts";

/** Starts a shard. */
export interface ShardSetup {
  root: string;
  /** Whether other nodes use the root too. */
  isShared: boolean;
  settings: Settings;
  embedderId: string;
  budget: SharedBudget;
  seat: number;
  logging: Logging | null;
}

/** What ranking needs to know of the embedder. It can change with any call. */
export type EmbedderTraits = Omit<QueryEmbedder, "encodeQuery">;

/** What goes with each job. */
export interface Ticket {
  /** Names the job when it calls back, so that a model's work is charged to the request that caused it. */
  id: number;
  /** The owner's. */
  version: number;
  /** From the request thread's reader. A new one makes the shard look at the files, so that it is never behind `get`. */
  surpriseMark: number;
  now: number;
  embedder: EmbedderTraits;
}

/** What a shard asks of the request thread, which has the journal and the one way to the models. */
export interface ShardHost extends ChangeFeed {
  /** The encoding is null if the embedder fails. */
  encodeQuery(ticket: number, text: string): Promise<{ encoding: Encoding | null; embedder: EmbedderTraits }>;
  encodePassages: Embedder["encodePassages"];
  /** Why the place where vectors are kept cannot be used, or null once it can again. */
  noteBackendProblem(problem: string | null): Promise<void>;
}
