import { SIGN_WORDS } from "../../support/vectors.ts";
import { inBatches } from "../../support/batches.ts";
import { forEachPaced } from "../../support/pacing.ts";
import { withRoom } from "../index/arrays.ts";
import type { DotProbe } from "./dot_probe.ts";
import { PREFIX_BYTES, type VectorRecord } from "./vector_record.ts";

const RECORDS_AT_ONCE = 64;

/** One owner's vectors in memory, quantised to int8, each in the slot of its text's hash. Its statements' follow it. */
export class VectorTable {
  width = 0;
  /** The signs of each slot's values, `signStride` integers a slot: what a search scans. */
  signs = new Int32Array(0);
  /** The signs of a slot's words lie between its entries in `wordStarts` and `wordEnds`. */
  wordSigns: Int32Array = new Int32Array(0);
  wordStarts = new Int32Array(0);
  wordEnds = new Int32Array(0);
  /** By slot: how many statements follow. */
  statementCounts = new Int32Array(0);
  #slotCount = 0;
  /** The records end to end, as in a file, so that what is read from one is used where it lies. */
  #values = new Int8Array(0);
  #view = new DataView(this.#values.buffer);
  #used = 0;
  /** By slot: where its values begin. */
  #starts = new Int32Array(0);
  /** What each slot's values are multiplied by. Zero for a text that the provider refused. */
  #scales = new Float32Array(0);
  readonly #slots = new Map<string, number>();

  /** How many texts it holds. */
  get size(): number {
    return this.#slots.size;
  }

  get signStride(): number {
    return Math.ceil(this.width / 32 / SIGN_WORDS) * SIGN_WORDS;
  }

  slotOf(textHash: string): number | undefined {
    return this.#slots.get(textHash);
  }

  vectorAt(slot: number): Float32Array {
    const vector = new Float32Array(this.#values.subarray(this.#starts[slot], this.#starts[slot] + this.width));
    for (let at = 0; at < vector.length; at++) vector[at] *= this.#scales[slot];
    return vector;
  }

  /** NaN for a text that the provider refused. */
  cosine(slot: number, probe: DotProbe): number {
    return probe.times(this.#view, this.#starts[slot]) * (this.#scales[slot] || NaN);
  }

  cosineBetween(one: number, other: number): number {
    const values = this.#values;
    const { width } = this;
    const [start, otherStart] = [this.#starts[one], this.#starts[other]];
    let sum = 0, at = 0;
    for (; at + 3 < width; at += 4) {
      const i = start + at, j = otherStart + at;
      sum += Math.imul(values[i], values[j]) + Math.imul(values[i + 1], values[j + 1]) +
        Math.imul(values[i + 2], values[j + 2]) + Math.imul(values[i + 3], values[j + 3]);
    }
    for (; at < width; at++) sum += values[start + at] * values[otherStart + at];
    return sum * this.#scales[one] * this.#scales[other];
  }

  /** Returns how many were new. Records of another width take the place of everything. */
  async add(records: readonly VectorRecord[]): Promise<number> {
    if (records.length === 0) return 0;
    if (records[0].width !== this.width) this.#reset(records[0].width);
    const before = this.size;
    const slots = records.reduce((sum, record) => sum + 1 + record.statementCount, this.#slotCount);
    this.#reserve(slots);
    const [{ source }] = records;
    const isAdopted = this.#used === 0 && source.byteOffset === 0 &&
      records.every((record) => record.source === source);
    const room = (): number => records.reduce((sum, { start, end }) => sum + end - start, this.#used);
    this.#values = isAdopted
      ? new Int8Array(source.buffer as ArrayBuffer, 0, source.length)
      : withRoom(this.#values, room());
    this.wordSigns = new Int32Array(this.#values.buffer, 0, this.#values.length >> 2);
    if (isAdopted) this.#used = records.at(-1)!.end;
    this.#view = new DataView(this.#values.buffer);
    await forEachPaced(inBatches(records, RECORDS_AT_ONCE), (batch) => {
      for (const record of batch) this.#load(record, isAdopted);
    });
    return this.size - before;
  }

  #reset(width: number): void {
    this.width = width;
    this.signs = new Int32Array(0);
    this.#used = this.#slotCount = 0;
    this.#slots.clear();
  }

  #reserve(slots: number): void {
    this.signs = withRoom(this.signs, slots * this.signStride);
    this.wordStarts = withRoom(this.wordStarts, slots);
    this.wordEnds = withRoom(this.wordEnds, slots);
    this.statementCounts = withRoom(this.statementCounts, slots);
    this.#starts = withRoom(this.#starts, slots);
    this.#scales = withRoom(this.#scales, slots);
  }

  #load(record: VectorRecord, isInPlace: boolean): void {
    const { textHash, scale, signCount, statementCount } = record;
    if (this.#slots.has(textHash)) return;
    const { width, signStride } = this;
    const slot = this.#slotCount;
    const start = isInPlace ? record.start : this.#used;
    const end = start + record.end - record.start;
    if (!isInPlace) {
      this.#values.set(record.bytes, start);
      this.#used = end;
    }
    for (let at = 0; at <= statementCount; at++) {
      const valuesAt = start + PREFIX_BYTES + at * width;
      packSigns(this.#view, valuesAt, width, this.signs, (slot + at) * signStride);
      this.#starts[slot + at] = valuesAt;
      this.#scales[slot + at] = scale;
      this.statementCounts[slot + at] = at === 0 ? statementCount : 0;
      // Words' signs are read as whole integers, so a model of an odd width goes without.
      this.wordStarts[slot + at] = (end >> 2) - (at === 0 && width % 4 === 0 ? signCount : 0);
      this.wordEnds[slot + at] = end >> 2;
    }
    this.#slotCount += 1 + statementCount;
    this.#slots.set(textHash, slot);
  }
}

/** Sets a bit for each positive int8 value, as `writeSigns` does, but four at a time: this is most of a load. */
function packSigns(values: DataView, start: number, width: number, signs: Int32Array, first: number): void {
  let at = 0;
  for (; at + 32 <= width; at += 32) {
    let bits = 0;
    for (let shift = 0; shift < 32; shift += 4) {
      const four = values.getInt32(start + at + shift, true);
      // The top bit of each byte that is neither zero nor negative. Multiplying gathers the four at the top.
      const positive = ((four & 0x7f7f7f7f) + 0x7f7f7f7f) & ~four & 0x80808080;
      bits |= (Math.imul(positive >>> 7, 0x10204080) >>> 28) << shift;
    }
    signs[first + (at >> 5)] = bits;
  }
  for (; at < width; at++) signs[first + (at >> 5)] |= Number(values.getInt8(start + at) > 0) << at;
}
