// Puts each question to a stored conversation once, so that any weights can then be tried on it.

import { Evidence } from "../../src/search/ranking/evidence.ts";
import type { Hit, Reading } from "../../src/search/ranking/ranker.ts";
import { type Selection, shortlist } from "../../src/search/ranking/shortlist.ts";
import { DEFAULT_DEPTH, prepareQuery } from "../../src/search/retrieve.ts";
import { type Level, measure } from "../../src/search/signals/mod.ts";
import type { Conversation, Question } from "./conversations.ts";
import type { Store } from "./store.ts";
import type { Example } from "./training.ts";

export const MESSAGES: Selection = {
  radius: -1,
  admits: ({ kind }) => kind === "message",
  depth: DEFAULT_DEPTH,
  groups: 0,
};

/** BEAM has few questions, and the bursts repeat LoCoMo's. */
const SET_WEIGHTS: Record<string, number> = { LoCoMo: 1, Bursts: 0.6, BEAM: 2.5 };

export interface Trial extends Question {
  conversation: Conversation;
  reading: Reading;
}

export async function prepareTrials(store: Store, conversations: Conversation[]): Promise<Trial[]> {
  await store.remember(conversations);
  const trials: Trial[] = [];
  for (const conversation of conversations) {
    for (const question of conversation.questions) {
      const reading = await prepareQuery(await store.searcherOf(conversation), {
        text: question.text,
        method: "hybrid",
      });
      if (reading.notices.length > 0) throw new Error(reading.notices[0]);
      trials.push({ ...question, conversation, reading });
    }
  }
  return trials;
}

/** What the ranker would have to go on with a remote embedder, or with none. */
export function readingAt(level: Level, { reading }: Trial): Reading {
  if (level === "word_vectors") return reading;
  return { ...reading, encoding: level === "words" ? null : { whole: reading.encoding!.whole, words: [] } };
}

export function exampleOf(trial: Trial, level: Level, signals: string[]): Example {
  const { index, question, encoding } = readingAt(level, trial);
  const evidence = new Evidence(index, question, encoding);
  const candidates = shortlist(evidence, MESSAGES);
  return {
    values: measure(signals, evidence, candidates),
    isEvidence: candidates.map(({ item }) => trial.evidence.includes(item.passage.id)),
    weight: SET_WEIGHTS[trial.conversation.set] / trial.evidence.length,
  };
}

export function idsOf(hits: Hit[]): string[] {
  return hits.map(({ passage }) => passage.id);
}

/** Prints a row of evidence recall@10 for each way of ranking: by data set, and by category where there are any. */
export class RecallTable {
  readonly #columns: [string, Trial[]][];

  constructor(trials: Trial[]) {
    const categorised = trials.filter(({ category }) => category !== "");
    this.#columns = [
      ...Map.groupBy(trials, ({ conversation }) => conversation.set),
      ...Map.groupBy(categorised, ({ category }) => category),
    ];
    this.#print("", this.#columns.map(([name]) => name));
    this.#print("questions", this.#columns.map(([, { length }]) => String(length)));
  }

  /** `ranked` gives message ids, best first. */
  row(label: string, ranked: (trial: Trial) => string[]): void {
    const recalls = new Map<Trial, number>();
    const recallOf = (trial: Trial): number => {
      const { evidence } = trial;
      if (!recalls.has(trial)) {
        recalls.set(trial, ranked(trial).slice(0, 10).filter((id) => evidence.includes(id)).length / evidence.length);
      }
      return recalls.get(trial)!;
    };
    const mean = (trials: Trial[]): number => trials.reduce((sum, trial) => sum + recallOf(trial), 0) / trials.length;
    this.#print(label, this.#columns.map(([, trials]) => mean(trials).toFixed(3)));
  }

  #print(label: string, cells: string[]): void {
    console.log(label.padEnd(36) + cells.map((cell) => cell.padStart(12)).join(""));
  }
}
