import type { Owner, Track } from "../owner.ts";
import type { Column } from "./columns.ts";

/** Anything kept in markdown. Its id is unique among its owner's records of one kind. */
export interface MemoryRecord {
  id: string;
  /** What it was made from: a cell, a cluster, an episode. */
  parentId?: string | null;
}

/** One entry of a daily log. */
export interface LogRecord extends MemoryRecord {
  timestamp: number;
  /** The entry that replaced it, from the file's `deprecated_entries`. */
  deprecatedBy: string | null;
}

export type Unsaved<T extends LogRecord> = Omit<T, "id" | "deprecatedBy">;

/** What a record rests on, by the ids of records or cells. `lineage.ts` works out from these what goes with what. */
export interface Inputs {
  /** It repeats what these say, so it goes when one of them goes or changes. */
  drawnFrom?: (string | null)[];
  /** It goes with this, and outlasts a change to it. */
  belongsTo?: string | null;
  /** The same, and without it that is changed. */
  partOf?: string | null;
  /** It and this cell say the same: each changes with the other, and goes with it. */
  narrates?: string | null;
}

/** A kind kept as entries in one file a day: `<folder>/<name>-<date>.md`. */
export interface LogKind<T extends LogRecord = LogRecord> {
  layout: "log";
  name: string;
  tracks: Track[];
  folder: string;
  idPrefix: string;
  inputs(record: T): Inputs;
  /** How each property is written, in file order. */
  columns: { [Property in keyof Unsaved<T>]-?: Column<Unsaved<T>[Property]> };
}

/** A markdown file, taken apart. */
export interface MarkdownFile {
  frontMatter: Record<string, unknown>;
  body: string;
}

/** A kind kept as one record a file, which is rewritten whole. */
export interface FileKind<T extends MemoryRecord = MemoryRecord> {
  layout: "file";
  name: string;
  tracks: Track[];
  /** Matches its paths, relative to the owner's folder. */
  pattern: RegExp;
  /** Whether the whole file is text, with no front matter. */
  plain?: boolean;
  pathOf(record: T): string;
  inputs(record: T): Inputs;
  /** Throws if the file is of this kind but wrong, and returns null if it is not of this kind after all. */
  read(file: MarkdownFile, path: string, owner: Owner): T | null;
  /** Keys that are left out keep the value that the file has. */
  write(record: T, owner: Owner): MarkdownFile;
}

export type Kind<T extends MemoryRecord = MemoryRecord> = FileKind<T> | LogKind<T & LogRecord>;

export function inputsOf(kind: Kind, record: MemoryRecord): Inputs {
  return kind.inputs(record as LogRecord);
}

/** The session that a record came from, and is erased with. */
export function sessionIdOf(record: MemoryRecord | null): string | null {
  return (record as { sessionId?: string | null } | null)?.sessionId ?? null;
}

export function logPath(kind: Pick<LogKind, "folder" | "name">, date: string): string {
  return `${kind.folder}/${kind.name}-${date}.md`;
}

/** The date in the name of a daily log of this kind, or null if the path is not one. */
export function logDate(kind: Pick<LogKind, "folder" | "name">, path: string): string | null {
  const date = path.slice(-13, -3);
  return /^\d{4}-\d\d-\d\d$/.test(date) && path === logPath(kind, date) ? date : null;
}

/** The id of a log's entry with this number. */
export function entryId(kind: Pick<LogKind, "idPrefix">, date: string, number: number): string {
  return `${kind.idPrefix}_${date.replaceAll("-", "")}_${String(number).padStart(8, "0")}`;
}
