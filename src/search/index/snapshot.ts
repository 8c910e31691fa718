// An owner's index on disk, with the parsed records that it was made from. The file is a row of frames, each a length,
// a checksum and a value as V8 serialises it: a head, the index, then the records a few files at a time, then an end.
// It is only a cache, so it is not synced, and anything wrong with it is mended by reading the markdown again.

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import { KINDS, type MemoryRecord } from "../../memory/kinds/mod.ts";
import type { BufferedCell } from "../../memory/owner_memory.ts";
import type { SavedFile } from "../../store/owner_files.ts";
import type { SavedMemory } from "../../store/reader.ts";
import { absent, statOrNull, writeAll } from "../../support/files.ts";
import { digest } from "../../support/hash.ts";
import { forEachPaced } from "../../support/pacing.ts";
import { VERSION } from "../../support/version.ts";
import type { SavedIndex } from "./owner_index.ts";

export const SNAPSHOT_FILE = "orama.snapshot";

/** To be raised when what a snapshot holds changes between releases. */
const FORMAT = 4;
const PREFIX_BYTES = 8;
const RECORDS_PER_FRAME = 500;

export interface Snapshot {
  memory: SavedMemory;
  index: SavedIndex;
}

interface Head {
  edition: string;
  version: number;
  cells: BufferedCell[];
}

/** Each record is a mask of the properties in which it differs from the one before it, and then their values. */
interface PackedRecords {
  properties: string[];
  values: unknown[];
}

type PackedFile = Omit<SavedFile, "records"> & PackedRecords;

export class SnapshotFile {
  readonly #path: string;
  /** Another release, or another zone, may read the same markdown otherwise. */
  readonly #edition: string;

  constructor(private readonly folder: string, zone: string) {
    this.#path = join(folder, SNAPSHOT_FILE);
    const shapes = KINDS.map((kind) => kind.layout === "log" ? Object.keys(kind.columns) : kind.name);
    this.#edition = digest(JSON.stringify([FORMAT, VERSION, zone, shapes]));
  }

  get exists(): boolean {
    return statOrNull(this.#path) !== null;
  }

  /** Null if there is none of this edition. Throws if it is damaged. */
  async read(): Promise<Snapshot | null> {
    const bytes = await Deno.readFile(this.#path).catch(absent);
    if (!bytes) return null;
    const frames = framesIn(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
    const { edition, version, cells } = frames.next().value as Head;
    if (edition !== this.#edition) return null;
    const index = frames.next().value as SavedIndex;
    const files: SavedFile[] = [];
    await forEachPaced(frames as Iterable<PackedFile[]>, (frame) => {
      for (const { properties, values, ...file } of frame) {
        files.push({ ...file, records: unpacked(properties, values) });
      }
    });
    return { index, memory: { version, cells, files } };
  }

  /** The index is serialised before the first pause, and the records never change. One writer at a time. */
  async write({ memory: { version, cells, files }, index }: Snapshot): Promise<void> {
    Deno.mkdirSync(this.folder, { recursive: true });
    {
      using file = Deno.openSync(this.#temporary, { write: true, create: true, truncate: true });
      const writeFrame = (value: unknown): void => {
        const body = serialize(value);
        writeAll(file, new Uint8Array(Uint32Array.of(body.length, crc32(body)).buffer));
        writeAll(file, body);
      };
      writeFrame({ edition: this.#edition, version, cells } satisfies Head);
      writeFrame(index);
      await forEachPaced(inFrames(files), writeFrame);
      writeFrame(null);
    }
    Deno.renameSync(this.#temporary, this.#path);
  }

  async remove(): Promise<void> {
    for (const path of [this.#path, this.#temporary]) await Deno.remove(path).catch(absent);
  }

  get #temporary(): string {
    return `${this.#path}.tmp`;
  }
}

function* framesIn(bytes: Buffer): Generator<unknown> {
  for (let start = 0;;) {
    if (start + PREFIX_BYTES > bytes.length) throw new Error("it is cut short");
    const body = bytes.subarray(start + PREFIX_BYTES, start + PREFIX_BYTES + bytes.readUInt32LE(start));
    if (crc32(body) !== bytes.readUInt32LE(start + 4)) throw new Error("its checksum is wrong");
    const value = deserialize(body);
    if (value === null) return;
    yield value;
    start += PREFIX_BYTES + body.length;
  }
}

function* inFrames(files: SavedFile[]): Generator<PackedFile[]> {
  let frame: PackedFile[] = [];
  let count = 0;
  for (const { records, ...file } of files) {
    frame.push({ ...file, ...packed(records) });
    if ((count += records.length) < RECORDS_PER_FRAME) continue;
    yield frame;
    [frame, count] = [[], 0];
  }
  yield frame;
}

/** The entries of a log share most of their values, which are then stored, read and held once. */
function packed(records: MemoryRecord[]): PackedRecords {
  const properties = [...new Set(records.flatMap(Object.keys))];
  const values: unknown[] = [];
  let previous: Record<string, unknown> = {};
  for (const record of records as unknown as Record<string, unknown>[]) {
    const changed = [...properties.entries()].filter(([, property]) => record[property] !== previous[property]);
    values.push(changed.reduce((mask, [bit]) => mask | 1 << bit, 0));
    for (const [, property] of changed) values.push(record[property]);
    previous = record;
  }
  return { properties, values };
}

function unpacked(properties: string[], values: unknown[]): MemoryRecord[] {
  const records: Record<string, unknown>[] = [];
  for (let at = 0; at < values.length;) {
    const record = { ...records.at(-1) };
    for (let mask = values[at++] as number, bit = 0; mask !== 0; mask >>>= 1, bit++) {
      if (mask & 1) record[properties[bit]] = values[at++];
    }
    records.push(record);
  }
  return records as unknown as MemoryRecord[];
}
