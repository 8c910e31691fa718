// The ranker scores items: whole messages, facts and so on, each of one or more chunks. It reads them in their thread.

import { type Role, speakerOf } from "../../memory/message.ts";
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
  /** Of a message. They are copied here since a search is mostly waiting for memory, and reads these of every item. */
  speaker: string | undefined;
  role: Role | undefined;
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
    const [speaker, role] = [passage.message && speakerOf(passage.message), passage.message?.role];
    const turn = last ? last.turn + Number(last.speaker !== speaker) : 0;
    thread.push({
      row,
      laterRows: null,
      passage,
      thread,
      at: thread.length,
      speaker,
      role,
      turn,
      traits: undefined,
      continuity: 0,
    });
  }
  return thread;
}

export function isAssistant({ role }: Item): boolean {
  return role !== undefined && role !== "user";
}

export function rowsOf({ row, laterRows }: Item): number[] {
  return laterRows ? [row, ...laterRows] : [row];
}

/** Adds up a value of each of its rows. */
export function sumOver({ row, laterRows }: Item, values: readonly number[]): number {
  return laterRows ? laterRows.reduce((sum, later) => sum + values[later], values[row]) : values[row];
}
