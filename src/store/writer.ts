import { dirname, join } from "node:path";
import { type Kind, kindAt } from "../memory/kinds/mod.ts";
import { type Owner, ownerKey, ownerOfKey } from "../memory/owner.ts";
import type { Clock } from "../support/clock.ts";
import type { Emitted } from "../support/events.ts";
import { removeWithTarget, syncFolder } from "../support/files.ts";
import type { KeyedQueue } from "../support/keyed_queue.ts";
import type { Probe } from "../support/probe.ts";
import { bumpVersion, fileRow, saveFile } from "./catalogue/catalogue.ts";
import { noteHolders } from "./catalogue/holders.ts";
import { trackEdit } from "./catalogue/tracked_entries.ts";
import { Draft } from "./draft.ts";
import type { FileEdit } from "./markdown/edit_file.ts";
import { UnreadableMemoryError } from "./markdown/problem.ts";
import { writeEdit, type Written } from "./markdown/write_file.ts";
import type { MemoryReader } from "./reader.ts";
import { changeFolder, type FolderChange } from "./root/folder_changes.ts";
import { type Folders, markdownFilesIn } from "./root/folders.ts";
import { locksFor } from "./root/owner_locks.ts";
import { checkVolume } from "./root/storage_check.ts";
import type { Database, Transaction } from "./sql/database.ts";
import { prepared } from "./sql/prepared.ts";

/** Makes a commit one step of a run, so that it happens once however often the run is tried. */
export interface CommitStep {
  runId: string;
  name: string;
  startedAt: number;
  /** Its result, if an earlier attempt's commit went through. */
  saved(): Promise<{ result: unknown } | undefined>;
  /** Throws if this attempt has lost its lease or was cancelled. */
  checkLease(tx: Transaction): Promise<void>;
}

/** What is recorded in the same transaction as a commit's catalogue changes. */
export interface Settlement {
  events: Emitted[];
  step?: { runId: string; name: string; startedAt: number; result: unknown };
}

interface Intent extends Settlement {
  folderChanges?: FolderChange[];
  edits: FileEdit[];
}

export interface WriterParts {
  database: Database;
  folders: Folders;
  reader: MemoryReader;
  clock: Clock;
  settle(tx: Transaction, settlement: Settlement): Promise<void>;
  probe?: Probe;
}

const FILES_AT_ONCE = 8;

const selectIntent = prepared((sql, { owner }: { owner: string }) =>
  sql.selectFrom("intents").select("body").where("owner", "=", owner)
);

/**
 * The one path to markdown. A commit records its intent, ids and all; writes and syncs the files; then commits
 * the catalogue, its events and its step together. Whoever next locks the owner finishes an intent left by a crash.
 */
export class MemoryWriter {
  readonly #locks: KeyedQueue;

  constructor(private readonly parts: WriterParts) {
    this.#locks = locksFor(parts, "markdown");
  }

  /** Runs `plan` under the owner's lock and writes its draft. Keep model calls out of it. The result must be JSON. */
  commit<T>(owner: Owner, plan: (draft: Draft) => Promise<T>, step?: CommitStep): Promise<T> {
    const { database, folders, reader, settle, probe } = this.parts;
    return this.locked(owner, async () => {
      const saved = await step?.saved();
      if (saved) return saved.result as T;

      let memory: ReturnType<MemoryReader["open"]> | undefined;
      const read: Draft["memory"] = ({ checked = true } = {}) =>
        memory ??= checked ? reader.openChecked(owner) : reader.open(owner);
      const draft = new Draft(owner, database.sql, folders.root, folders.find(owner), read);
      const result = await plan(draft);
      const edits = [...draft.edits.values()];
      const intent: Intent = {
        folderChanges: draft.folderChanges,
        edits,
        events: draft.events,
        step: step && { runId: step.runId, name: step.name, startedAt: step.startedAt, result },
      };

      await probe?.("commit.before_intent");
      await database.write(async (tx) => {
        await step?.checkLease(tx);
        for (const queries of draft.queries) await queries(tx);
        if (edits.length === 0) return await settle(tx, intent);
        await database.serialise(tx.sql, ownerKey(owner));
        await noteHolders(tx.sql, ownerKey(owner), edits.flatMap(({ changes }) => changes.map(({ record }) => record)));
        await tx.sql.insertInto("intents").values({ owner: ownerKey(owner), body: JSON.stringify(intent) }).execute();
      });
      if (edits.length > 0) await this.#carryOut(owner, intent);
      return result;
    });
  }

