// How likely a message is to be worth remembering, whatever the query.

import type { Evidence } from "../ranking/evidence.ts";
import { isAssistant, type Item, sumOver } from "../ranking/threads.ts";
import { byThread, type Signal, type Signals } from "./signal.ts";

export const MANNER_SIGNALS: Signals = {
  length: ofMessage((item, evidence) => Math.min(3, Math.log1p(evidence.length(item)) / 2)),
  substance: ofMessage((item, evidence) => Math.min(2.5, Math.log1p(evidence.length(item)))),
  new_words: ofMessage((item, evidence) => Math.min(3, Math.log1p(noveltyOf(item, evidence)))),
  opens_cell: ofMessage(({ turn }) => 1 / (1 + turn / 2)),
  ends_asking: ofMessage((item, evidence) => evidence.traits(item).endsAsking),
  instructs: ofMessage((item, evidence) => !isAssistant(item) && evidence.traits(item).instructs),
  cell_has_bursts: ofMessage(({ thread }) => Math.min(1, Math.log(thread.length / (thread.at(-1)!.turn + 1)))),
  cell_has_long_turns: {
    messagesOnly: true,
    measure: (evidence) =>
      byThread((thread) => {
        const terms = thread.reduce((sum, item) => sum + evidence.length(item), 0);
        return Math.min(2.7, Math.log1p(terms / thread.length) / 2);
      }),
  },
};

function ofMessage(read: (item: Item, evidence: Evidence) => number | boolean): Signal {
  return { messagesOnly: true, measure: (evidence) => (item) => read(item, evidence) };
}

function noveltyOf(item: Item, { index }: Evidence): number {
  return sumOver(item, index.postings.novelties);
}
