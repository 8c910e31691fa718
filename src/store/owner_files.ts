import { join } from "node:path";
import { kindAt, type MemoryRecord } from "../memory/kinds/mod.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import { absent, readAt, stampOf, statOrNull } from "../support/files.ts";
import { forEachPaced, giveWay } from "../support/pacing.ts";
import { isUnreadable } from "./markdown/problem.ts";
import { type MemoryFile, parsedAs, type ParsedFile, parseLog, readRecords } from "./markdown/read_file.ts";
import { markdownFilesIn } from "./root/folders.ts";
import type { FileRow } from "./sql/tables.ts";

/** A stamp that no file has. */
const OUTDATED = "outdated";

interface FileState {
  stamp: string | null;
  checksum: number;
  size: number;
  /** The newest catalogue row that has been applied. An append goes on from there. */
  row: Pick<FileRow, "size" | "rewritten"> | undefined;
  /** A list for as long as a restored file is unchanged: most never need the set. */
  ids: Set<string> | string[];
  updatedAt: number;
}

/** A file as it was last read, with the records that are served from it. */
export interface SavedFile extends Pick<FileState, "stamp" | "checksum" | "size" | "updatedAt"> {
  path: string;
  isListed: boolean;
  records: MemoryRecord[];
}

/** Keeps an owner's parsed memory in step with their folder. */
export class OwnerFiles {
  readonly #files = new Map<string, FileState>();
  /** Files with a record whose id is also in a later file, as after a copy. The later one is served. */
  readonly #shadowed = new Set<string>();
  /** A record has gone, so one of those may have to be served in its place. */
  #mayUncover = false;
  readonly #unlisted = new Set<string>();
  /** The size of every file read. */
  bytes = 0;
  /** When it last read a change that the catalogue had not told it of, or 0. */
  surprisedAt = 0;

  constructor(private readonly memory: OwnerMemory, private readonly zone: string) {}

  /** Whether it has read a file that the catalogue does not list, and whose removal no version would tell of. */
  get isAheadOfCatalogue(): boolean {
    return this.#unlisted.size > 0;
  }

  /** Reads what the catalogue says has changed: only the tail of a file that was appended to. */
  async apply(folder: string, rows: readonly FileRow[]): Promise<void> {
    for (const row of rows) await this.#refresh(folder, row.path, row);
    await this.#uncover(folder);
  }

