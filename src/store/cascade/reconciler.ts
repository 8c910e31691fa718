import { join } from "node:path";
import { type Episode, episodeKind, kindAt, sessionIdOf, type Source, sourceKind } from "../../memory/kinds/mod.ts";
import { type Owner, ownerKey, ownerOfKey, type Session, sessionKey } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { inBatches } from "../../support/batches.ts";
import { stampAt, stampOf, statOrNull } from "../../support/files.ts";
import { digest } from "../../support/hash.ts";
import { forEachPaced } from "../../support/pacing.ts";
import { bumpVersion, fileRow, filesChangedSince, raiseMark, saveFile } from "../catalogue/catalogue.ts";
import { holdersOfSession, noteHolders, sessionsHeldBy } from "../catalogue/holders.ts";
import { noteIdentity } from "../catalogue/identities.ts";
import { track, untrack } from "../catalogue/tracked_entries.ts";
import { checksumOf } from "../markdown/checksum.ts";
import { parsedAs, readRecords } from "../markdown/read_file.ts";
import { salvageRecords } from "../markdown/salvage.ts";
import type { MemoryReader } from "../reader.ts";
import { type Folders, markdownFilesIn } from "../root/folders.ts";
import type { Database, Sql } from "../sql/database.ts";
import type { FileRow } from "../sql/tables.ts";
import type { MemoryWriter, WriterParts } from "../writer.ts";
import { EntryDiff } from "./entry_diff.ts";
import { IssuedIds } from "./issued_ids.ts";

// These keep transactions short, since every add waits behind them.
const FILES_PER_BATCH = 100;
const ROWS_PER_TRANSACTION = 100;
const SESSIONS_PER_TRANSACTION = 50;
/** Each of our own writes is reported by the watcher, and must not cost a reading of a long log. */
const SMALL_FILE_BYTES = 2 ** 17;

export interface ReconcilerParts {
  database: Database;
  folders: Folders;
  reader: MemoryReader;
  writer: MemoryWriter;
  settle: WriterParts["settle"];
}

export interface Check {
  /** The files to look at. Without it, all of the owner's. */
  paths?: string[];
  /** Reads them even if their stamps are unchanged. */
  force?: boolean;
  /** Compares checksums too, of files changed at this time or later. Without it, of those that are small. */
  since?: number;
  /** The owner's folder, if it has just been seen. That saves a scan from looking for it. */
  folder?: string;
}

interface Difference {
  path: string;
  info: Deno.FileInfo | null;
  row: FileRow | undefined;
}

type ScannedFile = Omit<FileRow, "version" | "rewritten">;
type Query = (sql: Sql) => Promise<unknown>;

interface Findings {
  files: ScannedFile[];
  /** These note the files' sessions and messages, and are safe to repeat. */
  queries: Query[];
  diff: EntryDiff;
  /** An estimate, for the embedder: the new records, and one for each file that changed. */
  passages: number;
  hasLosses: boolean;
}

/** Brings the catalogue in line with an owner's folder, which tells every reader and the embedder what changed. */
export class Reconciler {
  constructor(private readonly parts: ReconcilerParts) {}

  /** Returns how many files had changed. */
  async reconcile(owner: Owner, check: Check = {}): Promise<number> {
    // Nearly every look finds nothing, or only our own write, and that needs no lock.
    const folder = check.folder ?? this.parts.folders.find(owner);
    if (!check.force && (await this.#differences(owner, folder, check)).length === 0) return 0;
    const unmarked = new Map<string, string>();
    const changed = await this.#pass(owner, check, unmarked);
    if (unmarked.size > 0) {
      await this.#markCorrected(owner, unmarked);
      await this.#pass(owner, check, null);
    }
    return changed;
  }

  /** Given `unmarked`, it puts off the files with corrections that have to be marked first, and lists those there. */
  #pass(owner: Owner, check: Check, unmarked: Map<string, string> | null): Promise<number> {
    const { database, folders, reader, writer } = this.parts;
    return writer.locked(owner, async () => {
      const folder = folders.find(owner);
      const differences = await this.#differences(owner, folder, check);
      let hasLosses = false;
      const issued = !check.paths && differences.every(({ row }) => !row) ? new IssuedIds() : null;
      for (const batch of inBatches(differences, FILES_PER_BATCH)) {
        const findings = await this.#read(owner, folder, batch, issued);
        hasLosses ||= findings.hasLosses;
        if (unmarked && findings.diff.unmarked.size > 0) {
          findings.diff.unmarked.forEach((hash, id) => unmarked.set(id, hash));
        } else await this.#save(owner, folder, findings);
      }
      for (const [path, mark] of issued?.marks(owner.track === "user") ?? []) {
        await database.write(({ sql }) => raiseMark(sql, ownerKey(owner), path, mark));
      }
      if (hasLosses) await forgetVanishedSessions(database, folders, await reader.openChecked(owner));
      return differences.length;
    });
  }

  async #differences(owner: Owner, folder: string | null, { paths, force, since }: Check): Promise<Difference[]> {
    const { sql } = this.parts.database;
    const key = ownerKey(owner);
    const rows = paths
      ? await Promise.all(paths.map((path) => fileRow(sql, key, path)))
      : await filesChangedSince(sql, { owner: key, version: -1 });
    const rowOf = new Map(rows.flatMap((row) => row ? [[row.path, row]] : []));
    const candidates = new Set(paths ?? rowOf.keys());
    if (!paths && folder) await forEachPaced(markdownFilesIn(folder), (path) => candidates.add(path));

    const differences: Difference[] = [];
    const doubtful: Difference[] = [];
    await forEachPaced(candidates, (path) => {
      if (!kindAt(owner.track, path)) return;
      const row = rowOf.get(path);
      const info = folder === null ? null : statOrNull(join(folder, path));
      const differs = stampOf(info) !== (row?.stamp ?? null) || row?.unchecked || (force && info);
      if (differs) differences.push({ path, info, row });
      else if (info && (since === undefined ? info.size <= SMALL_FILE_BYTES : Number(info.ctime) >= since)) {
        doubtful.push({ path, info, row });
      }
    });
    for (const file of doubtful) {
      const bytes = await Deno.readFile(join(folder!, file.path)).catch(() => null);
      if (bytes && checksumOf(bytes) !== file.row!.checksum) differences.push(file);
    }
    return differences;
  }

