// The methods of `search`. Those that ask a chat model or a reranker fall back on the ranker's own order.

import type { Owner } from "../memory/owner.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import { type ChatModel, createChatModel } from "../providers/models/chat.ts";
import type { PromptSlots } from "../providers/models/prompts.ts";
import { createReranker } from "../providers/models/reranker.ts";
import { messageOf } from "../support/errors.ts";
import { endsWithin } from "../support/pacing.ts";
import { type Bounds, findMatches, type Match, type Shelf } from "./matches.ts";
import { prepareQuery, type SearchParts } from "./retrieve.ts";
import { type Consultation, orderedByModel, reranked, searchInRounds } from "./second_opinion.ts";

export const METHODS = ["keyword", "vector", "hybrid", "agentic", "llm_multiround"] as const;

const MOST: Record<Shelf, number> = { episodes: 100, cases: 10, skills: 10 };
const AGENTIC = { count: 1, queriesEach: 3, shown: 10 };
/** How many matches a reranker or a model gets to choose from, at the least. */
const CHOICE = 20;
const MAX_RERANKED = 40;

const deciders = new WeakMap<object, ChatModel | null>();

type Parts = SearchParts & { chat: ChatModel | null; prompts: PromptSlots };

export interface SearchRequest extends Bounds {
  text: string;
  method: (typeof METHODS)[number];
  /** Of each kind. Null for all that are related, up to a limit. */
  count: number | null;
  orderByModel: boolean;
}

export interface SearchResult extends Record<Shelf, Match[]> {
  memory: OwnerMemory;
  notices: string[];
}

/** Reorders or adds to one shelf's matches. */
type Refinement = (matches: Match[], signal: AbortSignal) => Promise<Match[]>;

export async function searchOwner(parts: Parts, owner: Owner, request: SearchRequest): Promise<SearchResult> {
  const { text, method } = request;
  const query = await prepareQuery(parts, owner, {
    text,
    method: method === "keyword" || method === "vector" ? method : "hybrid",
  });
  const notices = new Set(query.notices);
  const found: Record<Shelf, Match[]> = { episodes: [], cases: [], skills: [] };
  const shelves: Shelf[] = owner.track === "user" ? ["episodes"] : ["cases", "skills"];
  await Promise.all(shelves.map(async (shelf) => {
    const count = request.count ?? MOST[shelf];
    const refine = query.index.units.size > 0 ? refinementOf(parts, owner, request, shelf, notices) : null;
    const choice = method === "llm_multiround" ? parts.settings.decider.seed_topk : CHOICE;
    const matches = findMatches(query, shelf, refine ? Math.max(count, choice) : count, request);
    found[shelf] = (refine ? await inTime(parts, refine, matches, notices) : matches).slice(0, count);
  }));
  return { ...found, memory: query.index.memory, notices: [...notices] };
}

function refinementOf(
  parts: Parts,
  owner: Owner,
  request: SearchRequest,
  shelf: Shelf,
  notices: Set<string>,
): Refinement | null {
  const { text, method } = request;
  const { prompts, settings: { decider, rerank, memory: { timezone: zone } } } = parts;
  if (method === "keyword" || method === "vector") return null;
  const chat = method === "llm_multiround" ? deciderOf(parts) : parts.chat;
  const consulting = (chat: ChatModel, signal: AbortSignal): Consultation => ({
    chat,
    prompts,
    zone,
    query: text,
    signal,
  });
  const reranker = createReranker(rerank);
  const byReranker: Refinement | null = reranker &&
    ((matches, signal) =>
      reranked(reranker, text, matches.slice(0, Math.max(MAX_RERANKED, request.count ?? 0)), zone, signal));
  const find = async (followUp: string): Promise<Match[]> =>
    findMatches(
      await prepareQuery(parts, owner, { text: followUp, method: "hybrid" }),
      shelf,
      decider.subq_topk,
      request,
    );

  if (chat && method === "llm_multiround") {
    const rounds = { count: decider.max_rounds, queriesEach: decider.max_subqueries, shown: decider.seed_topk, find };
    return (matches, signal) => searchInRounds(consulting(chat, signal), matches, rounds);
  }
  if (chat && method === "agentic") {
    return async (matches, signal) => {
      const all = await searchInRounds(consulting(chat, signal), matches, { ...AGENTIC, find });
      const unchanged = (error: unknown): Match[] => (notices.add(messageOf(error)), all);
      return byReranker ? await byReranker(all, signal).catch(unchanged) : all;
    };
  }
  if (method !== "hybrid") notices.add(`${method} needs a chat model, so this is a hybrid search`);
  if (request.orderByModel && shelf !== "episodes") {
    if (chat) return (matches, signal) => orderedByModel(consulting(chat, signal), matches);
    notices.add("enable_llm_rerank needs a chat model, so this is a hybrid search");
  }
  return shelf === "skills" ? byReranker : null;
}

/** The model behind `llm_multiround`: that of `[llm]`, but for what `[decider]` sets. */
function deciderOf({ settings: { llm, decider }, clock }: Parts): ChatModel | null {
  if (!deciders.has(decider)) {
    const [model, api_key, base_url] = (["model", "api_key", "base_url"] as const).map((key) =>
      decider[key] || llm[key]
    );
    deciders.set(decider, createChatModel({ ...llm, model, api_key, base_url }, clock));
  }
  return deciders.get(decider)!;
}

async function inTime(
  { settings }: Parts,
  refine: Refinement,
  matches: Match[],
  notices: Set<string>,
): Promise<Match[]> {
  const { deadline_seconds } = settings.decider;
  const abandon = new AbortController();
  const refining = refine(matches, abandon.signal);
  try {
    if (await endsWithin(deadline_seconds * 1000, refining)) return await refining;
    notices.add(`No model answered within ${deadline_seconds} s, so this is a hybrid search`);
  } catch (error) {
    notices.add(`${messageOf(error)}, so this is a hybrid search`);
  }
  abandon.abort();
  return matches;
}