  /** Runs `work` as the owner's only writer, with no commit part-written. */
  locked<T>(owner: Owner, work: () => Promise<T>): Promise<T> {
    const { database } = this.parts;
    const key = ownerKey(owner);
    return this.#locks.run(key, async () => {
      checkVolume(this.parts);
      // A node that died has let go of the lock, but the database may still be committing its last transaction.
      await database.serialise(database.sql, key);
      const [pending] = await selectIntent(database.sql, { owner: key });
      if (pending) await this.#carryOut(owner, JSON.parse(pending.body));
      return await work();
    });
  }

  /** Deletes an owner's folder with everything in it. The owner has to be `locked`. */
  async removeFolder(owner: Owner): Promise<void> {
    const folder = this.parts.folders.find(owner);
    if (!folder) return;
    // Links within it may lead to anything of the user's, so only memory goes from there.
    for (const path of markdownFilesIn(folder)) {
      if (kindAt(owner.track, path)) await removeWithTarget(join(folder, path));
    }
    await removeWithTarget(folder);
    await syncFolder(dirname(folder));
  }

  /** Gives up a commit that a damaged file is holding up, for an owner whose files are about to be erased. */
  async abandon(owner: Owner): Promise<void> {
    await this.parts.database.write(({ sql }) =>
      sql.deleteFrom("intents").where("owner", "=", ownerKey(owner)).execute()
    );
  }

  /** Lets a commit that a damaged file is holding up write to it as an erasure does, so that one can follow it. */
  async pushThrough(owner: Owner): Promise<void> {
    const key = ownerKey(owner);
    await this.locked(owner, () => Promise.resolve()).catch(async (error) => {
      if (!(error instanceof UnreadableMemoryError)) throw error;
      await this.parts.database.write(async ({ sql }) => {
        const [pending] = await selectIntent(sql, { owner: key });
        if (!pending) return;
        const intent: Intent = JSON.parse(pending.body);
        const body = JSON.stringify({ ...intent, edits: intent.edits.map((edit) => ({ erasedWords: [], ...edit })) });
        await sql.updateTable("intents").set({ body }).where("owner", "=", key).where("body", "=", pending.body)
          .execute();
      });
    });
  }

  /** Finishes every commit that a crash or a full disk cut short. */
  async recover(): Promise<void> {
    const pending = await this.parts.database.sql.selectFrom("intents").select("owner").execute();
    await Promise.allSettled(pending.map(({ owner }) => this.locked(ownerOfKey(owner), () => Promise.resolve())));
  }

  async #carryOut(owner: Owner, intent: Intent): Promise<void> {
    const { database, folders, reader: { zone }, clock, settle, probe } = this.parts;
    const key = ownerKey(owner);
    await probe?.("commit.after_intent");
    const folder = await folders.ensure(owner);
    for (const change of intent.folderChanges ?? []) await changeFolder(folder, change);
    const outcomes: { edit: FileEdit; kind: Kind; written: Written; rewritten: number | undefined }[] = [];
    for (const edits of sideBySide(owner, intent.edits)) {
      const writing = edits.map(async (edit) => {
        const kind = kindAt(owner.track, edit.path)!;
        const row = await fileRow(database.sql, key, edit.path);
        const written = await writeEdit({ kind, owner, folder, path: edit.path, zone }, edit, row, clock.now());
        return { edit, kind, written, rewritten: written.appended ? row?.rewritten : undefined };
      });
      // The lock is kept until every write has ended, even if one fails.
      await Promise.allSettled(writing);
      outcomes.push(...await Promise.all(writing));
      await probe?.("commit.after_file");
    }
    await database.write(async (tx) => {
      await database.serialise(tx.sql, key);
      const changes = intent.edits.reduce((sum, edit) => sum + edit.changes.length, 0);
      const version = await bumpVersion(tx.sql, key, changes);
      for (const { edit, kind, written, rewritten = version } of outcomes) {
        await saveFile(tx.sql, { ...written, owner: key, path: edit.path, kind: kind.name, version, rewritten });
        await trackEdit(tx.sql, key, kind, edit);
      }
      await tx.sql.deleteFrom("intents").where("owner", "=", key).execute();
      await settle(tx, intent);
    });
    await probe?.("commit.after_catalogue");
  }
}

/** Groups edits in order. Whole files of one kind, such as a document's topics, go together and so share their syncs. */
function* sideBySide({ track }: Owner, edits: FileEdit[]): Generator<FileEdit[]> {
  const wholeKindOf = ({ path, changes }: FileEdit): Kind | null => {
    const kind = kindAt(track, path)!;
    return kind.layout === "file" && changes.at(-1)!.record ? kind : null;
  };
  for (let start = 0, end = 1; start < edits.length; start = end++) {
    const kind = wholeKindOf(edits[start]);
    while (kind && end < edits.length && end - start < FILES_AT_ONCE && wholeKindOf(edits[end]) === kind) end++;
    yield edits.slice(start, end);
  }
}
