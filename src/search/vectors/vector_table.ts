import { SIGN_WORDS, writeSigns } from "../../providers/models/vectors.ts";
import { forEachPaced } from "../../support/pacing.ts";
import { withRoom } from "../index/arrays.ts";
import type { VectorRecord } from "./vector_record.ts";

/** One owner's vectors in memory, quantised to int8, each in the slot of its text's hash. Its statements' follow it. */
export class VectorTable {
  width = 0;
  /** The signs of each slot's values, `signStride` integers a slot: what a search scans. */
  signs = new Int32Array(0);
  /** The signs of a slot's words lie between its `wordStarts` entry and the next. */
  wordSigns = new Int32Array(0);
  readonly wordStarts = [0];
  /** By slot: how many statements follow. */
  readonly statementCounts: number[] = [];
  #values = new Int8Array(0);
  /** What each slot's values are multiplied by. Zero for a text that the provider refused. */
  readonly #scales: number[] = [];
  readonly #slots = new Map<string, number>();

  /** How many texts it holds. */
  get size(): number {
    return this.#slots.size;
  }

  get slotCount(): number {
    return this.#scales.length;
  }

  get signStride(): number {
    return Math.ceil(this.width / 32 / SIGN_WORDS) * SIGN_WORDS;
  }

  slotOf(textHash: string): number | undefined {
    return this.#slots.get(textHash);
  }

  vectorAt(slot: number): Float32Array {
    const vector = new Float32Array(this.#values.subarray(slot * this.width, (slot + 1) * this.width));
    for (let at = 0; at < vector.length; at++) vector[at] *= this.#scales[slot];
    return vector;
  }

  /** NaN for a text that the provider refused. */
  cosine(slot: number, query: Float32Array): number {
    const values = this.#values;
    const { width } = this;
    const start = slot * width;
    // Four sums, so that no addition waits for the one before it.
    let a = 0, b = 0, c = 0, d = 0, at = 0;
    for (; at + 3 < width; at += 4) {
      a += query[at] * values[start + at];
      b += query[at + 1] * values[start + at + 1];
      c += query[at + 2] * values[start + at + 2];
      d += query[at + 3] * values[start + at + 3];
    }
    for (; at < width; at++) a += query[at] * values[start + at];
    return (a + b + c + d) * (this.#scales[slot] || NaN);
  }

  cosineBetween(one: number, other: number): number {
    const values = this.#values;
    const { width } = this;
    let sum = 0;
    for (let at = 0; at < width; at++) sum += values[one * width + at] * values[other * width + at];
    return sum * this.#scales[one] * this.#scales[other];
  }

  /** Returns how many were new. Records of another width take the place of everything. */
  async add(records: readonly VectorRecord[]): Promise<number> {
    if (records.length === 0) return 0;
    if (records[0].width !== this.width) this.#reset(records[0].width);
    const before = this.size;
    const signCount = records.reduce((sum, record) => sum + record.signCount, this.wordStarts.at(-1)!);
    this.#reserve(records.reduce((sum, record) => sum + 1 + record.statementCount, this.slotCount), signCount);
    await forEachPaced(records, (record) => this.#load(record));
    return this.size - before;
  }

  #reset(width: number): void {
    this.width = width;
    this.signs = new Int32Array(0);
    this.#scales.length = this.statementCounts.length = 0;
    this.wordStarts.length = 1;
    this.#slots.clear();
  }

  #reserve(slots: number, signCount: number): void {
    this.#values = withRoom(this.#values, slots * this.width);
    this.signs = withRoom(this.signs, slots * this.signStride);
    this.wordSigns = withRoom(this.wordSigns, signCount);
  }

  #load({ textHash, scale, values, signCount, statementCount, wordSignBytes }: VectorRecord): void {
    if (this.#slots.has(textHash)) return;
    const { slotCount: slot, width, signStride } = this;
    const wordStart = this.wordStarts[slot];
    this.#values.set(values, slot * width);
    new Uint8Array(this.wordSigns.buffer, 4 * wordStart).set(wordSignBytes);
    for (let at = 0; at <= statementCount; at++) {
      writeSigns(values.subarray(at * width, (at + 1) * width), this.signs, (slot + at) * signStride, signStride);
      this.wordStarts.push(wordStart + signCount);
      this.statementCounts.push(at === 0 ? statementCount : 0);
      this.#scales.push(scale);
    }
    this.#slots.set(textHash, slot);
  }
}
