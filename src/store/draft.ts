import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  entryId,
  type Kind,
  type LogKind,
  logPath,
  type LogRecord,
  type MemoryRecord,
  type Unsaved,
} from "../memory/kinds/kind.ts";
import { type Owner, ownerKey } from "../memory/owner.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import { utcDate } from "../memory/time.ts";
import type { Emitted, EventType } from "../support/events.ts";
import { statOrNull } from "../support/files.ts";
import { giveWay } from "../support/pacing.ts";
import { erasedMark, fileRow } from "./catalogue/catalogue.ts";
import { type Change, type FileEdit, sourceOfEntry } from "./markdown/edit_file.ts";
import { markIn, splitFor } from "./markdown/read_file.ts";
import { matchesCatalogue, readForWriting } from "./markdown/write_file.ts";
import { keptMark } from "./root/erased_marks.ts";
import { type FolderChange, stageFile, STAGING_FOLDER } from "./root/folder_changes.ts";
import type { Sql, Transaction } from "./sql/database.ts";

/** The changes of one commit, gathered while the owner's lock is held. Nothing is written until the plan returns. */
export class Draft {
  readonly edits = new Map<string, FileEdit>();
  /** Made before the edits, and only in a commit that has some. */
  readonly folderChanges: FolderChange[] = [];
  readonly events: Emitted[] = [];
  readonly queries: ((tx: Transaction) => Promise<void>)[] = [];
  /** An erasure sets this before its first change, so that no damaged file holds it up: see `FileEdit`. */
  erasedWords: string[] | undefined;

  constructor(
    readonly owner: Owner,
    private readonly sql: Sql,
    private readonly root: string,
    private readonly folder: string | null,
    /**
     * The owner's memory as it is now, without this draft's changes. Looking for edits by hand takes a look at every
     * file, which a plan that only makes new ones can do without. The first call decides.
     */
    readonly memory: (options?: { checked?: boolean }) => Promise<OwnerMemory>,
  ) {}

  /**
   * Whether each record is still as it was when read. A plan whose inputs changed should write nothing,
   * so that late work cannot undo a correction or a deletion.
   */
  async unchanged<T extends MemoryRecord>(kind: Kind<T>, ...inputs: T[]): Promise<boolean> {
    const memory = await this.memory();
    return inputs.every((input) => isDeepStrictEqual(memory.get(kind, input.id), input));
  }

  /** Adds an entry to the log of its UTC day, and returns it with its id. */
  async add<T extends LogRecord>(kind: LogKind<T>, unsaved: Unsaved<T>): Promise<T> {
    const date = utcDate((unsaved as T).timestamp);
    const edit = await this.#editOf(kind, logPath(kind, date));
    const id = entryId(kind, date, ++edit.mark);
    const record = { ...unsaved, id, deprecatedBy: null } as T;
    edit.changes.push({ id, record });
    return record;
  }

  /** The highest entry number that was issued in a day's log. */
  async lastNumber(kind: LogKind, date: string): Promise<number> {
    return (await this.#editOf(kind, logPath(kind, date))).mark;
  }

  /** Writes a record under its own id, replacing any that has it. */
  async put<T extends MemoryRecord>(kind: Kind<T>, record: T): Promise<void> {
    const { id } = record;
    const memory = await this.memory();
    const present = memory.originOf(kind, id)?.path;
    const path = kind.layout === "file" ? kind.pathOf(record) : present ?? logPath(kind, dateInId(id));
    if (present && present !== path) await this.#change(kind, present, { id, record: null });
    const base = present === path ? memory.get(kind, id) : undefined;
    await this.#change(kind, path, { id, record, base, source: base && sourceOfEntry(base) });
  }

  /** Returns whether there was such a record. */
  async remove(kind: Kind, id: string): Promise<boolean> {
    const memory = await this.memory();
    const path = memory.originOf(kind, id)?.path;
    if (path) await this.removeFrom(kind, path, memory.get(kind, id)!);
    return path !== undefined;
  }

  /** Also for a record that is not served: a damaged one, or a second with its id. */
  removeFrom(kind: Kind, path: string, record: MemoryRecord): Promise<void> {
    return this.#change(kind, path, { id: record.id, record: null, source: sourceOfEntry(record) });
  }

  hasFile(path: string): boolean {
    return this.folder !== null && statOrNull(join(this.folder, path)) !== null;
  }

  /** Replaces a folder with one that holds this file. Once in a commit, for an owner who has a folder. */
  async fillFolder(path: string, name: string, bytes: Uint8Array): Promise<void> {
    await stageFile(this.folder!, name, bytes);
    this.moveFolder(STAGING_FOLDER, path);
  }

  /** Takes along what else is in it. Its records still have to be put, or removed. */
  moveFolder(from: string, to: string): void {
    this.folderChanges.push({ from, to });
  }

  removeFolder(path: string): void {
    this.folderChanges.push({ from: path, to: null });
  }

  /** The event is committed with the changes, or not at all. */
  emit<Payload>(type: EventType<Payload>, payload: Payload): void {
    this.events.push({ name: type.name, payload });
  }

  /** The queries are committed with the intent, after which the changes are certain to be made. */
  transact(queries: (tx: Transaction) => Promise<void>): void {
    this.queries.push(queries);
  }

  async #change(kind: Kind, path: string, change: Change): Promise<void> {
    const edit = await this.#editOf(kind, path);
    edit.onlyAdds = false;
    edit.changes.push(change);
  }

  async #editOf(kind: Kind, path: string): Promise<FileEdit> {
    if (this.edits.has(path)) return this.edits.get(path)!;
    await giveWay();
    const row = await fileRow(this.sql, ownerKey(this.owner), path);
    const { owner, folder, erasedWords } = this;
    // A file that someone else touched may hold higher ids, or be unreadable: better to learn that before the intent.
    const found = folder && !matchesCatalogue(row, statOrNull(join(folder, path)))
      ? markIn(splitFor(kind, (await readForWriting({ kind, owner, folder, path }, erasedWords !== undefined)).text))
      : 0;
    const issued = row?.mark ??
      Math.max(await erasedMark(this.sql, ownerKey(owner), path), await keptMark(this.root, ownerKey(owner), path));
    const mark = Math.max(issued, found);
    return this.edits.getOrInsert(path, { path, changes: [], onlyAdds: true, mark, erasedWords });
  }
}

function dateInId(entryId: string): string {
  const date = /^[a-z]+_(\d{4})(\d\d)(\d\d)_\d+$/.exec(entryId);
  if (!date) throw new Error(`Cannot place entry ${entryId}: its id holds no date`);
  return date.slice(1).join("-");
}
