// Puts each question to a stored conversation once, so that any weights can then be tried on it.

import { Evidence } from "../../src/search/ranking/evidence.ts";
import type { EncodedQuery } from "../../src/search/ranking/ranker.ts";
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

/** How often a question of each set is drawn. BEAM has few, and the bursts repeat LoCoMo's. */
const SET_WEIGHTS: Record<string, number> = {
  LoCoMo: 12,
  Bursts: 7,
  Chats: 20,
  BEAM: 100,
  Requests: 6,
  Everyday: 8,
};

const BORROW_EVERY = 10;

export interface Trial extends Question {
  conversation: Conversation;
  reading: EncodedQuery;
}

export async function prepareTrials(store: Store, conversations: Conversation[]): Promise<Trial[]> {
  await store.remember(conversations);
  await store.loadModels();
  const trials: Trial[] = [];
  const unrelated = conversations.filter(({ set }) => set === "Everyday")
    .flatMap(({ questions }) => questions.filter(({ category }) => category === "unrelated"));
  for (const [at, conversation] of conversations.entries()) {
    // The benchmarks have few kinds of unrelated message, or none, so each gets some of the invented people's.
    const borrowed = conversation.successors ? [] : unrelated.filter((_, place) => (place + at) % BORROW_EVERY === 0);
    for (const question of [...conversation.questions, ...borrowed]) {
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
function readingAt(level: Level, { reading }: Trial): EncodedQuery {
  if (level === "word_vectors") return reading;
  return { ...reading, encoding: level === "words" ? null : { ...reading.encoding!, words: [] } };
}

export function exampleOf(trial: Trial, level: Level, signals: string[], rules: Record<string, number>): Example {
  const { index, question, encoding } = readingAt(level, trial);
  const evidence = new Evidence(index, question, encoding);
  const candidates = shortlist(evidence, MESSAGES);
  // What has been overtaken answers as well, and it takes both to see the change.
  const { successors } = trial.conversation;
  const answers = (id: string): boolean => trial.evidence.includes(id) || trial.evidence.includes(successors?.get(id)!);
  const ruled = Object.entries(rules).map(([name, weight]) =>
    measure([name], evidence, candidates).map((value) => weight * value)
  );
  return {
    ruled: candidates.map((_, at) => ruled.reduce((sum, shares) => sum + shares[at], 0)),
    values: measure(signals, evidence, candidates),
    isEvidence: candidates.map(({ item }) => answers(item.passage.id)),
    pieces: trial.evidence.length,
    weight: SET_WEIGHTS[trial.conversation.set],
  };
}
