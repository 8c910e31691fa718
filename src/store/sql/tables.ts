import type { Generated } from "kysely";

/** The journal (work in flight) and the catalogue (what can be rebuilt from markdown). Times are epoch ms. */
export interface Tables {
  /** Journal: each session's boundary state. `due_at` is its idle deadline. */
  sessions: { key: string; state: string; due_at: number | null };
  /** Journal: the messages of cells that are not in markdown yet, as JSON. */
  cell_messages: { cell: string; position: number; body: string };
  /** Journal: who may see such a cell. `version` is the owner's when the cell last changed. */
  cell_owners: { owner: string; cell: string; session: string; version: number };
  /** Journal: the cells that an owner has lost lately, and their version when they did. */
  hidden_cells: { owner: string; version: number; cell: string };
  /** Journal: the one commit per owner that may be part-written. */
  intents: { owner: string; body: string };
  runs: RunRow;
  steps: StepRow & EventLabels;
  /** Journal: how many unfinished runs have each key. */
  run_keys: { key: string; unfinished: number };
  /** Journal: `run_id` starts only after `after_id`. */
  run_waits: { after_id: string; run_id: string };
  step_waits: StepWaitRow;
  trigger_states: TriggerStateRow;

  /** Catalogue: hashes of every message that a session has seen. */
  identities: { session: string; message: string; fingerprint: string; history_hash: string | null };
  /** Journal: keyed hashes of erased messages, which turn away a late resend. */
  tombstones: { session: string; message: string; erased_at: number };
  /** Journal: the marks of erased owners' files, by a hash of owner and path, so that no id is issued twice. */
  erased_marks: { file: string; mark: number };
  /** Catalogue: who has records from a session. `last_cell` is their latest source's time and cell, if they have one. */
  holders: { session: string; owner: string; last_cell: string | null };
  /** Catalogue: the times at which a session has messages that expire. */
  expiries: { session: string; due_at: number };
  /** Catalogue: `version` rises with each change; `unembedded` estimates the passages that lack a vector. */
  owners: { key: string; handle: string; version: number; unembedded: number };
  files: FileRow;
  /** Catalogue: each episode and case, with the hash of what other memory is made from. */
  tracked_entries: { owner: string; path: string; id: string; hash: string };
  /** Catalogue: single values, such as the embedder that the vectors are from. */
  properties: { name: string; value: string };
}

export interface RunRow {
  seq: Generated<number>;
  id: string;
  strategy: string;
  /** Runs with one key go one at a time, in `seq` order. */
  key: string | null;
  status: "queued" | "running" | "success" | "dead_letter" | "cancelled";
  /** Null for a milestone, which needs no place in one. */
  pool: string | null;
  /** Whose turn it takes: its owner, else its session, else its strategy. */
  fairness_key: string;
  /** 1 while an earlier run with its key is unfinished. */
  behind: number;
  /** How many of the runs that it comes after have yet to succeed. */
  awaits: number;
  not_before: number;
  /** When it wakes or, while it runs, when its lease lapses. */
  run_at: number | null;
  /** Its round in its pool, while it is ready. */
  turn: number | null;
  /** How often it was claimed. An attempt whose number is no longer this has lost its lease. */
  attempt: Generated<number>;
  failures: Generated<number>;
  /** The errors of its last failed attempts, as a JSON list. */
  attempt_errors: string | null;
  /** The name of the event that started it. */
  event: string | null;
  payload: string;
  model_calls: Generated<number>;
  input_tokens: Generated<number>;
  output_tokens: Generated<number>;
  /** Labels, by which runs are listed and erased: scope, owner and session keys. */
  scope: string | null;
  owner: string | null;
  session: string | null;
  /** Set when callers can follow it as a task. */
  task_type: string | null;
  error: string | null;
  created_at: number;
  started_at: number | null;
  finished_at: number | null;
}

export interface StepRow {
  run_id: string;
  name: string;
  /** JSON. Null once no attempt can follow. */
  result: string | null;
  /** 1 if it changed something. */
  effect: number;
  started_at: number;
  finished_at: number;
  input_tokens: number;
  output_tokens: number;
}

/** On a step that saved an event's payload: whom the event was about. */
interface EventLabels {
  event_owner: string | null;
  event_session: string | null;
}

/** Journal: a step that waits for a time, an event, or whichever comes first. */
export interface StepWaitRow extends Pick<StepRow, "run_id" | "name" | "started_at"> {
  event: string | null;
  /** The fields of the event that it matches on, as a JSON list, and a hash of the values that it wants there. */
  fields: string;
  digest: string;
  due_at: number | null;
}

export interface TriggerStateRow extends Pick<RunRow, "strategy" | "scope" | "owner" | "session"> {
  kind: "gate" | "idle" | "cron";
  bucket: string;
  /** Firings since the gate last opened. */
  count: number;
  /** When the gate last opened, the idle trigger last saw its event, or the cron trigger is next due. */
  at: number | null;
  /** The idle trigger's last event. */
  payload: string | null;
}

export interface FileRow {
  owner: string;
  /** Relative to the owner's folder, with forward slashes. */
  path: string;
  kind: string;
  /** Changes whenever the file does. Null once it is deleted: the row stays, for its mark. */
  stamp: string | null;
  checksum: number;
  size: number;
  /** The highest entry number ever issued in it. */
  mark: number;
  records: number;
  /** What a person has to mend in it, as JSON. */
  problems: string | null;
  /** 1 when we wrote it over someone else's changes, which the cascade has yet to look at. */
  unchecked: number;
  /** The owner's version at its last change, and at its last change other than an append. */
  version: number;
  rewritten: number;
}
