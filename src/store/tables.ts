import type { Generated } from "kysely";

/** The journal (work in flight) and the catalogue (what can be rebuilt from markdown). Times are epoch ms. */
export interface Tables {
  /** Journal: each session's boundary state. `due_at` is its idle deadline. */
  sessions: { key: string; state: string; due_at: number | null };
  /** Journal: the messages of cells that are not in markdown yet, as JSON. */
  cell_messages: { cell: string; position: number; body: string };
  /** Journal: who may see such a cell. `version` is the owner's when the cell last changed. */
  cell_owners: { owner: string; cell: string; session: string; version: number };
  /** Journal: the one commit per owner that may be part-written. */
  intents: { owner: string; body: string };
  runs: RunRow;
  steps: { run_id: string; name: string; result: string; finished_at: number };

  /** Catalogue: hashes of every message that a session has seen. */
  identities: { session: string; message: string; fingerprint: string };
  /** Journal: keyed hashes of erased messages, which turn away a late resend. */
  tombstones: { session: string; message: string; erased_at: number };
  /** Journal: the marks of erased owners' files, by a hash of owner and path, so that no id is issued twice. */
  erased_marks: { file: string; mark: number };
  /** Catalogue: the owners who have records from a session, by its hash. */
  holders: { session: string; owner: string };
  /** Catalogue: `version` rises with each change; `unembedded` estimates the passages that lack a vector. */
  owners: { key: string; handle: string; version: number; unembedded: number };
  files: FileRow;
  /** Catalogue: single values, such as the embedder that the vectors are from. */
  properties: { name: string; value: string };
}

export interface RunRow {
  seq: Generated<number>;
  id: string;
  strategy: string;
  /** Runs with one key go one at a time, in `seq` order. */
  key: string;
  status: "queued" | "running" | "success" | "dead_letter" | "cancelled";
  /** When it may be claimed. While it runs, this is the end of its lease. */
  run_at: number;
  /** How often it was claimed. An attempt whose number is no longer this has lost its lease. */
  attempt: number;
  failures: number;
  /** 1 when a caller is waiting for it. */
  urgent: number;
  payload: string;
  /** Labels, by which runs are listed and erased: scope, owner and session keys. */
  scope: string | null;
  owner: string | null;
  session: string | null;
  /** Set when callers can follow it as a task. */
  task_type: string | null;
  error: string | null;
  created_at: number;
  finished_at: number | null;
}

export interface FileRow {
  owner: string;
  /** Relative to the owner's folder, with forward slashes. */
  path: string;
  /** Changes whenever the file does. Null once it is deleted: the row stays, for its mark. */
  stamp: string | null;
  size: number;
  /** The highest entry number ever issued in it. */
  mark: number;
  /** The owner's version at its last change, and at its last change other than an append. */
  version: number;
  rewritten: number;
}
