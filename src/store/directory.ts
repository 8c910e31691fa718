// Finding users and agents by what people call them. A name is personal, so the catalogue does not keep it: it is read
// from the owner's latest messages, and held in memory until their version changes.

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { isSource, type LogKind, sourceKind } from "../memory/kinds/mod.ts";
import type { Message } from "../memory/message.ts";
import { type Owner, ownerKey, ownerOfKey, scopeKey } from "../memory/owner.ts";
import { foldedText } from "../memory/text.ts";
import { readRest } from "../support/files.ts";
import { giveWay } from "../support/pacing.ts";
import { countOwners, latestFiles, type OwnerQuery, type OwnerRow, ownerRows } from "./catalogue/owners.ts";
import { namedMessagesHeldBy } from "./cells.ts";
import { piecesOf } from "./markdown/entries.ts";
import { type MemoryFile, parseLog } from "./markdown/read_file.ts";
import type { Folders } from "./root/folders.ts";
import type { Database } from "./sql/database.ts";

const MAX_KEPT_NAMES = 200_000;

export interface DirectoryEntry extends OwnerRow {
  name: string | null;
}

export class Directory {
  readonly #names = new Map<string, { version: number; name: string | null }>();

  constructor(private readonly database: Database, private readonly folders: Folders, private readonly zone: string) {}

  /** One page of those whose scope, id or name holds `search`, whatever its case and accents. */
  async find(
    query: OwnerQuery,
    search: string,
    page: { offset: number; limit: number },
  ): Promise<{ total: number; entries: DirectoryEntry[] }> {
    const { sql } = this.database;
    const wanted = comparable(search.trim());
    if (wanted === "") {
      const total = await countOwners(sql, query);
      const rows = page.offset < total ? await ownerRows(sql, query, page) : [];
      return { total, entries: await Array.fromAsync(rows, (row) => this.#named(row)) };
    }
    const found: DirectoryEntry[] = [];
    for (const row of await ownerRows(sql, query)) {
      const [entry, owner] = [await this.#named(row), ownerOfKey(row.key)];
      if (comparable(`${scopeKey(owner)}/${owner.id}\n${entry.name ?? ""}`).includes(wanted)) found.push(entry);
      await giveWay();
    }
    return { total: found.length, entries: found.slice(page.offset, page.offset + page.limit) };
  }

  forget(owners: readonly Owner[]): void {
    for (const owner of owners) this.#names.delete(ownerKey(owner));
  }

  async #named({ key, version }: OwnerRow): Promise<DirectoryEntry> {
    const known = this.#names.get(key);
    if (known?.version === version) return { key, ...known };
    const read = { version, name: await this.#readName(key) };
    if (known || this.#names.size < MAX_KEPT_NAMES) this.#names.set(key, read);
    return { key, ...read };
  }

  async #readName(key: string): Promise<string | null> {
    const [{ sql }, owner] = [this.database, ownerOfKey(key)];
    const buffered = nameIn(await namedMessagesHeldBy(sql, key), owner);
    if (buffered) return buffered;
    const folder = this.folders.find(owner);
    if (!folder) return null;
    for (const path of await latestFiles(sql, key, sourceKind)) {
      const name = await nameInLog({ kind: sourceKind, owner, folder, path, zone: this.zone });
      if (name) return name;
    }
    return null;
  }
}

/** Parsing is what costs, so it starts at the end and passes over the parts that name nobody. */
async function nameInLog(log: MemoryFile<LogKind>): Promise<string | null> {
  const bytes = await readLog(join(log.folder, log.path));
  for (const piece of [...piecesOf(bytes)].reverse()) {
    if (!piece.includes(sourceKind.columns.senderName.label)) continue;
    const name = nameIn((await parseLog(log, piece)).records.filter(isSource), log.owner);
    if (name) return name;
  }
  return null;
}

/** The cascade reports a file that cannot be read. */
async function readLog(path: string): Promise<Buffer> {
  try {
    using file = Deno.openSync(path);
    return await readRest(file);
  } catch {
    return Buffer.alloc(0);
  }
}

function nameIn(messages: readonly Message[], { id }: Owner): string | null {
  return messages.filter(({ senderId, senderName, role }) => senderId === id && senderName && role !== "tool")
    .sort((a, b) => a.timestamp - b.timestamp).at(-1)?.senderName ?? null;
}

function comparable(text: string): string {
  return foldedText(text).normalize("NFD").replace(/[\u0300-\u036f]/g, "").replaceAll("ς", "σ").replace(/ ?\/ ?/g, "/");
}
