// What a chat model or a reranker can add to a search. Each of these rejects when its provider fails.

import { z } from "zod";
import { clip } from "../memory/text.ts";
import type { ChatModel } from "../providers/models/chat.ts";
import type { PromptSlots } from "../providers/models/prompts.ts";
import { fillTemplate } from "../support/templates.ts";
import type { Reranker } from "../providers/models/reranker.ts";

/** What a model is shown of all the matches together, which fits a context of 4,000 tokens. */
const SHOWN_CHARACTERS = 9000;
const MAX_QUERY_CHARACTERS = 1000;

const reviewSchema = z.object({ essential: z.array(z.int()), sufficient: z.boolean(), queries: z.array(z.string()) });
const orderSchema = z.object({ order: z.array(z.int()) });

/** A match, as far as reordering is concerned. */
export interface Choice {
  id: string;
  score: number;
  excerpt: string;
}

export interface Consultation {
  chat: ChatModel;
  prompts: PromptSlots;
  query: string;
  signal: AbortSignal;
}

export interface Rounds {
  /** How often the model may ask for more. */
  count: number;
  queriesEach: number;
  /** How many matches it is shown at a time. */
  shown: number;
  find(query: string): Promise<Choice[]>;
}

/**
 * Lets the model judge whether the matches answer the query, and search for what is missing. Returns all that was
 * found: what the model called essential, then the best of each search in turn.
 */
export async function searchInRounds(consultation: Consultation, first: Choice[], rounds: Rounds): Promise<Choice[]> {
  const lists = [first];
  const asked = new Set([consultation.query]);
  const essential = new Map<string, Choice>();
  const soFar = (): Choice[] => [...essential.values(), ...fused(lists).filter(({ id }) => !essential.has(id))];
  for (let round = 0; round < rounds.count; round++) {
    const shown = soFar().slice(0, rounds.shown);
    const review = await ask(
      consultation,
      "search_review",
      reviewSchema,
      shown,
      [...asked].slice(1),
      rounds.queriesEach,
    );
    for (const match of numbered(shown, review.essential)) essential.set(match.id, match);
    const queries = [...new Set(review.queries.map((query) => query.trim())).difference(asked)].filter(Boolean)
      .slice(0, rounds.queriesEach);
    if (review.sufficient || queries.length === 0) break;
    for (const query of queries) asked.add(query);
    lists.push(...await Promise.all(queries.map(rounds.find)));
  }
  return inThisOrder(soFar());
}

/** In the order that the model gives. Any that it leaves out follow, as they were. */
export async function orderedByModel(consultation: Consultation, matches: Choice[]): Promise<Choice[]> {
  if (matches.length < 2) return matches;
  const { order } = await ask(consultation, "search_order", orderSchema, matches);
  return inThisOrder([...new Set([...numbered(matches, order), ...matches])]);
}

/** With the reranker's scores, best first. */
export async function reranked(
  reranker: Reranker,
  query: string,
  matches: Choice[],
  signal: AbortSignal,
): Promise<Choice[]> {
  const scores = await reranker.score(query, matches.map(({ excerpt }) => excerpt), signal);
  return matches.map((match, at) => ({ ...match, score: scores[at] })).sort((a, b) => b.score - a.score);
}

function ask<Answer>(
  { chat, prompts, query, signal }: Consultation,
  name: string,
  schema: z.ZodType<Answer>,
  matches: Choice[],
  searched?: string[],
  maxQueries = 0,
): Promise<Answer> {
  const memories = matches.map((match, at) => ({
    number: at + 1,
    text: clip(match.excerpt, Math.floor(SHOWN_CHARACTERS / matches.length)),
  }));
  const system = fillTemplate(prompts.get(name), { max_queries: String(maxQueries) });
  const user = JSON.stringify({ query: clip(query, MAX_QUERY_CHARACTERS), already_searched: searched, memories });
  return chat.ask({ name, schema, system, user, signal, urgent: true });
}

/** Numbers that name nothing are passed over. */
function numbered(matches: Choice[], numbers: number[]): Choice[] {
  return numbers.flatMap((number) => matches[number - 1] ?? []);
}

/** Each group once: every list's first, then every list's second, so that what only one search finds is not buried. */
function fused(lists: Choice[][]): Choice[] {
  const inTurn = lists.flatMap((list) => [...list.entries()]).sort(([a], [b]) => a - b).map(([, match]) => match);
  return [...Map.groupBy(inTurn, ({ id }) => id).values()].map(([first]) => first);
}

/** Deals the same scores out again, so that they fall along this order. */
function inThisOrder(matches: Choice[]): Choice[] {
  const scores = matches.map(({ score }) => score).sort((a, b) => b - a);
  return matches.map((match, at) => ({ ...match, score: scores[at] }));
}