  /** Also reads whatever else differs on disk, of which the catalogue has not heard. */
  async scan(folder: string | null, rows: readonly FileRow[]): Promise<void> {
    if (folder) await this.apply(folder, rows);
    const paths = new Set([...folder ? markdownFilesIn(folder) : [], ...this.#files.keys()]);
    for (const path of paths) await this.#refresh(folder, path, undefined);
    await this.#uncover(folder);
  }

  /** Has the next `scan` read every file again. */
  distrust(): void {
    for (const file of this.#files.values()) file.stamp = OUTDATED;
  }

  save(): SavedFile[] {
    const { memory } = this;
    return [...this.#files].map(([path, { stamp, checksum, size, updatedAt, row, ids }]) => {
      const kind = kindAt(memory.owner.track, path)!;
      const isShadowed = this.#shadowed.has(path);
      const served = [...ids].filter((id) => !isShadowed || memory.originOf(kind, id)?.path === path);
      const records = served.flatMap((id) => memory.get(kind, id) ?? []);
      return { path, stamp: isShadowed ? OUTDATED : stamp, checksum, size, updatedAt, isListed: !!row, records };
    });
  }

  /** A `scan` has to follow, which reads again the files whose stamps have changed since. */
  restore(saved: SavedFile[]): Promise<void> {
    return forEachPaced(saved, ({ path, stamp, checksum, size, updatedAt, isListed, records }) => {
      const kind = kindAt(this.memory.owner.track, path)!;
      const origin = { path, updatedAt };
      for (const record of records) this.memory.put(kind, record, origin);
      const ids = records.map(({ id }) => id);
      // The journal may be from a backup, so no tail is read on the word of a row from before.
      const row = isListed ? { size, rewritten: NaN } : undefined;
      this.#files.set(path, { stamp, checksum, size, updatedAt, row, ids });
      this.bytes += size;
    });
  }

  async #refresh(folder: string | null, path: string, row: FileRow | undefined): Promise<void> {
    await giveWay();
    const { memory: { owner }, zone } = this;
    const kind = kindAt(owner.track, path);
    if (!kind) return;
    const file = { kind, owner, folder: folder ?? "", path, zone };
    const known = this.#files.get(path);
    const info = folder === null ? null : statOrNull(join(folder, path));
    if (info && !row && !known?.row) this.#unlisted.add(path);
    else this.#unlisted.delete(path);
    if (stampOf(info) === (known?.stamp ?? null) && (!info || !row || row.checksum === known?.checksum)) {
      if (known && row) known.row = row;
      return;
    }

    // The next commit may be appending already, so the tail is measured by the catalogue and not by the disk.
    const tail = info && row && known?.row?.rewritten === row.rewritten &&
      await readTail(file, known.row.size, row.size);
    if (!tail && row?.stamp !== stampOf(info)) this.surprisedAt = performance.now();
    const parsed = tail || (info ? await readRecords(file) : parsedAs([]));
    // While a whole-file record is being edited into shape, its last sound version is served.
    const keepsOld = tail || (kind.layout === "file" && isUnreadable(parsed.problems));
    const kept = keepsOld ? known?.ids : undefined;
    const ids = kept instanceof Set ? kept : new Set(kept);
    const { stamp, checksum, size } = tail ? row : { ...parsed, stamp: stampOf(info), size: info?.size ?? 0 };

    const updatedAt = info?.mtime?.getTime() ?? 0;
    await this.#put(file, parsed, ids, updatedAt);
    if (!keepsOld) await this.#removeOthers(file, known?.ids ?? [], ids);
    this.bytes += size - (known?.size ?? 0);
    if (info) this.#files.set(path, { stamp, checksum, size, row: row ?? known?.row, ids, updatedAt });
    else this.#files.delete(path);
  }

  #put({ kind, path }: MemoryFile, { records }: ParsedFile, ids: Set<string>, updatedAt: number): Promise<void> {
    const origin = { path, updatedAt };
    return forEachPaced(records, (record) => {
      ids.add(record.id);
      const rival = this.memory.originOf(kind, record.id)?.path ?? path;
      if (rival !== path) this.#shadowed.add(rival < path ? rival : path);
      if (rival <= path) this.memory.put(kind, record, origin);
    });
  }

  async #removeOthers({ kind, path }: MemoryFile, former: Iterable<string>, kept: Set<string>): Promise<void> {
    await forEachPaced(former, (id) => {
      if (kept.has(id) || this.memory.originOf(kind, id)?.path !== path) return;
      this.memory.remove(kind, id);
      this.#mayUncover = true;
    });
  }

  /** Once for a whole pass: a folder that was moved has every one of its records in two places meanwhile. */
  async #uncover(folder: string | null): Promise<void> {
    while (this.#mayUncover) {
      this.#mayUncover = false;
      for (const path of [...this.#shadowed]) {
        this.#shadowed.delete(path);
        const known = this.#files.get(path);
        if (known) known.stamp = OUTDATED;
        await this.#refresh(folder, path, undefined);
      }
    }
  }
}

/** Null unless those bytes are whole entries: someone may have edited the file since. */
async function readTail(file: MemoryFile, start: number, end: number): Promise<ParsedFile | null> {
  const { kind } = file;
  if (kind.layout !== "log" || end <= start) return null;
  using opened = await Deno.open(join(file.folder, file.path)).catch(absent);
  if (!opened) return null;
  const bytes = readAt(opened, start, end - start);
  if (bytes.length < end - start || bytes.toString("utf8", 0, 11) !== "<!-- entry:" || bytes.at(-1) !== 0x0a) {
    return null;
  }
  const parsed = await parseLog({ ...file, kind }, bytes);
  return parsed.problems.length === 0 ? parsed : null;
}
