// The methods of `search`. Those that ask a chat model or a reranker fall back on the ranker's own order.

import type { Owner } from "../../memory/owner.ts";
import { type ChatModel, createChatModel } from "../../providers/models/chat.ts";
import type { Shelf } from "../../search/matches.ts";
import { type Choice, orderedByModel, reranked, searchInRounds } from "../../search/rerank.ts";
import { messageOf } from "../../support/errors.ts";
import { encodedList } from "../../support/json.ts";
import { endsWithin } from "../../support/pacing.ts";
import type { Services } from "../services.ts";
import type { Found, SearchRequest, Shelves } from "./search_job.ts";

export const METHODS = ["keyword", "vector", "hybrid", "agentic", "llm_multiround"] as const;

const MOST: Record<Shelf, number> = { episodes: 100, agent_cases: 10, agent_skills: 10 };
const AGENTIC = { count: 1, queriesEach: 3, shown: 10 };
/** How many matches a reranker or a model gets to choose from, at the least. */
const CHOICE = 20;
const MAX_RERANKED = 40;

const deciders = new WeakMap<object, ChatModel | null>();

export interface MethodRequest extends Omit<SearchRequest, "method" | "counts" | "forReview"> {
  method: (typeof METHODS)[number];
  /** Of each kind. Null for all that are related, up to a limit. */
  count: number | null;
  orderByModel: boolean;
}

type View = Shelves[Shelf][number];

/** Reorders or adds to one shelf's matches. `find` runs a further search. */
type Refinement = (
  matches: Choice[],
  signal: AbortSignal,
  find: (text: string) => Promise<Choice[]>,
) => Promise<Choice[]>;

export async function searchOwner(
  services: Services,
  owner: Owner,
  request: MethodRequest,
): Promise<Omit<Found, "excerpts">> {
  const { indexes, settings: { decider } } = services;
  const { method, minScore } = request;
  const notices = new Set<string>();
  const choice = method === "llm_multiround" ? decider.seed_topk : CHOICE;
  const shelves = owner.track === "user" ? ["episodes"] as const : ["agent_cases", "agent_skills"] as const;
  const plans = shelves.map((shelf) => ({
    shelf,
    count: request.count ?? MOST[shelf],
    refine: refinementOf(services, request, shelf, notices),
  }));
  const first: SearchRequest = {
    ...request,
    method: method === "keyword" || method === "vector" ? method : "hybrid",
    counts: Object.fromEntries(
      plans.map(({ shelf, count, refine }) => [shelf, refine ? Math.max(count, choice) : count]),
    ),
    forReview: plans.some(({ refine }) => refine),
  };
  if (!first.forReview) {
    const { excerpts: _, episodes, ...found } = await indexes.run("searchEncoded", owner, first);
    return { ...found, episodes: encodedList(episodes), notices: [...found.notices, ...notices] };
  }
  const { excerpts, ...found } = await indexes.run("search", owner, first);

  const reviewed = excerpts && await Promise.all(plans.map(async ({ shelf, count, refine }) => {
    const views = new Map<string, View>();
    const choicesIn = (found: Shelves, excerpts: Found["excerpts"]): Choice[] =>
      found[shelf].map((view) => {
        if (!views.has(view.id)) views.set(view.id, view);
        return { id: view.id, score: view.score, excerpt: excerpts!.get(view.id)! };
      });
    const find = async (text: string): Promise<Choice[]> => {
      const more = await indexes.run("search", owner, { ...first, text, counts: { [shelf]: decider.subq_topk } });
      return choicesIn(more, more.excerpts);
    };
    const matches = choicesIn(found, excerpts);
    const chosen = refine && await inTime(services, (signal) => refine(matches, signal, find), notices);
    const best = (chosen ?? matches).slice(0, count).filter(({ score }) => score >= minScore);
    return [shelf, best.map(({ id, score }) => rescored(views.get(id)!, score))];
  }));
  return { ...found, ...Object.fromEntries(reviewed ?? []), notices: [...found.notices, ...notices] };
}

/** A model's opinion may have moved an episode's score, and its facts stay on its scale. */
function rescored(view: View, score: number): View {
  if (!("atomic_facts" in view)) return { ...view, score };
  const scale = score / view.score || 0;
  return { ...view, score, atomic_facts: view.atomic_facts.map((fact) => ({ ...fact, score: fact.score * scale })) };
}

function refinementOf(
  services: Services,
  request: MethodRequest,
  shelf: Shelf,
  notices: Set<string>,
): Refinement | null {
  const { text: query, method } = request;
  const { prompts, reranker, settings: { decider } } = services;
  if (method === "keyword" || method === "vector") return null;
  const chat = method === "llm_multiround" ? deciderOf(services) : services.chat;
  const byReranker = reranker &&
    ((matches: Choice[], signal: AbortSignal): Promise<Choice[]> =>
      reranked(reranker, query, matches.slice(0, Math.max(MAX_RERANKED, request.count ?? 0)), signal));

  if (chat && method === "llm_multiround") {
    const rounds = { count: decider.max_rounds, queriesEach: decider.max_subqueries, shown: decider.seed_topk };
    return (matches, signal, find) => searchInRounds({ chat, prompts, query, signal }, matches, { ...rounds, find });
  }
  if (chat && method === "agentic") {
    return async (matches, signal, find) => {
      const all = await searchInRounds({ chat, prompts, query, signal }, matches, { ...AGENTIC, find });
      const unchanged = (error: unknown): Choice[] => (notices.add(messageOf(error)), all);
      return byReranker ? await byReranker(all, signal).catch(unchanged) : all;
    };
  }
  if (method !== "hybrid") notices.add(`${method} needs a chat model, so this is a hybrid search`);
  if (request.orderByModel && shelf !== "episodes") {
    if (chat) return (matches, signal) => orderedByModel({ chat, prompts, query, signal }, matches);
    notices.add("enable_llm_rerank needs a chat model, so this is a hybrid search");
  }
  return shelf === "agent_skills" ? byReranker : null;
}

/** The model behind `llm_multiround`: that of `[llm]`, but for what `[decider]` sets. */
function deciderOf({ settings: { llm, decider }, clock }: Services): ChatModel | null {
  if (!deciders.has(decider)) {
    const [model, api_key, base_url] = (["model", "api_key", "base_url"] as const).map((key) =>
      decider[key] || llm[key]
    );
    const section = decider.model || decider.api_key || decider.base_url ? "decider" : "llm";
    deciders.set(decider, createChatModel({ ...llm, section, model, api_key, base_url }, clock));
  }
  return deciders.get(decider)!;
}

/** Null, with a notice, if it fails or is late. */
async function inTime(
  { settings }: Services,
  refine: (signal: AbortSignal) => Promise<Choice[]>,
  notices: Set<string>,
): Promise<Choice[] | null> {
  const { deadline_seconds } = settings.decider;
  const abandon = new AbortController();
  const refining = refine(abandon.signal);
  try {
    if (await endsWithin(deadline_seconds * 1000, refining)) return await refining;
    notices.add(`No model answered within ${deadline_seconds} s, so this is a hybrid search`);
  } catch (error) {
    notices.add(`${messageOf(error)}, so this is a hybrid search`);
  }
  abandon.abort();
  return null;
}
