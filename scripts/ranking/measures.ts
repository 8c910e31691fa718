// How well `recall` serves each data set, measured on its answers alone.

import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import type { Conversation, Question } from "./conversations.ts";

const DEFAULT_TOKENS = 2000;
const SMALL_CONTEXT = { max_tokens: 500 };
const FIRST_TEN = { kinds: ["message"], top_k: 10, max_tokens: 100_000 };

export interface Request {
  query: string;
  kinds?: string[];
  top_k?: number;
  max_tokens?: number;
}

export interface Answer {
  context: string;
  tokens: number;
  items: { id: string; superseded_by: string | null }[];
}

export type Recall = (conversation: Conversation, request: Request) => Promise<Answer>;

/** Prints the mean of each measure, and how many values it is of. */
export async function printMeasures(conversations: Conversation[], recall: Recall): Promise<void> {
  const values = new Map<string, number[]>();
  for (const conversation of conversations) {
    const marked = new Set<string>();
    const ask = async (request: Request): Promise<Answer> => {
      const answer = await recall(conversation, request);
      const real = countTokens(answer.context, { disallowedSpecial: new Set() });
      if (real > (request.max_tokens ?? DEFAULT_TOKENS)) throw new Error(`"${request.query}" went over its budget`);
      if (real > 0) note("Tokens counted, over o200k's", answer.tokens / real);
      for (const { id, superseded_by } of answer.items) if (superseded_by) marked.add(id);
      return answer;
    };
    for (const question of conversation.questions) {
      for (const [name, value] of Object.entries(await measuresOf(conversation, question, ask))) note(name, +value);
    }
    const { set, sessions, successors } = conversation;
    for (const { role, message_id } of sessions.flat()) {
      if (role !== "user" || successors?.has(message_id)) continue;
      note(`${successors ? "Still holds, but was ever marked" : "Ever marked"}: ${set}`, +marked.has(message_id));
    }
  }
  for (const [name, { length }] of [...values].sort()) {
    const mean = values.get(name)!.reduce((sum, value) => sum + value) / length;
    console.log(name.padEnd(56), mean.toFixed(3).padStart(8), `of ${length}`);
  }

  function note(name: string, value: number): void {
    values.get(name)?.push(value) ?? values.set(name, [value]);
  }
}

async function measuresOf(
  { set, successors }: Conversation,
  { text: query, category, evidence, sentence }: Question,
  ask: (request: Request) => Promise<Answer>,
): Promise<Record<string, number | boolean>> {
  if (sentence) {
    const { context } = await ask({ query, ...SMALL_CONTEXT });
    return { "Preference in a 500-token context": context.includes(sentence) };
  }
  const { items } = await ask({ query });
  if (evidence.length === 0) return { [`No items, ${category}: ${set}`]: items.length === 0 };
  const shareIn = ({ items }: Pick<Answer, "items">): number =>
    evidence.filter((id) => items.some((item) => item.id === id)).length / evidence.length;
  if (!successors) {
    return {
      [`Evidence in the default context: ${set}`]: shareIn({ items }),
      [`Evidence recall@10: ${set}`]: shareIn(await ask({ query, ...FIRST_TEN })),
    };
  }
  const isStale = items.some(({ id, superseded_by }) => !superseded_by && evidence.includes(successors.get(id)!));
  const name = { everyday: "answered", changed: "current after a change" }[category] ?? category;
  return { [`${set}: ${name}`]: shareIn({ items }) === 1 && !isStale, [`${set}: items served`]: items.length };
}
