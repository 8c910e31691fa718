// What a chat model or a reranker can add to a search. Each of these rejects when its provider fails.

import { z } from "zod";
import { speakerOf } from "../memory/message.ts";
import { clip } from "../memory/text.ts";
import { formatMinute } from "../memory/time.ts";
import type { ChatModel } from "../providers/models/chat.ts";
import { fillTemplate, type PromptSlots } from "../providers/models/prompts.ts";
import type { Reranker } from "../providers/models/reranker.ts";
import { messageOf } from "../support/errors.ts";
import type { Match } from "./matches.ts";

const PASSAGES_SHOWN = 3;
/** What a model is shown of all the matches together, which fits a context of 4,000 tokens. */
const SHOWN_CHARACTERS = 9000;
const MAX_QUERY_CHARACTERS = 1000;

const reviewSchema = z.object({ essential: z.array(z.int()), sufficient: z.boolean(), queries: z.array(z.string()) });
const orderSchema = z.object({ order: z.array(z.int()) });

export interface Consultation {
  chat: ChatModel;
  prompts: PromptSlots;
  zone: string;
  query: string;
  signal: AbortSignal;
}

export interface Rounds {
  /** How often the model may ask for more. */
  count: number;
  queriesEach: number;
  /** How many matches it is shown at a time. */
  shown: number;
  find(query: string): Promise<Match[]>;
}

/**
 * Lets the model judge whether the matches answer the query, and search for what is missing. Returns all that was
 * found: what the model called essential, then the best of each search in turn.
 */
export async function searchInRounds(consultation: Consultation, first: Match[], rounds: Rounds): Promise<Match[]> {
  const lists = [first];
  const asked = new Set([consultation.query]);
  const essential = new Map<string, Match>();
  const standing =
    (): Match[] => [...essential.values(), ...fused(lists).filter(({ group }) => !essential.has(group.id))];
  for (let round = 0; round < rounds.count; round++) {
    const shown = standing().slice(0, rounds.shown);
    const review = await ask(
      consultation,
      "search_review",
      reviewSchema,
      shown,
      [...asked].slice(1),
      rounds.queriesEach,
    );
    for (const match of numbered(shown, review.essential)) essential.set(match.group.id, match);
    const queries = [...new Set(review.queries.map((query) => query.trim())).difference(asked)].filter(Boolean)
      .slice(0, rounds.queriesEach);
    if (review.sufficient || queries.length === 0) break;
    for (const query of queries) asked.add(query);
    lists.push(...await Promise.all(queries.map(rounds.find)));
  }
  return inThisOrder(standing());
}

/** In the order that the model gives. Any that it leaves out follow, as they were. */
export async function orderedByModel(consultation: Consultation, matches: Match[]): Promise<Match[]> {
  if (matches.length < 2) return matches;
  const { order } = await ask(consultation, "search_order", orderSchema, matches);
  return inThisOrder([...new Set([...numbered(matches, order), ...matches])]);
}

/** With the reranker's scores, best first. */
export async function reranked(
  reranker: Reranker,
  query: string,
  matches: Match[],
  zone: string,
  signal: AbortSignal,
): Promise<Match[]> {
  const scores = await reranker(query, matches.map((match) => excerptOf(match, zone)), signal).catch((cause) => {
    throw new Error(`The reranker failed: ${messageOf(cause)}`, { cause });
  });
  return matches.map((match, at) => ({ ...match, score: scores[at] })).sort((a, b) => b.score - a.score);
}

function ask<Answer>(
  { chat, prompts, zone, query, signal }: Consultation,
  name: string,
  schema: z.ZodType<Answer>,
  matches: Match[],
  searched?: string[],
  maxQueries = 0,
): Promise<Answer> {
  const memories = matches.map((match, at) => ({
    number: at + 1,
    text: clip(excerptOf(match, zone), Math.floor(SHOWN_CHARACTERS / matches.length)),
  }));
  const system = fillTemplate(prompts.get(name), { max_queries: String(maxQueries) });
  const user = JSON.stringify({ query: clip(query, MAX_QUERY_CHARACTERS), already_searched: searched, memories });
  return chat.ask({ name, schema, system, user, signal });
}

function excerptOf({ group: { facets: { timestamp } }, hits }: Match, zone: string): string {
  const passages = hits.slice(0, PASSAGES_SHOWN).map(({ passage: { message, text } }) =>
    message ? `${speakerOf(message)}: ${text}` : text
  );
  return (timestamp === undefined ? "" : `[${formatMinute(timestamp, zone)}] `) + passages.join("\n");
}

/** Numbers that name nothing are passed over. */
function numbered(matches: Match[], numbers: number[]): Match[] {
  return numbers.flatMap((number) => matches[number - 1] ?? []);
}

/** Each group once: every list's first, then every list's second, so that what only one search finds is not buried. */
function fused(lists: Match[][]): Match[] {
  const inTurn = lists.flatMap((list) => [...list.entries()]).sort(([a], [b]) => a - b).map(([, match]) => match);
  return [...Map.groupBy(inTurn, ({ group }) => group.id).values()].map(([first]) => first);
}

/** Deals the same scores out again, so that they fall along this order. */
function inThisOrder(matches: Match[]): Match[] {
  const scores = matches.map(({ score }) => score).sort((a, b) => b - a);
  return matches.map((match, at) => ({ ...match, score: scores[at] }));
}
