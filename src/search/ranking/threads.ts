// The ranker scores items: whole messages, facts and so on, each of one or more chunks. It reads them in their thread.

import { speakerOf } from "../../memory/message.ts";
import type { Passage } from "../index/passages.ts";
import type { Traits } from "./traits.ts";

export interface Item {
  /** Its first chunk, and any others. Few items have more, and a search is quicker for not looking into a list. */
  row: number;
  laterRows: number[] | null;
  passage: Passage;
  /** A cell's messages in the order said, or what else was indexed together: an episode and its facts. */
  thread: Item[];
  at: number;
  /** Messages in a row from one speaker are one turn. */
  turn: number;
  /** Both are worked out on first need. The second is its cosine to the item before. */
  traits: Traits | undefined;
  continuity: number;
}

export function itemsOf(rows: readonly number[], passages: readonly (Passage | undefined)[]): Item[] {
  const thread: Item[] = [];
  for (const row of rows) {
    const passage = passages[row]!;
    const last = thread.at(-1);
    if (last?.passage.id === passage.id && last.passage.kind === passage.kind) {
      (last.laterRows ??= []).push(row);
      continue;
    }
    const turn = last ? last.turn + Number(voiceOf(last.passage) !== voiceOf(passage)) : 0;
    thread.push({ row, laterRows: null, passage, thread, at: thread.length, turn, traits: undefined, continuity: 0 });
  }
  return thread;
}

export function isAssistant({ passage: { message } }: Item): boolean {
  return message !== undefined && message.role !== "user";
}

export function rowsOf({ row, laterRows }: Item): number[] {
  return laterRows ? [row, ...laterRows] : [row];
}

/** Adds up a value of each of its rows. */
export function sumOver({ row, laterRows }: Item, values: readonly number[]): number {
  return laterRows ? laterRows.reduce((sum, later) => sum + values[later], values[row]) : values[row];
}

function voiceOf({ message }: Passage): string | undefined {
  return message && speakerOf(message);
}
