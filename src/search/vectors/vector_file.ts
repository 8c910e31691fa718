import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { absent, openOrNull, readRest, replaceFile, writeAll } from "../../support/files.ts";
import { digest, randomHex } from "../../support/hash.ts";
import { VectorRecord } from "./vector_record.ts";
import type { VectorStore } from "./vector_store.ts";

const HEADER_BYTES = 20;
const WIDTH_AT = 8;
const EDITION_AT = 12;

interface Tail {
  header: Buffer;
  records: VectorRecord[];
  /** Where the last whole record ends. */
  end: number;
}

/**
 * An owner's vectors on disk: a header (embedder hash, width, edition), then records. The file only grows, until it is
 * replaced under a new edition, so what other nodes have added is its tail. Another embedder's file is discarded.
 */
export class VectorFile implements VectorStore {
  readonly #path: string;
  readonly #embedderHash: string;
  #read: Omit<Tail, "records"> | null = null;

  constructor(folder: string, embedderId: string) {
    this.#path = join(folder, "vectors.bin");
    this.#embedderHash = digest(embedderId);
  }

  atHand(): Promise<VectorRecord[]> {
    return this.fetch();
  }

  async fetch(): Promise<VectorRecord[]> {
    const tail = await this.#tail();
    this.#read = tail && { header: tail.header, end: tail.end };
    return tail?.records ?? [];
  }

  async save(records: readonly VectorRecord[]): Promise<void> {
    const tail = await this.#tail();
    const [{ width }] = records;
    const goesOn = tail?.header.readUInt32LE(WIDTH_AT) === width;
    const header = goesOn ? tail.header : this.#newHeader(width);
    if (!goesOn) {
      Deno.mkdirSync(dirname(this.#path), { recursive: true });
      // Not truncated, since another node may be reading it.
      await Deno.remove(this.#path).catch(absent);
    }
    using file = Deno.openSync(this.#path, { create: true, append: true });
    if (goesOn && file.statSync().size > tail.end) file.truncateSync(tail.end);
    writeAll(file, Buffer.concat([...goesOn ? [] : [header], ...records.map(({ bytes }) => bytes)]));
    if (!goesOn || tail.records.length === 0) this.#read = { header, end: file.statSync().size };
  }

  async keepOnly(textHashes: ReadonlySet<string>): Promise<void> {
    this.#read = null;
    const wanted = new Set(textHashes);
    const kept = (await this.#tail())?.records.filter(({ textHash }) => wanted.delete(textHash)) ?? [];
    if (kept.length === 0) return void await Deno.remove(dirname(this.#path), { recursive: true }).catch(absent);
    await replaceFile(this.#path, Buffer.concat([this.#newHeader(kept[0].width), ...kept.map(({ bytes }) => bytes)]));
  }

  /** What has not been fetched yet. Null when there is no file of this embedder's. */
  async #tail(): Promise<Tail | null> {
    using file = openOrNull(this.#path);
    const header = Buffer.alloc(HEADER_BYTES);
    if (file?.readSync(header) !== HEADER_BYTES) return null;
    if (header.toString("hex", 0, WIDTH_AT) !== this.#embedderHash) return null;
    const start = this.#read?.header.equals(header) ? this.#read.end : HEADER_BYTES;
    const records = [...VectorRecord.allIn(await readRest(file, start), header.readUInt32LE(WIDTH_AT))];
    return { header, records, end: start + (records.at(-1)?.end ?? 0) };
  }

  #newHeader(width: number): Buffer {
    const header = Buffer.alloc(HEADER_BYTES);
    header.write(this.#embedderHash, "hex");
    header.writeUInt32LE(width, WIDTH_AT);
    header.write(randomHex(16), EDITION_AT, "hex");
    return header;
  }
}
