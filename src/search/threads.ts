// The ranker scores items: whole messages, facts and so on, each of one or more chunks. It reads them in their thread.

import { speakerOf } from "../memory/message.ts";
import type { Passage } from "./passages.ts";
import type { Traits } from "./traits.ts";

export interface Item {
  /** Its chunks. */
  rows: number[];
  /** The first of them. */
  passage: Passage;
  /** A cell's messages in the order said, or what else was indexed together: an episode and its facts. */
  thread: Item[];
  at: number;
  /** Messages in a row from one speaker are one turn. */
  turn: number;
  /** Read on first need. */
  traits: Traits | undefined;
}

export function itemsOf(rows: readonly number[], passages: readonly (Passage | undefined)[]): Item[] {
  const thread: Item[] = [];
  for (const row of rows) {
    const passage = passages[row]!;
    const last = thread.at(-1);
    if (last?.passage.id === passage.id && last.passage.kind === passage.kind) {
      last.rows.push(row);
      continue;
    }
    const turn = last ? last.turn + Number(voiceOf(last.passage) !== voiceOf(passage)) : 0;
    thread.push({ rows: [row], passage, thread, at: thread.length, turn, traits: undefined });
  }
  return thread;
}

function voiceOf({ message }: Passage): string | undefined {
  return message && speakerOf(message);
}