  async #save(owner: Owner, folder: string | null, { files, queries, diff, passages }: Findings): Promise<void> {
    const { database, reader, settle } = this.parts;
    const events = folder === null ? [] : await diff.events(() => reader.openChecked(owner));
    const tracking = [
      ...diff.changed.map((entry): Query => (sql) => track(sql, entry)),
      ...diff.gone.map((entry): Query => (sql) => untrack(sql, entry)),
    ];
    // Until its events are committed, an entry has to look changed.
    const [early, late] = events.length > 0 ? [queries, tracking] : [[...queries, ...tracking], []];
    const last = early.splice(-ROWS_PER_TRANSACTION);
    for (const some of inBatches(early, ROWS_PER_TRANSACTION)) await database.write((tx) => runAll(tx.sql, some));
    await database.write(async (tx) => {
      const version = await bumpVersion(tx.sql, ownerKey(owner), passages);
      for (const file of files) await saveFile(tx.sql, { ...file, version, rewritten: version });
      await runAll(tx.sql, [...last, ...late]);
      await settle(tx, { events });
    });
  }

  async #read(owner: Owner, folder: string | null, batch: Difference[], issued: IssuedIds | null): Promise<Findings> {
    const diff = new EntryDiff(owner);
    const { database, reader: { zone } } = this.parts;
    const key = ownerKey(owner);
    const files: ScannedFile[] = [];
    const queries: Query[] = [];
    let [passages, hasLosses] = [0, false];
    for (const { path, info, row } of batch) {
      const kind = kindAt(owner.track, path)!;
      const file = { kind, owner, folder: folder!, path, zone };
      const parsed = info ? await readRecords(file) : parsedAs([]);
      // Half a save would pass for entries that were removed by hand. Its end brings another look.
      if (info && stampAt(join(folder!, path)) !== stampOf(info)) continue;
      issued?.note(kind, path, parsed);
      await diff.compare(database.sql, kind, path, parsed, row !== undefined);
      // Erasing a session has to find its damaged entries too.
      const held = kind.layout === "log" && parsed.problems.length > 0 ? await salvageRecords(file) : parsed.records;
      for (const some of inBatches(held, 20)) queries.push((sql) => noteHolders(sql, key, some));
      for (const source of kind === sourceKind ? parsed.records as Source[] : []) {
        queries.push((sql) => noteIdentity(sql, owner, source));
      }
      const gained = parsed.records.length - (row?.records ?? 0);
      passages += Math.max(1, gained);
      hasLosses ||= gained < 0;
      files.push({
        owner: key,
        path,
        kind: kind.name,
        stamp: stampOf(info),
        checksum: parsed.checksum,
        size: info?.size ?? 0,
        mark: Math.max(row?.mark ?? 0, parsed.mark),
        records: parsed.records.length,
        problems: parsed.problems.length > 0 ? JSON.stringify(parsed.problems) : null,
        unchecked: 0,
      });
    }
    return { files, queries, diff, passages, hasLosses };
  }

  /** Writes into the file what only the catalogue knew, so that a rebuild also hides what was made from the old text. */
  #markCorrected(owner: Owner, formerHashes: ReadonlyMap<string, string>): Promise<void> {
    return this.parts.writer.commit(owner, async (draft) => {
      const memory = await draft.memory();
      for (const [id, writtenHash] of formerHashes) {
        const episode = memory.get(episodeKind, id);
        if (episode?.writtenHash === null) await draft.put<Episode>(episodeKind, { ...episode, writtenHash });
      }
    });
  }
}

async function runAll(sql: Sql, queries: readonly Query[]): Promise<void> {
  for (const query of queries) await query(sql);
}

/**
 * Forgets the messages of each session that a person has taken out of the files altogether, as by deleting an owner's
 * folder. Sending them again then stores them, as it would after a rebuild.
 */
async function forgetVanishedSessions(database: Database, folders: Folders, memory: OwnerMemory): Promise<void> {
  const owner = ownerKey(memory.owner);
  const present = new Set([...memory.all(sourceKind), ...memory.all(episodeKind)].map(sessionIdOf));
  const vanished = (await sessionsHeldBy(database.sql, owner)).filter(({ id }) => !present.has(id));
  const isKeptElsewhere = async (sql: Sql, session: Session): Promise<boolean> => {
    const buffered = await sql.selectFrom("cell_owners").select("cell").where("session", "=", sessionKey(session))
      .limit(1).execute();
    const others = (await holdersOfSession(sql, session)).filter((key) => key !== owner).map(ownerOfKey);
    return buffered.length > 0 || others.some((other) => other.track === "user" && folders.find(other));
  };
  for (const sessions of inBatches(vanished, SESSIONS_PER_TRANSACTION)) {
    await database.write(async ({ sql }) => {
      for (const session of sessions) {
        if (await isKeptElsewhere(sql, session)) continue;
        await sql.deleteFrom("identities").where("session", "=", digest(sessionKey(session))).execute();
      }
    });
  }
}
